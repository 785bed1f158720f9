"""Puts what trials write in a snapshot where it would have gone in the working tree.

Files are shared by hard links, so a log is seen to grow and a checkpoint takes its room once. Nothing is ever
removed from the working tree but what was delivered there, and nothing replaced that somebody else has
changed.
"""

import os
import stat
from contextlib import suppress
from pathlib import Path

from imsyn.core.files import link_or_copy


class Delivery:
    def __init__(self, snapshot: Path) -> None:
        self._snapshot = snapshot  # the folder that stands for `/`
        self.written: set[Path] = set()  # all that trials have written, by its path in the working tree
        self._delivered: dict[Path, tuple[int, ...]] = {}  # as each was in the snapshot
        self._created: set[Path] = set()
        self._replaceable: dict[Path, tuple[int, int | None]] = {}  # an inode, and perhaps its time of change

    def may_replace(self, live: Path, if_unedited: bool) -> None:
        with suppress(OSError):
            status = live.lstat()
            self._replaceable[live] = status.st_ino, status.st_mtime_ns if if_unedited else None

    def deliver(self, written: dict[Path, os.stat_result], spare: Path) -> None:
        """`written` is all that trials have left in the snapshot so far, folders before what they hold."""
        # Links first: one may be an old file that a trial has moved aside, to write a new one in its place.
        for live, status in sorted(written.items(), key=lambda item: stat.S_ISREG(item[1].st_mode)):
            state = status.st_ino, status.st_size, status.st_mtime_ns
            if self._delivered.get(live) != state:
                self.written.add(live)
                with suppress(FileNotFoundError):  # a trial has removed it meanwhile
                    self._deliver(live, status, spare)
                    self._delivered[live] = state
        for live in sorted(self._created - written.keys(), reverse=True):
            if not os.path.lexists(self._snapshot / live.relative_to("/")):
                self._withdraw(live)

    def _deliver(self, live: Path, status: os.stat_result, spare: Path) -> None:
        relative = live.relative_to("/")
        source, is_new = self._snapshot / relative, not os.path.lexists(live)
        if stat.S_ISDIR(status.st_mode):
            with suppress(OSError):  # its files then go to the spare folder
                live.mkdir()
                self._created.add(live)
            return
        if is_new or self._is_ours(live) or live.lstat().st_ino == status.st_ino:
            with suppress(PermissionError, NotADirectoryError, IsADirectoryError, FileExistsError):
                self._put(source, live)
                self.may_replace(live, if_unedited=live.lstat().st_ino != status.st_ino)
                self._created.update([live] * is_new)
                return
        self._put(source, spare / relative)

    def _put(self, source: Path, target: Path) -> None:
        if source.is_symlink():
            leads_to = source.readlink()
            if leads_to in self._replaceable and leads_to.is_file():
                link_or_copy(leads_to, target)
                return
            if leads_to.is_relative_to(self._snapshot):
                leads_to = "/" / leads_to.relative_to(self._snapshot)
            if leads_to != target:
                target.parent.mkdir(parents=True, exist_ok=True)
                target.unlink(missing_ok=True)
                target.symlink_to(leads_to)
        elif source.is_file():  # and not a socket or a pipe
            link_or_copy(source, target)

    def _withdraw(self, live: Path) -> None:
        """A temporary file, or a checkpoint that has had its turn."""
        self._created.discard(live)
        self._delivered.pop(live, None)
        with suppress(OSError):
            if stat.S_ISDIR(live.lstat().st_mode):
                live.rmdir()
            elif self._is_ours(live):
                live.unlink()

    def _is_ours(self, live: Path) -> bool:
        status = live.lstat()
        return self._replaceable.get(live) in ((status.st_ino, None), (status.st_ino, status.st_mtime_ns))
