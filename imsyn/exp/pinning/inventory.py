"""Sorts a working tree into what a snapshot copies, and what it only links to."""

import os
import posixpath
import re
from pathlib import Path

from imsyn.core.files import is_visible
from imsyn.exp.pinning.checkout import INSTALLED_OR_LOGGED, SOURCE, Checkout

MAX_COPIED_FILE_BYTES = 10**7
MAX_COPIED_BYTES = 5 * 10**8
MAX_ENTRIES = 50_000
CROWDED = 2000  # entries, from which a folder is taken for data

_SETTINGS = re.compile(
    r"\.(json5?|jsonnet|md|txt|xml|conf|properties|j2|jinja2?|prompt|tmpl|sql)$", re.IGNORECASE
)
_PLACEHOLDER = re.compile(r"/(\.gitkeep|\.keep|\.gitignore|README[^/]*)$")


def is_written_by_hand(name: str) -> bool:
    """Whether a file is of a kind that people edit: source, settings or prompts."""
    return bool(SOURCE.search(name) or _SETTINGS.search(name))


class Inventory:
    def __init__(self, checkout: Checkout) -> None:
        self.checkout, self.top = checkout, checkout.top
        self.folders: list[str] = []  # those that were looked into, each after its parent
        self.copied: set[str] = set()
        self.linked: set[str] = set()  # files, and folders that were not looked into
        self.nested: dict[str, str] = {}  # for each file of a submodule or nested clone, that one's folder
        self.in_git: set[str] = set()  # tracked files and untracked code, with their folders
        self._bytes = 0
        if checkout.head:
            self._know({name for name in checkout.tracked if not checkout.in_notebook(name)})
            self._know(checkout.untracked_code | {checkout.folder})
            self._visit("")

    def open_folders(self) -> list[str]:
        """Those where data and output arrive: the notebook's own, and those in which git holds no content."""
        content = (name for name in self.in_git if not _PLACEHOLDER.search(name))
        closed = set(map(posixpath.dirname, content)) | {""}
        return [name for name in self.folders if name == self.checkout.folder or name not in closed]

    def _know(self, names: set[str]) -> None:
        for name in names:
            while name and name not in self.in_git:
                self.in_git.add(name)
                name = posixpath.dirname(name)

    def _visit(self, folder: str) -> None:
        self.folders.append(folder)
        for entry in sorted(os.scandir(self.top / folder), key=lambda entry: entry.name):
            name = posixpath.join(folder, entry.name)
            if entry.name == "__pycache__":
                continue
            if entry.is_dir(follow_symlinks=False) and self._enters(name):
                self._visit(name)
            elif entry.is_file(follow_symlinks=False) and self._copies(name, entry):
                self.copied.add(name)
            else:
                self.linked.add(name)

    def _enters(self, name: str) -> bool:
        path = self.top / name
        if self.checkout.root.is_relative_to(path):
            return True
        full = len(self.copied) + len(self.linked) > MAX_ENTRIES
        if full or self.checkout.in_notebook(name) or not os.access(path, os.R_OK | os.X_OK):
            return False
        if name not in self.in_git and not can_matter(path, name):
            return False
        if (path / ".git").exists():
            self._add_nested(name)
        return len(os.listdir(path)) < CROWDED if name in self.in_git else _is_small(path)

    def _add_nested(self, folder: str) -> None:
        nested = Checkout(self.top / folder)
        if nested.top == self.top / folder:
            names = {f"{folder}/{name}" for name in nested.tracked | nested.untracked_code}
            self.nested |= dict.fromkeys(names, self.nested.get(folder, folder))
            self._know(names)

    def _copies(self, name: str, entry: os.DirEntry[str]) -> bool:
        if not (name in self.in_git or is_written_by_hand(name)) or not os.access(entry, os.R_OK):
            return False
        size = entry.stat().st_size
        # Source is small, and matters most.
        if size > MAX_COPIED_FILE_BYTES or (self._bytes > MAX_COPIED_BYTES and not SOURCE.search(name)):
            return False
        self._bytes += size
        return True


def can_matter(path: Path, name: str) -> bool:
    """False for what is hidden, installed or a tracker's own."""
    is_environment = os.path.exists(path / "pyvenv.cfg") or os.path.exists(path / "conda-meta")
    return is_visible(path.name) and not is_environment and not INSTALLED_OR_LOGGED.search(f"{name}/")


def _is_small(folder: Path) -> bool:
    """Clones within it don't count, since they are judged on their own."""
    entries = 0
    for _, folders, files in os.walk(folder):
        if ".git" in folders + files:
            folders.clear()
        if (entries := entries + len(folders) + len(files)) >= CROWDED:
            return False
    return True
