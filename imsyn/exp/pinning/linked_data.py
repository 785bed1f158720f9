"""Notices a change to data that trials read through a link, which no snapshot can freeze.

Nothing shows who changed a file. So one that is named as output is taken to be the trials' own doing.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

_ALWAYS_WRITTEN = re.compile(r"cache|\.(db|sqlite3?|log|out|lock)(-\w+)?$")
_OUTPUT = re.compile(
    r"(^|[/_.-])(out|outputs?|results?|logs?|metrics|ckpts?|checkpoints?|tmp)([/_.-]|$)|\.(pth?|safetensors)$"
)
_DATA = re.compile(r"(^|/)data(sets?)?/")


class LinkedData:
    def __init__(self, top: Path) -> None:
        self._top = top
        self.as_read: dict[Path, os.stat_result] = {}

    def note_read(self, live: Path) -> None:
        name = os.path.relpath(live, self._top).lower()
        is_output = _ALWAYS_WRITTEN.search(name) or (_OUTPUT.search(name) and not _DATA.search(name))
        with suppress(OSError):
            if not is_output and live.is_file():
                self.as_read[live] = live.stat()

    def changed(self) -> set[Path]:
        """Those that are another file now, or have been written and then read again."""
        changed = set()
        for live, then in self.as_read.items():
            with suppress(OSError):
                now = live.stat()
                was_read_anew = now.st_mtime_ns != then.st_mtime_ns and now.st_atime_ns >= now.st_mtime_ns
                if now.st_ino != then.st_ino or was_read_anew:
                    changed.add(live)
        return changed
