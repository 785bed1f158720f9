"""The notebook as `serve` shows it: held in memory, drafts included, each page rendered when asked for."""

import secrets
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from imsyn.core.problems import Failure, Problem
from imsyn.site.engine.step import Files
from imsyn.site.notebook import INDEX, RENDER, Notebook
from imsyn.site.reading.outline import AT_URL
from imsyn.site.rendering.examples import RENDER_EXAMPLES
from imsyn.site.rendering.listings import LISTINGS
from imsyn.site.rendering.pages import RENDER_PAGE
from imsyn.site.runs.examples import DISAGREEMENTS
from imsyn.site.search.index import INDEX_PART, LIST_OF_PARTS

STEPS_KEPT = 16


class Preview:
    """Safe to use from several threads. `changed` is their lock, and is notified of anything new."""

    def __init__(self, notebook: Notebook) -> None:
        self.root = notebook.root
        self.changed = threading.Condition()
        self._identity, self._changes = secrets.token_hex(4), 0
        self._notebook = notebook
        self._engine = self._notebook.engine
        self._engine.outlives_bugs = True
        self._makers: dict[str, set[str]] = {}  # by path in the site, the steps that have made it
        self._kept: dict[str, Files] = {}  # by step, the files of those that were asked for last
        self._update()
        self._engine.save()  # so that the next server starts at once
        for step, files in self._engine.made.items():  # other processes ran these steps
            self._note(step, dict.fromkeys(files, b""))

    @property
    def version(self) -> str:
        """Of the site. A page from an earlier server can't mistake it for its own."""
        return f"{self._identity}-{self._changes}"

    def problems(self) -> list[Problem]:
        with self.changed:
            return self._notebook.problems()

    def paths_read(self) -> dict[str, int]:
        """All that the site was made from, with each path's signature then."""
        with self.changed:
            return dict(self._engine.paths)

    def changed_among(self, written: Iterable[str]) -> list[str]:
        with self.changed:
            return self._engine.changed_among(written)

    def refresh(self, changed_paths: list[str]) -> None:
        """Take in changes to these paths, and any that no path shows, such as a runner's death."""
        with self.changed:
            waiting = self._engine.count_pending(RENDER)
            self._engine.notice(changed_paths)
            self._update()
            if changed_paths or self._engine.count_pending(RENDER) > waiting:
                self._changes += 1
                self.changed.notify_all()

    def render_next(self) -> bool:
        """Render one page ahead of any request, for search and for its problems. Returns whether to go on."""
        with self.changed:
            step = self._engine.any_pending(RENDER)
            return step is not None and self._run(step)  # a broken template would fail all the rest alike

    def has_page(self, url: str) -> bool:
        """Whether the site should have this page, even if it can't be rendered."""
        with self.changed:
            return bool(self._engine.reader().gather(AT_URL, url)) or any(url in urls for urls in LISTINGS)

    def fetch(self, url: str) -> bytes | Path | None:
        """A file of the site. Nothing is served that a build of the drafts too would not hold."""
        if url == LIST_OF_PARTS:  # a page asks for it first, and that brings the index up to date
            while self._index_next():
                pass
        with self.changed:
            for step in self._possible_makers(url):
                if step not in self._kept or self._engine.is_pending(step):
                    self._run(step)
                if (content := self._kept[step].get(url)) is not None:
                    with suppress(Failure, OSError):  # its run has changed, and the page is about to
                        return content() if callable(content) else content
        return None

    def _update(self) -> None:
        self._notebook.check(self._note)
        self._notebook.link()

    def _note(self, step: str, files: Files) -> dict[str, int]:
        """The sink."""
        self._kept.pop(step, None)
        for url in files:
            self._makers.setdefault(url, set()).add(step)
        return dict.fromkeys(files, 0)

    def _possible_makers(self, url: str) -> list[str]:
        """A step that has not run yet is known by what it would make."""
        steps = [RENDER_PAGE.step(page.source.path) for page in self._engine.reader().gather(AT_URL, url)]
        if self._engine.reader().find(DISAGREEMENTS, run := url.rpartition("/examples/")[0]):
            steps.append(RENDER_EXAMPLES.step(run))
        steps += (rule.step("") for urls, rule in LISTINGS.items() if url in urls)
        steps += (
            step for step in sorted(self._makers.get(url, ())) if url in self._engine.made.get(step, ())
        )
        return steps

    def _index_next(self) -> bool:
        with self.changed:
            step = self._engine.any_pending(RENDER) or self._engine.any_pending(INDEX)
            if step:
                self._run(step)
            return step is not None

    def _run(self, step: str) -> bool:
        """Run it and keep its files. Returns whether it went well."""

        def keep(step: str, files: Files) -> dict[str, int]:
            stamps = self._note(step, files)
            self._kept[step] = files
            return stamps

        # All the pages would fill the memory, and are quick to render again. The index is not.
        quick = [each for each in self._kept if not each.startswith(INDEX_PART.step(""))]
        for each in quick[:-STEPS_KEPT]:
            del self._kept[each]
        if has_problems := self._engine.run_step(step, keep):
            self.changed.notify_all()
        return not has_problems
