"""Reading users' files, and writing ours so that no reader sees half of one."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from imsyn.core.problems import Failure, error

MAX_TEXT_BYTES = 5_000_000


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    try:
        if path.stat().st_size > limit:
            raise Failure(error(f"the file is over the limit of {limit // 10**6:,} MB", "Split it.", path))
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as cause:
        line = cause.object.count(b"\n", 0, cause.start) + 1
        raise Failure(error("the file is not UTF-8 text", "Save it as UTF-8.", path, line)) from None
    except OSError as cause:
        raise Failure(error(f"can't read the file: {cause.strerror}", file=path)) from None


def user_path(folder: Path, written: str) -> Path:
    """A path as a user wrote it, relative to a folder. `~name` stays as it is if there is no such user."""
    return folder / os.path.expanduser(written)  # noqa: PTH111


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def link_or_copy(source: Path, target: Path) -> None:
    """Give a file a second name, replacing what had it. Where the disk can't do that, it is copied."""
    with suppress(FileNotFoundError):
        if os.path.samestat(source.stat(), target.lstat()):
            return
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{os.getpid()}.linking")
    try:
        try:
            partial.hardlink_to(source)
        except OSError:
            shutil.copy2(source, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def visible_files(folder: Path) -> list[Path]:
    """Every file below a folder, in order, apart from hidden ones and editors' backups."""
    found: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if is_visible(name))
        found += (Path(parent, name) for name in sorted(names) if is_visible(name))
    return found


def is_visible(name: str) -> bool:
    return not name.startswith((".", "#")) and not name.endswith(("~", ".swp", ".tmp"))
