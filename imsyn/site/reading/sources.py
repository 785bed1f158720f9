"""Finds what each page is made from."""

from typing import Literal

from msgspec import Struct

from imsyn.site.engine.facts import Table
from imsyn.site.engine.step import Rule, Step
from imsyn.site.reading.config import PREVIEW

THEME_FOLDERS = ("templates", "static")


class Source(Struct, frozen=True, array_like=True, gc=False):
    """A run's folder, or a Markdown file in site_src/."""

    kind: Literal["run", "investigation", "page"]
    path: str  # from the notebook's root

    @property
    def id(self) -> str:
        """What `@{…}` calls a run or an investigation."""
        if self.kind == "run":
            return self.path.removeprefix("runs/")
        return self.path[:-3].removeprefix("site_src/investigations/" if self.kind != "page" else "site_src/")

    @property
    def url(self) -> str:
        """The page's path within the site."""
        return f"{self.path}/index.html" if self.kind == "run" else self.path[len("site_src/") : -3] + ".html"

    @property
    def notes(self) -> str:
        return f"{self.path}/notes.md" if self.kind == "run" else self.path


SOURCES = Table("source", Source)  # by path. A folder in runs/ is one even before it has a manifest


def in_site_order(path: str) -> tuple[bool, str]:
    """Pages by path, then runs, oldest first."""
    return path.startswith("runs/"), path


def base_of(url: str) -> str:
    """The way from a page to the site's root. Every link is relative, so the site works anywhere."""
    return "../" * url.count("/")


def _find_pages(step: Step, _preview: bool) -> None:
    for file in step.files_in(step.root / "site_src"):
        if source := source_of(f"site_src/{file}"):
            step.state(SOURCES, source.path, source)


def _find_runs(step: Step, _preview: bool) -> None:
    for entry in step.entries_of(step.root / "runs"):
        if entry.is_dir() and (source := source_of(f"runs/{entry.name}")):
            step.state(SOURCES, source.path, source)


def source_of(file: str) -> Source | None:
    """The source that a path from the root would belong to."""
    match file.split("/"):
        case ["runs", run, *_] if not run.startswith(("_", ".")):
            return Source("run", f"runs/{run}")
        case ["site_src", first, *rest] if file.lower().endswith(".md") and first not in THEME_FOLDERS:
            return Source("investigation" if first == "investigations" and rest else "page", file)
    return None


FIND_PAGES = Rule("find_pages", PREVIEW, _find_pages)
FIND_RUNS = Rule("find_runs", PREVIEW, _find_runs)
