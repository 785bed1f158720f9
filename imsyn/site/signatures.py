"""Telling cheaply whether the files behind a page have changed."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

import msgspec

from imsyn.core.files import is_visible
from imsyn.site.render.attachments import PUBLIC_FILES, PUBLIC_FOLDERS
from imsyn.site.render.theme import DEFAULT_THEME
from imsyn.site.sources import THEME_FOLDERS, Source

Signature = list[tuple[str, int, int, int]]  # each file's path, size and times of change

_READ_BY_A_RUN = {"manifest.json", "notes.md", "registered.md", *PUBLIC_FILES, *PUBLIC_FOLDERS}
SETTINGS = ("site.yaml", "references.bib", "CNAME", *THEME_FOLDERS)
CLOCK_TICK_NS = 2 * 10**9  # the coarsest that file systems keep


def source_signature(root: Path, source: Source) -> Signature:
    path = f"{root}/{source.path}"
    if source.kind != "run":
        return signature_of([path])
    names = os.listdir(path) if os.path.isdir(path) else []
    return signature_of(f"{path}/{name}" for name in sorted(names) if name in _READ_BY_A_RUN)


def settings_signature(root: Path) -> Signature:
    """Of all that every page depends on: the notebook's settings, the theme, and this program."""
    package, libraries = Path(__file__).parents[1], Path(msgspec.__file__).parents[1]
    code = (
        str(file)
        for part in ("core", "record", "notes", "stats", "charts", "site")
        for file in sorted((package / part).rglob("*.py"))
    )
    theme = (f"{DEFAULT_THEME}/{name}" for name in THEME_FOLDERS)
    own = (f"{root}/site_src/{name}" for name in SETTINGS)
    # Installing or upgrading any library touches the folder that holds them.
    return [*signature_of([*code, *theme, *own]), (str(root), 0, libraries.stat().st_mtime_ns, 0)]


def signature_of(paths: Iterable[str], into_folders: bool = True) -> Signature:
    signature: Signature = []
    for path in paths:
        try:
            status = os.stat(path)
        except (OSError, ValueError):
            continue
        if not stat.S_ISDIR(status.st_mode):
            signature.append((path, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
        elif into_folders:
            entries = sorted(os.scandir(path), key=lambda entry: entry.name)
            signature += signature_of(
                e.path for e in entries if is_visible(e.name) and not (e.is_symlink() and e.is_dir())
            )
    return signature


def is_settled(signature: Signature, read_at: int) -> bool:
    """A file written just before it was read could change again without its times moving."""
    return all(
        changed < read_at - (CLOCK_TICK_NS if changed % 10**7 == 0 else 2 * 10**7)
        for *_, changed in signature
    )
