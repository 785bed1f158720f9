"""A step's only door to the notebook. What it reads through here is recorded, and so is what it makes."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from imsyn.core.files import is_visible
from imsyn.core.problems import Problem, error
from imsyn.site.engine.disk import AS_LINK, MISSING, Sight, listing, look_at
from imsyn.site.engine.facts import Facts, Index, Table, Value, Whole, encode

# A file of the site: its bytes, the file to copy, or a function that gives the bytes if they are wanted.
Content = bytes | Path | Callable[[], bytes]
Files = dict[str, Content]  # by path in the site
Shared = TypeVar("Shared")

SHARED_AT_ONCE = 64


class MissingFact(Exception):
    """The step that would have stated it has failed, and has said why."""


@dataclass(frozen=True, eq=False)
class Rule:
    """Makes one step for each key of a table, which is given that key's value."""

    name: str
    over: Table[Any]
    run: Callable[["Step", Any], None]

    def step(self, key: str) -> str:
        """The name of its step for a key."""
        return f"{self.name} {key}"


class Step:
    def __init__(self, root: Path, facts: Facts, shared: dict[str, tuple[Any, dict[str, Sight]]]) -> None:
        self.root, self._facts, self._shared = root, facts, shared
        self.facts_read: set[str] = set()
        self.paths_read: dict[str, Sight] = {}
        self.stated: dict[str, bytes] = {}
        self.made: Files = {}
        self.problems: list[Problem] = []
        self.is_draft = False  # a draft's problems are only warnings
        self.is_volatile = False  # whether it rests on something that no file shows
        self._borrowed: list[dict[str, Sight]] = []

    def find(self, table: Table[Value], key: str = "") -> Value | None:
        self.facts_read.add(fact := table.fact(key))
        return self._facts.value(table, fact)  # type: ignore[no-any-return]

    def get(self, table: Table[Value], key: str = "") -> Value:
        """For a fact that an earlier step has stated, unless that one failed."""
        if (value := self.find(table, key)) is None:
            raise MissingFact(table.fact(key))
        return value

    def gather(self, index: Index[Any, Whole], key: str = "") -> Whole:
        self.facts_read.add(fact := index.fact(key))
        return self._facts.value(index, fact)  # type: ignore[no-any-return]

    def state(self, table: Table[Value], key: str, value: Value) -> None:
        self.stated[table.fact(key)] = encode(value)

    def make(self, url: str, content: Content) -> None:
        if isinstance(content, Path):
            self.exists(content)
        self.made[url] = content

    def give_up(self, *problems: Problem) -> None:
        """Half of a step's facts would mislead their readers, so a step that fails states none."""
        self.stated, self.made = {}, {}
        self.report(*problems)

    def report(self, *problems: Problem) -> None:
        self.problems += problems

    def exists(self, path: Path | str) -> bool:
        """Ask this before reading a file or listing a folder. The step then depends on it."""
        return _note(self.paths_read, os.fspath(path))

    def entries_of(self, folder: Path | str) -> list[os.DirEntry[str]]:
        """What is visible in a folder, if there is one."""
        if not (self.exists(folder) and os.path.isdir(folder)):
            return []
        entries = []
        for entry in listing(os.fspath(folder)):
            if (name := entry.name.encode(errors="replace").decode()) == entry.name:
                entries.append(entry)
            else:
                self.report(error("this file's name is not UTF-8", "Rename it.", Path(folder, name)))
        return entries

    def files_in(self, folder: Path, through_links: bool = False) -> list[str]:
        """Every visible file below a folder, in order, by its path from there."""

        def below(path: str, prefix: str) -> Iterable[str]:
            for entry in sorted(self.entries_of(path), key=lambda entry: (entry.is_dir(), entry.name)):
                if not entry.is_dir():
                    yield prefix + entry.name
                elif is_visible(entry.name) and (through_links or not entry.is_symlink()):
                    yield from below(entry.path, f"{prefix}{entry.name}/")

        return list(below(str(folder), ""))

    def is_link(self, path: Path) -> bool:
        return self.exists(f"{AS_LINK}{path}")

    def real_path(self, path: Path) -> Path:
        """Where a path leads through any symbolic links."""
        real = Path(os.path.realpath(path))
        for each in {path, *path.parents, real, *real.parents} - {self.root, *self.root.parents}:
            self.is_link(each)
        return real

    def share(self, name: str, load: Callable[[Callable[[Path], bool]], Shared]) -> Shared:
        """Something too large to be a fact, which is loaded once for many steps.

        `load` is given its own `exists`, which what it returns may keep for files that it reads later.
        """
        if (found := self._shared.pop(name, None)) is None:
            paths: dict[str, Sight] = {}
            self._borrowed.append(paths)
            found = load(lambda path: _note(paths, str(path))), paths
            if len(self._shared) >= SHARED_AT_ONCE:
                del self._shared[next(iter(self._shared))]
        elif not any(paths is found[1] for paths in self._borrowed):
            self._borrowed.append(found[1])
        self._shared[name] = found  # last, as the most recently used
        return found[0]

    def all_paths_read(self) -> dict[str, Sight]:
        return self.paths_read | {path: sight for paths in self._borrowed for path, sight in paths.items()}


def _note(paths: dict[str, Sight], path: str) -> bool:
    if path not in paths:
        paths[path] = look_at(path)
    return paths[path].signature != MISSING
