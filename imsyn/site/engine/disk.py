"""Telling cheaply whether what a step saw on disk has changed."""

import os
import stat
import time
import zlib

from msgspec import Struct

from imsyn.core.files import is_visible

MISSING = 0
UNKNOWN = 1  # it equals nothing on disk, so it always counts as changed

# Before a path, for one of which only this matters: whether it is a symbolic link, and to where.
AS_LINK = "link:"

_COARSE_TICK_NS = 2 * 10**9  # the coarsest times that file systems keep
_FINE_TICK_NS = 2 * 10**7


class Sight(Struct, gc=False):
    signature: int
    is_settled: bool  # a file written a moment ago could change again without its times moving


def look_at(path: str) -> Sight:
    """A file is known by its number, size and times, and a folder by the names in it."""
    signature, changed = _examine(path)
    tick = _COARSE_TICK_NS if changed % 10**7 == 0 else _FINE_TICK_NS
    return Sight(signature, abs(time.time_ns() - changed) > tick)


def signature_of(path: str) -> int:
    return _examine(path)[0]


def listing(folder: str) -> list[os.DirEntry[str]]:
    """Without hidden names and editors' backups. A run's folder may be named like a backup."""
    with os.scandir(folder) as entries:
        return [each for each in entries if is_visible(each.name) or (each.name[0] != "." and each.is_dir())]


def _examine(path: str) -> tuple[int, int]:
    try:
        if path.startswith(AS_LINK):
            return _digest(os.readlink(path.removeprefix(AS_LINK))), 0
        status = os.stat(path)
        if not stat.S_ISDIR(status.st_mode):
            return hash(
                (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            ), status.st_ctime_ns
        names = [f"{entry.name}/{entry.is_dir():d}{entry.is_symlink():d}" for entry in listing(path)]
        return _digest("\0".join(sorted(names))), 0
    except (OSError, ValueError):
        return MISSING, 0


def _digest(text: str) -> int:
    return 2 + zlib.crc32(os.fsencode(text))
