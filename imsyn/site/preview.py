"""The notebook as `serve` shows it: held in memory, drafts included, each page rendered when asked for."""

import threading
from collections.abc import Iterable
from pathlib import Path

from imsyn.core.problems import Failure, Problem
from imsyn.site import search_index
from imsyn.site.bibliography import Work, read_bibliography
from imsyn.site.config import read_config
from imsyn.site.load import Page, load_page
from imsyn.site.notebook import Notebook
from imsyn.site.parallel import parallel_map
from imsyn.site.render.context import Context, Files, Rendered
from imsyn.site.render.listings import LISTINGS, render_listing
from imsyn.site.render.pages import render_page
from imsyn.site.render.theme import Theme
from imsyn.site.signatures import SETTINGS, source_signature
from imsyn.site.sources import Source, find_sources, source_of

_SETTING_PATHS = {f"site_src/{name}" for name in SETTINGS}


class Preview:
    """Safe to use from several threads. `changed` is their lock, and is notified of anything new."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.changed = threading.Condition()
        self.version = 0
        self._indexing = threading.Lock()
        self._indexed: dict[str, search_index.Texts] = {}
        self._index: dict[str, Files] = {}
        self._config, self._works = read_config(root), dict[str, Work]()
        self._setting_problems: list[Problem] = []
        self._read_settings()
        sources = find_sources(root)
        self._signatures = {source: source_signature(root, source) for source in sources}
        self._pages = dict(zip(sources, parallel_map(self._load, sources, Page), strict=True))
        self._checked: dict[Source, Rendered] = {}  # without the pages themselves, which would fill memory
        self._link()

    def problems(self) -> list[Problem]:
        with self.changed:
            parts = [*self._checked.values(), *self._listings.values()]
            return list(
                dict.fromkeys([*self._setting_problems, *(p for each in parts for p in each.problems)])
            )

    def fetch(self, url: str) -> bytes | Path | None:
        """A file of the site. Nothing is served that a build of the drafts too would not hold."""
        if url.startswith(search_index.FOLDER):
            return self._search(url)
        with self.changed:
            page = self._context.notebook.urls.get(url)
            owner = page.source if page else source_of(url)
            if owner in self._pages and owner:
                copies = self._checked[owner].files if owner not in self._unchecked else {}
                if url in (files := copies if url in copies else self._render(owner).files):
                    return files[url]
            if url in self._linked:
                return self._linked[url]
            for name in sorted(LISTINGS, key=lambda name: name != url):
                if name not in self._listings:
                    self._listings[name] = render_listing(self._context, name)
                if url in self._listings[name].files:
                    return self._listings[name].files[url]
        return None

    def check_next(self) -> bool:
        """Render one page that has not been since it changed, for its problems. False if none is left."""
        with self.changed:
            if self._unchecked:
                self._render(next(reversed(self._unchecked)))
            return bool(self._unchecked)

    def refresh(self, paths: Iterable[str]) -> None:
        """Take in changes to these paths from the root."""
        names = set(paths)
        with self.changed:
            settings = any("/".join(name.split("/")[:2]) in _SETTING_PATHS for name in names)
            by = self._config.by
            if settings:
                self._read_settings()
            touched = set(filter(None, map(source_of, names)))
            if any(not (self.root / name).is_file() or source_of(name) not in self._pages for name in names):
                touched |= self._pages.keys() ^ set(find_sources(self.root))  # a folder may have moved
            relink = settings
            changed = {
                source
                for source in touched
                if self._signatures.get(source, []) != source_signature(self.root, source)
            }
            for source in set(self._pages) if by != self._config.by else changed:
                relink |= self._reload(source)
            absolute = {str(self.root / name) for name in names}
            changed |= {
                source for source, each in self._checked.items() if not absolute.isdisjoint(each.linked)
            }
            if relink:
                self._link()
            if relink or changed:
                self._unchecked |= dict.fromkeys(changed & self._pages.keys())
                self._announce()

    def notice_dead_runs(self) -> None:
        """A runner that is killed touches no file."""
        with self.changed:
            running = [
                source
                for source, page in self._pages.items()
                if page.outline.run and page.outline.run.status == "running"
            ]
            if any([self._reload(source) for source in running]):  # noqa: C419 (each must be reloaded)
                self._link()
                self._announce()

    def _announce(self) -> None:
        self.version += 1
        self.changed.notify_all()

    def _read_settings(self) -> None:
        self._theme = Theme(self.root)
        self._works, self._setting_problems = read_bibliography(self.root)
        try:
            self._config = read_config(self.root)
        except Failure as failure:
            self._setting_problems += failure.problems

    def _load(self, source: Source) -> Page:
        return load_page(self.root, source, self._config.by, live=True)

    def _reload(self, source: Source) -> bool:
        """Returns whether other pages could tell."""
        before = self._pages.get(source)
        self._signatures[source] = source_signature(self.root, source)
        if not (self.root / source.path / ("manifest.json" if source.kind == "run" else "")).exists():
            self._checked.pop(source, None)
            return self._pages.pop(source, None) is not None
        self._pages[source] = self._load(source)
        return before is None or before.outline != self._pages[source].outline

    def _link(self) -> None:
        pages = sorted(self._pages.values(), key=lambda page: page.outline.source.order)
        notebook = Notebook(
            self.root, self._config, self._works, [page.outline for page in pages], preview=True
        )
        self._context = Context(notebook, self._theme)
        self._unchecked = dict.fromkeys(page.outline.source for page in pages)
        self._listings: dict[str, Rendered] = {}
        self._linked: Files = {}

    def _render(self, source: Source) -> Rendered:
        rendered = render_page(self._context, self._pages[source])
        copies: Files = {url: file for url, file in rendered.files.items() if isinstance(file, Path)}
        self._linked |= {url: file for url, file in copies.items() if not url.startswith(f"{source.path}/")}
        before = self._checked.get(source, Rendered())
        self._checked[source] = Rendered(copies, rendered.problems, rendered.searchable, rendered.linked)
        self._unchecked.pop(source, None)
        if before.problems != rendered.problems:
            self.changed.notify_all()
        return rendered

    def _search(self, url: str) -> bytes | Path | None:
        """A page asks for the list of parts first, and that brings the index up to date."""
        with self._indexing:
            if url in search_index.listing({}) and self._config.search:
                while self.check_next():
                    pass
                with self.changed:
                    texts = {source.url: each.searchable for source, each in self._checked.items()}
                parts = search_index.split(texts)
                changed = {name: part for name, part in parts.items() if self._indexed.get(name) != part}
                self._index |= search_index.index(changed)
                self._indexed = parts
                return search_index.listing(parts)[url]
            return next((files[url] for files in self._index.values() if url in files), None)
