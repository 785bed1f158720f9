"""The one pipeline behind build, serve, check, review and publish."""

import fcntl
import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec

from imsyn.core.problems import Problem, error, raise_if_errors
from imsyn.record.labels import count_text
from imsyn.site.checking.pages import CHECK_PAGE
from imsyn.site.checking.static import PUBLISH_STATIC
from imsyn.site.engine.disk import signature_of
from imsyn.site.engine.engine import Engine, Phase, Sink
from imsyn.site.engine.step import Files
from imsyn.site.engine.store import Damaged, Store
from imsyn.site.linking.backlinks import FIND_BACKLINKS
from imsyn.site.linking.foundations import FIND_WEAK_FOUNDATIONS
from imsyn.site.linking.menu import MAKE_MENU
from imsyn.site.reading.archive import FIND_ARCHIVED, READ_ARCHIVED
from imsyn.site.reading.bibliography import READ_BIBLIOGRAPHY
from imsyn.site.reading.config import CONFIG, CONFIG_AS_SAVED, PREVIEW, READ_CONFIG, SETTINGS
from imsyn.site.reading.pages import READ_PAGE
from imsyn.site.reading.sources import FIND_PAGES, FIND_RUNS
from imsyn.site.reading.templates import DEFAULT_THEME, READ_TEMPLATES
from imsyn.site.rendering.entries import SUM_UP
from imsyn.site.rendering.examples import RENDER_EXAMPLES
from imsyn.site.rendering.listings import LISTINGS
from imsyn.site.rendering.pages import RENDER_PAGE
from imsyn.site.runs.check import CHECK_RUN
from imsyn.site.search.index import DIVIDE_FOR_SEARCH, INDEX_PART

Result = TypeVar("Result")

FIND = Phase([READ_CONFIG, READ_BIBLIOGRAPHY, READ_TEMPLATES, FIND_PAGES, FIND_RUNS, FIND_ARCHIVED])
READ = Phase([READ_PAGE, READ_ARCHIVED])
CHECK = Phase([CHECK_PAGE, CHECK_RUN, PUBLISH_STATIC], steps_worth_a_process=50)
LINK = Phase([FIND_BACKLINKS, FIND_WEAK_FOUNDATIONS, MAKE_MENU, SUM_UP], steps_worth_a_process=50)
RENDER = Phase([RENDER_PAGE, RENDER_EXAMPLES, *LISTINGS.values(), DIVIDE_FOR_SEARCH])
INDEX = Phase([INDEX_PART], steps_worth_a_process=1, max_processes=4)
PHASES = (FIND, READ, CHECK, LINK, RENDER, INDEX)


def discard(_step: str, _files: Files) -> dict[str, int]:
    return {}


class Notebook:
    """Each method brings its phases up to date, and hands the files that they make to the sink."""

    def __init__(self, root: Path, store: Store | None = None, preview: bool = False) -> None:
        self.root = root
        self.engine = Engine(root, PHASES, _program(root), store)
        self.engine.state(PREVIEW, "", preview)
        self.engine.notice(self.engine.changed_paths())

    def read(self) -> None:
        engine = self.engine
        engine.run(FIND, discard)
        if config := engine.reader().find(CONFIG_AS_SAVED):
            engine.state(CONFIG, "", config)
            engine.state(SETTINGS, "", config.for_notes)
        elif not engine.reader().find(CONFIG):
            raise_if_errors(self.problems())
        engine.run(READ, discard)

    def check(self, sink: Sink = discard) -> None:
        """Finds every problem but those of the notebook's own templates, which only rendering can."""
        self.read()
        self.engine.run(CHECK, sink)

    def link(self) -> None:
        self.engine.run(LINK, discard)

    def render(self, sink: Sink = discard) -> None:
        self.engine.run(RENDER, sink)

    def index(self, sink: Sink) -> None:
        self.engine.run(INDEX, sink)

    def problems(self, strict: bool = False) -> list[Problem]:
        """With `strict`, a warning outside a draft adds an error."""
        reports = self.engine.reports()
        problems = list(dict.fromkeys(problem for report in reports for problem in report.problems))
        problems.sort(key=lambda problem: (problem.file or "", problem.line or 0))
        published = {problem for report in reports if not report.is_draft for problem in report.problems}
        if strict and published:
            count = count_text(len(published), "problem")
            problems.append(error(f"published pages have {count}, and --strict allows none"))
        return problems


def with_notebook(root: Path, work: Callable[[Notebook], Result], preview: bool = False) -> Result:
    """Do some work on the notebook as it was last saved, once no other build is at work there.

    A preview may be kept, and worked on, after this returns.
    """
    lock = os.open(root, os.O_RDONLY)
    store = Store(root / ".imsyn_cache" / ("preview.sqlite" if preview else "build.sqlite"))
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            if preview:
                store.load_whole()
            return work(Notebook(root, store, preview))
        except Damaged:
            store.ignore()
            return work(Notebook(root, store, preview))
    finally:
        store.close()
        os.close(lock)


def _program(root: Path) -> str:
    """Stands for all that every step depends on: this program, its libraries and the default templates."""
    package, libraries = Path(__file__).parents[1], Path(msgspec.__file__).parents[1]
    files = sorted([*package.rglob("*.py"), *(DEFAULT_THEME / "templates").rglob("*")])
    # Installing or upgrading any library touches the folder that holds them.
    return f"{root} {libraries.stat().st_mtime_ns} {hash(tuple(signature_of(str(file)) for file in files))}"
