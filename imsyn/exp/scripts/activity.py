"""A script that runs itself can't be moved to a snapshot, so what it reads and writes is watched."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from imsyn.exp.pinning.pin import Pin, Usage

_STARTS_A_PROGRAM = {"subprocess.Popen", "os.system", "os.posix_spawn"}
_CLOCK_SLACK = 1  # seconds by which the system may misplace a process's start
_watching: list["ScriptWatch"] = []
_hooked = False


class ScriptWatch:
    def __init__(self, pin: Pin, from_file: bool) -> None:
        global _hooked
        self._pin, self._top = pin, str(pin.checkout.top)
        self._packages = pin.watch_beyond_tree(inputs=())
        self._read: set[str] = set()
        self._written: set[str] = set()
        self.has_children = False
        # In Jupyter nothing says when a module was imported.
        self._stale = self._edited_since_import() if from_file else set()
        _watching.append(self)
        if not _hooked:  # Python can't remove a hook, so one serves all runs
            _hooked = True
            sys.addaudithook(_audit)

    def close(self) -> None:
        _watching.remove(self)

    def usage(self) -> Usage:
        return self._pin.usage(
            (self._pin.named | (self._read & self._pin.inventory.copied)) - self._written, self._written
        )

    def changed(self) -> list[str]:
        """What has changed since the run began, and may have reached the script."""
        pin = self._pin
        if self.has_children or "multiprocessing.popen_spawn_posix" in sys.modules:
            used = pin.checkout.code_files | pin.named  # there is no seeing what those read
        else:
            # Code is held in memory, so an edit does no harm unless the file is read again.
            used = {name for name in pin.named if not name.endswith((".py", ".ipynb"))}
        edited = pin.tree_watch.only((used | self._read) - self._written).changed()
        return sorted(edited | self._stale | self._packages.changed())

    def note(self, file: Any, writing: bool) -> None:
        if isinstance(file, str | os.PathLike):
            with suppress(OSError, TypeError, ValueError):  # a hook that raised would break the script's call
                (self._written if writing else self._read).add(os.path.relpath(file, self._top))

    def _edited_since_import(self) -> set[str]:
        started, code = psutil.Process().create_time() + _CLOCK_SLACK, self._pin.checkout.code_files
        files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
        names = {os.path.relpath(file, self._top) for file in files if isinstance(file, str) and file} & code
        paths = {name: Path(self._top, name) for name in names}
        return {name for name, path in paths.items() if not path.exists() or path.stat().st_mtime > started}


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    for watch in _watching:
        if event == "open":
            watch.note(arguments[0], writing=bool(arguments[2] & (os.O_WRONLY | os.O_RDWR)))
        elif event == "os.rename":
            watch.note(arguments[1], writing=True)
        elif event in _STARTS_A_PROGRAM:
            watch.has_children = True
