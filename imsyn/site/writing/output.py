"""The output folder changes only once the whole site is known to be good."""

import json
import os
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from imsyn.core.problems import Failure, error
from imsyn.site.engine.parallel import parallel_map
from imsyn.site.engine.step import Files

LEDGER = ".imsyn-files"  # lists what the builder wrote, which is all that it may delete
STAGING = ".imsyn-staging"
RUNS_WORTH_A_PROCESS = 1500
_FILE_MANAGER_LITTER = (".DS_Store", "Thumbs.db")


class Output:
    def __init__(self, root: Path, folder: Path) -> None:
        self.folder = folder = folder.resolve()
        among_sources = any(folder.is_relative_to(root / name) for name in ("runs", "site_src", ".git"))
        name = os.path.relpath(folder)
        if among_sources or root.is_relative_to(folder) or folder.is_file():
            raise Failure(error(f"can't build into {name}", "Choose a folder that holds nothing else."))
        self.staging = folder / STAGING
        self.present = _scan(str(folder)) if folder.exists() else {}
        self._listed = self._ledger()
        if foreign := self.present.keys() - self._listed:
            hint = "Move them away (to site_src/static/ to publish them), or choose another --out."
            raise Failure(
                error(f"{name} holds files that imsyn-site didn't write, such as {min(foreign)}", hint)
            )

    @contextmanager
    def opened(self) -> Iterator[None]:
        is_new = not self.folder.exists()
        shutil.rmtree(self.staging, ignore_errors=True)
        self.staging.mkdir(parents=True)
        try:
            yield
        finally:
            shutil.rmtree(self.staging, ignore_errors=True)
            if is_new:
                with suppress(OSError):
                    self.folder.rmdir()

    def holds(self, stamps: Mapping[str, int]) -> bool:
        """Whether files that were once staged are in the folder, untouched."""
        return stamps.items() <= self.present.items()

    def stage(self, _step: str, files: Files) -> dict[str, int]:
        """The engine's sink. It writes aside the files that differ from what is there."""
        stamps, folders = {}, set()
        for name, given in files.items():
            content = given() if callable(given) else given
            if self._is_current(name, content):
                stamps[name] = self.present[name]
                continue
            path = f"{self.staging}/{name}"
            if (folder := os.path.dirname(path)) not in folders:
                os.makedirs(folder, exist_ok=True)
                folders.add(folder)
            if isinstance(content, bytes):
                with open(path, "wb") as file:
                    file.write(content)
            else:
                original = content.stat()
                shutil.copyfile(content, path)
                os.utime(path, ns=(original.st_atime_ns, _date_of_copy(original)))
            stamps[name] = _stamp_of(os.stat(path))
        return stamps

    def commit(self, names: Collection[str]) -> None:
        """Make the folder hold exactly these files. If this is killed, the ledger still covers them all."""
        stale = self.present.keys() - names
        if not self._listed.issuperset(names):
            self._write_ledger({*names, *stale})
        for name in stale:
            (self.folder / name).unlink(missing_ok=True)
        for folder in sorted({(self.folder / name).parent for name in stale}, reverse=True):
            with suppress(OSError):  # not empty; the ledger keeps the top folder from going too
                os.removedirs(folder)
        _move_into(str(self.staging), str(self.folder))
        if self._listed != set(names):
            self._write_ledger(names)

    def _is_current(self, name: str, content: bytes | Path) -> bool:
        if (stamp := self.present.get(name)) is None:
            return False
        if isinstance(content, bytes):
            return (self.folder / name).read_bytes() == content
        original = content.stat()
        return stamp == _stamp(original.st_size, _date_of_copy(original))

    def _ledger(self) -> set[str]:
        try:
            return set(json.loads((self.folder / LEDGER).read_bytes()))
        except (OSError, ValueError, TypeError):
            return set()

    def _write_ledger(self, names: Collection[str]) -> None:
        self._listed = set(names)
        (self.staging / LEDGER).write_text(json.dumps(sorted(names), indent=0))
        (self.staging / LEDGER).replace(self.folder / LEDGER)


def _date_of_copy(original: os.stat_result) -> int:
    """Its original's last change, which `cp -p` can't keep. Its last digits part files of one moment."""
    return original.st_ctime_ns + original.st_ino % 1000 * 1000


def _stamp(size: int, changed: int) -> int:
    """Enough to notice that a file was touched."""
    return hash((size, changed))


def _stamp_of(status: os.stat_result) -> int:
    return _stamp(status.st_size, status.st_mtime_ns)


def _scan(top: str) -> dict[str, int]:
    """The stamp of every file. Nearly all lie in runs' folders, so those are shared among processes."""
    stamps: dict[str, int] = {}
    runs: list[str] = []

    def scan(prefix: str, stamps: dict[str, int]) -> dict[str, int]:
        with os.scandir(f"{top}/{prefix}") as entries:
            for entry in entries:
                if (name := prefix + entry.name) in (LEDGER, STAGING) or entry.name in _FILE_MANAGER_LITTER:
                    continue
                if not entry.is_dir(follow_symlinks=False):
                    stamps[name] = _stamp_of(entry.stat(follow_symlinks=False))
                elif prefix == "runs/":
                    runs.append(f"{name}/")
                else:
                    scan(f"{name}/", stamps)
        return stamps

    scan("", stamps)
    for found in parallel_map(lambda run: scan(run, {}), runs, RUNS_WORTH_A_PROCESS):
        stamps |= found
    return stamps


def _move_into(source: str, destination: str) -> None:
    """A folder that is not there yet moves whole."""
    for entry in list(os.scandir(source)):
        target = f"{destination}/{entry.name}"
        if entry.is_dir() and os.path.isdir(target):
            _move_into(entry.path, target)
        else:
            os.replace(entry.path, target)
