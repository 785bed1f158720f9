"""Telling whether files have changed: by their bytes between launches, and by their stamps between trials."""

import hashlib
import itertools
import os
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path

from imsyn.core.files import is_visible

MAX_FILES = 10_000  # of a folder
WHOLE_BYTES = 2**24  # a larger file is sampled
SAMPLES, SAMPLE_BYTES = 16, 2**16
MISSING = "missing"


def digest_of(path: Path, whole_bytes: int = WHOLE_BYTES) -> str:
    """Of a file or a folder. Once `whole_bytes` have been read, a file counts by its size and samples."""
    if not path.exists():
        return MISSING
    digest = hashlib.blake2b(digest_size=8)
    for file in files_under(path):
        with suppress(OSError), file.open("rb") as content:
            size = file.stat().st_size
            digest.update(repr((str(file.relative_to(path)), size)).encode())
            if size <= max(whole_bytes, SAMPLES * SAMPLE_BYTES):
                digest.update(hashlib.file_digest(content, "sha256").digest())
            else:
                for index in range(SAMPLES):
                    content.seek((size - SAMPLE_BYTES) * index // (SAMPLES - 1))
                    digest.update(content.read(SAMPLE_BYTES))
            whole_bytes -= size
    return digest.hexdigest()


def files_under(path: Path) -> list[Path]:
    return list(itertools.islice(_walk(path), MAX_FILES)) if path.is_dir() else [path] * path.is_file()


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if is_visible(name) and name != "__pycache__")
        paths = (Path(parent, name) for name in sorted(names) if is_visible(name))
        yield from (path for path in paths if path.is_file())


class Watch:
    """Files as they were when it began. One that is changed and changed back still counts as changed."""

    def __init__(self, files: dict[Path, str]) -> None:
        """Each file comes with the name to report it by."""
        self._files = [(str(path), name, _stamp(str(path))) for path, name in files.items()]

    def only(self, names: Container[str]) -> "Watch":
        part = Watch({})
        part._files = [file for file in self._files if file[1] in names]
        return part

    def changed(self) -> set[str]:
        """A file outside the repository goes by its own name, since its path is private."""
        names = (name for path, name, stamp in self._files if _stamp(path) != stamp)
        return {os.path.basename(name) if os.path.isabs(name) else name for name in names}


def _stamp(path: str) -> tuple[int, ...] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
