"""Does to the working tree what trials have done to a snapshot of it.

Files are shared by hard links, so a log is seen to grow and a checkpoint takes its room once. Nothing is
replaced or removed that somebody else has changed. All that this depends on is kept in a ledger on disk, so
that the next launch can finish the work of one that was killed.
"""

import hashlib
import json
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from imsyn.core.files import link_or_copy, write_atomically

UNDELIVERED, REPLACED = "undelivered", "replaced"  # in a run's work/
LEDGER = "ledger.json"

Written = dict[str, os.stat_result]


@dataclass
class Ledger:
    """Files go by their paths in the working tree."""

    base: str  # the snapshot's folder that stands for `/`
    root: str  # the notebook's
    top: str  # the repository's
    work: str = ""  # the run's, which takes what has no other place
    placed: dict[str, list[int]] = field(default_factory=dict)  # each copy and link, as it was made
    delivered: dict[str, list[int]] = field(default_factory=dict)  # as each was in the snapshot
    replaceable: dict[str, list[int]] = field(default_factory=dict)  # an inode, and perhaps its time
    links: dict[str, bool] = field(default_factory=dict)  # whether the old file is still the only one
    appended: dict[str, tuple[int, str]] = field(default_factory=dict)  # how much of a log, and its digest


class Delivery:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self._base = ledger, Path(ledger.base)
        self.written = set(map(Path, ledger.delivered))  # all that trials have written
        self._saved = False

    @classmethod
    def left_in(cls, folder: Path) -> Self:
        return cls(Ledger(**json.loads((folder / LEDGER).read_bytes())))

    def start(self, work: Path) -> None:
        self.ledger.work = str(work)
        self._save()

    def place(self, live: Path) -> None:
        """Note a copy, link or folder that has just been put in the snapshot."""
        status = self._source(live).lstat()
        self.ledger.placed[str(live)] = [] if stat.S_ISDIR(status.st_mode) else _identity(status)
        if stat.S_ISLNK(status.st_mode):
            self.ledger.links[str(live)] = True
        self._saved = False

    def may_replace(self, live: Path, if_unedited: bool) -> None:
        with suppress(OSError):
            status = live.lstat()
            self.ledger.replaceable[str(live)] = [status.st_ino, *[status.st_mtime_ns] * if_unedited]

    def survey(self) -> tuple[Written, Written]:
        """What trials have left in the snapshot, folders before what they hold, and what is as it was."""
        written, untouched = {}, {}
        for entry, live in _walk(self._base, "/"):
            with suppress(FileNotFoundError):  # trials are at work meanwhile
                status = entry.stat(follow_symlinks=False)
                is_folder = stat.S_ISDIR(status.st_mode)
                if self.ledger.placed.get(live) != ([] if is_folder else _identity(status)):
                    written[live] = status
                elif not is_folder:
                    untouched[live] = status
        return written, untouched

    def deliver(self, written: Written, last: bool) -> None:
        """What was there before the launch is removed only at the `last`, when no trial is at work."""
        ledger = self.ledger
        if not self._source(Path(ledger.top, ".git")).exists():
            return  # the snapshot itself was deleted, and no trial meant its files to go
        for name, status in written.items():
            if stat.S_ISLNK(status.st_mode):
                with suppress(FileNotFoundError):
                    written[name] = self._settle_link(Path(name), status)
        gone = ledger.delivered.keys() - written.keys() - ledger.placed.keys()
        for name in sorted(gone | (ledger.placed.keys() if last else set()), reverse=True):
            if not os.path.lexists(self._source(Path(name))):
                self._withdraw(Path(name))
        for name, status in written.items():
            if ledger.delivered.get(name) != _identity(status) and (
                last or not self._must_wait(name, written)
            ):
                self.written.add(Path(name))
                with suppress(FileNotFoundError):  # a trial has removed it meanwhile
                    self._deliver(Path(name), status)
                    ledger.delivered[name], self._saved = _identity(status), False
        if not self._saved:
            self._save()

    def clear(self, used: Iterable[Path] = ()) -> None:
        """Remove the snapshot, but for links to what was used, since programs store paths in full."""
        root, folder = Path(self.ledger.root), self._base.parent
        paths = self.written | set(used)
        names = {path.relative_to(root).parts[0] for path in paths if root in path.parents} - {".git"}
        (folder / LEDGER).unlink(missing_ok=True)  # first, or the rest could pass for a trial's doing
        shutil.rmtree(folder, ignore_errors=True)
        for live in filter(Path.exists, (root / name for name in names)):
            with suppress(OSError):
                self._source(root).mkdir(parents=True, exist_ok=True)
                self._source(live).symlink_to(live)

    def _must_wait(self, name: str, written: Written) -> bool:
        """SQLite finds a database's companions by its path, so two paths to one that is in use can ruin it.

        A journal that outlived its transaction would undo that, and each path would have a log of its own.
        """
        database, _, companion = name.rpartition("-")
        if companion in ("journal", "wal", "shm") and database in written:
            return True
        if name in self.ledger.delivered or not stat.S_ISREG(written[name].st_mode):
            return False
        with suppress(OSError), self._source(Path(name)).open("rb") as file:
            header = file.read(19)
            return header.startswith(b"SQLite format 3") and header[18:] == b"\x02"  # in WAL mode
        return False

    def _settle_link(self, live: Path, status: os.stat_result) -> os.stat_result:
        """To move an old file is to move its link, which must get the bytes before their name is reused."""
        source = self._source(live)
        try:
            old = source.readlink()
        except OSError:  # it is no longer a link
            return source.lstat()
        if str(old) not in self.ledger.links or not old.is_file() or self._is_as_placed(old):
            return status
        link_or_copy(old, moving := self._base.with_name("moving"))
        if _identity(source.lstat()) == _identity(status):
            moving.replace(source)
            self.ledger.links[str(old)] = False
        return source.lstat()

    def _deliver(self, live: Path, status: os.stat_result) -> None:
        is_folder = stat.S_ISDIR(status.st_mode)
        if os.path.lexists(live) and is_folder != stat.S_ISDIR(live.lstat().st_mode):
            self._withdraw(live)
        if is_folder:
            with suppress(OSError):  # its files then count as undelivered
                live.mkdir()
                self.may_replace(live, if_unedited=False)
            return
        if not os.path.lexists(live) or self._is_ours(live) or live.lstat().st_ino == status.st_ino:
            with suppress(PermissionError, NotADirectoryError, IsADirectoryError, FileExistsError):
                self._keep_old(live)
                self._put(self._source(live), live)
                self.may_replace(live, if_unedited=live.lstat().st_ino != status.st_ino)
                return
        if not (stat.S_ISREG(status.st_mode) and self._append(live)):
            self._put(self._source(live), self._aside(UNDELIVERED, live))

    def _append(self, live: Path) -> bool:
        """Where trials and somebody else have both only added lines to a file, it gets the lines of both."""
        name = str(live)
        was_copied = self.ledger.placed.get(name) and name not in self.ledger.links
        if not was_copied or not live.is_file():
            return False
        if name in self.ledger.delivered and name not in self.ledger.appended:
            return False  # it has had some of their lines, and there is no telling which are left
        ours, size = self._source(live).read_bytes(), self.ledger.placed[name][1]
        start = ours[:size]
        sent, digest = self.ledger.appended.get(name, (size, _digest(start)))
        if not (start.endswith(b"\n") and len(ours) > size and _digest(ours[:sent]) == digest):
            return False
        with suppress(PermissionError):
            theirs, lines = live.read_bytes(), ours[: ours.rfind(b"\n") + 1]
            if not theirs.startswith(start) or (sent == size and theirs.startswith(ours)):
                return False  # one of the two has written it anew
            if theirs.endswith(b"\n"):
                with live.open("ab") as log:
                    log.write(lines[sent:])
                sent = len(lines)
            self.ledger.appended[name] = sent, _digest(ours[:sent])
        return sent == len(ours)

    def _put(self, source: Path, target: Path) -> None:
        if source.is_symlink():
            leads_to = source.readlink()
            if str(leads_to) in self.ledger.links and leads_to.is_file():  # as `cp -r` copies a link
                link_or_copy(leads_to, target)
                return
            if leads_to.is_relative_to(self._base):
                leads_to = "/" / leads_to.relative_to(self._base)
            if leads_to != target:
                target.parent.mkdir(parents=True, exist_ok=True)
                target.unlink(missing_ok=True)
                target.symlink_to(leads_to)
        elif source.is_file():  # and not a socket or a pipe
            link_or_copy(source, target)

    def _withdraw(self, live: Path) -> None:
        """A temporary file, or a checkpoint that has had its turn."""
        is_old = self.ledger.delivered.pop(str(live), None) is None
        self._saved = False
        with suppress(OSError):
            if stat.S_ISDIR(live.lstat().st_mode):
                if self._is_ours(live) or self.ledger.placed.get(str(live)) == []:
                    live.rmdir()
            elif self._is_ours(live):
                self._keep_old(live, even_if_copied=is_old)
                live.unlink()

    def _keep_old(self, live: Path, even_if_copied: bool = False) -> None:
        """A trial may have moved its link out of the snapshot, and taken the file to be safe there."""
        if self.ledger.links.get(str(live), even_if_copied) and live.is_file() and not live.is_symlink():
            link_or_copy(live, self._aside(REPLACED, live))
        if str(live) in self.ledger.links:
            self.ledger.links[str(live)] = False

    def _is_ours(self, live: Path) -> bool:
        status = live.lstat()
        known = self.ledger.replaceable.get(str(live))
        return known in ([status.st_ino], [status.st_ino, status.st_mtime_ns])

    def _is_as_placed(self, live: Path) -> bool:
        with suppress(OSError):
            return self.ledger.placed[str(live)] == _identity(self._source(live).lstat())
        return False

    def _source(self, live: Path) -> Path:
        return self._base / live.relative_to("/")

    def _aside(self, folder: str, live: Path) -> Path:
        work = Path(self.ledger.work)
        return (work if work.parent.is_dir() else self._base.parents[1]) / folder / live.relative_to("/")

    def _save(self) -> None:
        write_atomically(self._base.with_name(LEDGER), json.dumps(vars(self.ledger)).encode())
        self._saved = True


def _walk(folder: Path | str, live: str) -> Iterator[tuple[os.DirEntry[str], str]]:
    """Each entry with its path in the working tree, and a folder before what it holds."""
    with suppress(OSError):
        for entry in list(os.scandir(folder)):
            if entry.name != "__pycache__":
                yield entry, (path := os.path.join(live, entry.name))
                if entry.is_dir(follow_symlinks=False):
                    yield from _walk(entry.path, path)


def _identity(status: os.stat_result) -> list[int]:
    return [status.st_ino, status.st_size, status.st_mtime_ns]


def _digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=8).hexdigest()
