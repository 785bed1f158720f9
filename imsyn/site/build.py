"""The build: load, link, check, render, write."""

import time
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from imsyn.core.problems import Problem, error, raise_if_errors
from imsyn.record.labels import count_text
from imsyn.site import search_index
from imsyn.site.bibliography import read_bibliography
from imsyn.site.cache import Built, Cache, read_cache, write_cache
from imsyn.site.config import read_config
from imsyn.site.load import Page, load_page
from imsyn.site.notebook import Notebook
from imsyn.site.output import Output
from imsyn.site.parallel import parallel_map
from imsyn.site.render.context import Context
from imsyn.site.render.listings import LISTINGS, render_listing
from imsyn.site.render.pages import render_page
from imsyn.site.render.theme import Theme
from imsyn.site.signatures import is_settled, settings_signature, signature_of, source_signature
from imsyn.site.sources import Source, find_sources


@dataclass(frozen=True)
class Report:
    notebook: Notebook
    problems: list[Problem]
    files: list[str]


def check(root: Path, strict: bool = False) -> Report:
    """All that a build would report, without writing anything."""
    return _Build(root, None, Cache()).run(strict)


def build(root: Path, out: Path, strict: bool = False, cached: bool = True) -> Report:
    """Raises, and leaves the output as it was, if anything is wrong."""
    work = _Build(root, Output(root, out), read_cache(root) if cached else Cache())
    report = work.run(strict)
    raise_if_errors(report.problems)
    if cached:
        write_cache(root, work.now)
    return report


class _Build:
    def __init__(self, root: Path, output: Output | None, before: Cache) -> None:
        self.root, self.output = root, output
        self.now = Cache(read_at=time.time_ns(), settings=settings_signature(root))
        usable = before.settings == self.now.settings and is_settled(before.settings, before.read_at)
        self.before = before if usable else Cache()
        self.config = read_config(root)
        self.pages: dict[str, Page] = {}

    def run(self, strict: bool) -> Report:
        works, problems = read_bibliography(self.root)
        stale = self.load()
        notebook = Notebook(self.root, self.config, works, self.now.outlines)
        with self.output.opened() if self.output else nullcontext():
            self.render(notebook, stale)
            self.pages.clear()
            built = self.now.built
            problems += dict.fromkeys(problem for each in built.values() for problem in each.problems)
            if strict and (count := sum(len(built[page.source.path].problems) for page in notebook.shown)):
                problems.append(
                    error(f"published pages have {count_text(count, 'problem')}, and --strict allows none")
                )
            if self.output and not any(problem.severity == "error" for problem in problems):
                self.index_for_search(self.output)
                self.output.commit({name for each in built.values() for name in each.files})
        return Report(notebook, problems, sorted({name for each in built.values() for name in each.files}))

    def load(self) -> list[str]:
        """Read the sources that have changed, and return what must be rendered."""
        sources = find_sources(self.root)
        self.now.signatures = {source.path: source_signature(self.root, source) for source in sources}
        self.read([source for source in sources if not self.is_unchanged(source)])
        outlines = {outline.source.path: outline for outline in self.before.outlines}
        outlines |= {path: page.outline for path, page in self.pages.items()}
        self.now.outlines = [outlines[source.path] for source in sources]
        if self.now.outlines == self.before.outlines:  # then no page can tell that another has changed
            return [*(name for name in LISTINGS if not self.is_intact(name)), *self.pages]
        self.read([source for source in sources if source.path not in self.pages])
        self.now.outlines = [self.pages[source.path].outline for source in sources]
        return [*LISTINGS, *(source.path for source in sources)]

    def read(self, sources: list[Source]) -> None:
        pages = parallel_map(lambda source: load_page(self.root, source, self.config.by), sources, Page)
        self.pages |= {page.outline.source.path: page for page in pages}

    def is_unchanged(self, source: Source) -> bool:
        signature = self.now.signatures[source.path]
        if self.before.signatures.get(source.path) != signature or not self.is_intact(source.path):
            return False
        built = self.before.built[source.path]
        linked = signature_of(built.linked, into_folders=False)
        return linked == built.linked_signature and is_settled(signature + linked, self.before.read_at)

    def is_intact(self, name: str) -> bool:
        """Whether the files that it made last time are still in the output, untouched."""
        built = self.before.built.get(name)
        return bool(built and self.output and built.files.items() <= self.output.present.items())

    def render(self, notebook: Notebook, stale: list[str]) -> None:
        context = Context(notebook, Theme(self.root))

        def render_one(name: str) -> Built:
            rendered = (
                render_listing(context, name) if name in LISTINGS else render_page(context, self.pages[name])
            )
            files = self.output.stage(rendered.files) if self.output else {}
            linked = signature_of(rendered.linked, into_folders=False)
            return Built(files, rendered.problems, rendered.searchable, rendered.linked, linked)

        built = self.before.built | dict(zip(stale, parallel_map(render_one, stale, Built), strict=True))
        self.now.built = {name: built[name] for name in (*LISTINGS, *self.now.signatures)}

    def index_for_search(self, output: Output) -> None:
        if not self.config.search:
            return
        before, parts = _search_parts(self.before), _search_parts(self.now)
        kept = {name for name, texts in parts.items() if before.get(name) == texts and self.is_intact(name)}
        self.now.built |= {name: self.before.built[name] for name in kept}
        for name, files in search_index.index({name: parts[name] for name in parts if name not in kept}):
            self.now.built[name] = Built(output.stage(files))
        self.now.built[search_index.FOLDER] = Built(output.stage(search_index.listing(parts)))


def _search_parts(cache: Cache) -> dict[str, search_index.Texts]:
    pages = (page.source for page in cache.outlines if not page.draft)
    return search_index.split({source.url: cache.built[source.path].searchable for source in pages})
