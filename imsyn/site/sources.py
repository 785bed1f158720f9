"""Finds what each page is made from."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from imsyn.core.files import visible_files
from imsyn.record.folder import list_runs

THEME_FOLDERS = ("templates", "static")


class Source(Struct, frozen=True):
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

    @property
    def order(self) -> tuple[bool, str]:
        """Pages by path, then runs, oldest first."""
        return self.kind == "run", self.path


def find_sources(root: Path) -> list[Source]:
    files = (file.relative_to(root).as_posix() for file in visible_files(root / "site_src"))
    pages = [source for file in files if (source := source_of(file))]
    runs = [Source("run", f"runs/{run.id}") for run in list_runs(root)]
    return sorted(pages + runs, key=lambda source: source.order)


def source_of(file: str) -> Source | None:
    """The source that a path from the root would belong to."""
    match file.split("/"):
        case ["runs", run, *_] if not run.startswith(("_", ".")):
            return Source("run", f"runs/{run}")
        case ["site_src", first, *rest] if file.lower().endswith(".md") and first not in THEME_FOLDERS:
            return Source("investigation" if first == "investigations" and rest else "page", file)
    return None
