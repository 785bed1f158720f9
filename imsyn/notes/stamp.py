"""Writes a review's stamp into a notes file."""

import re
from pathlib import Path

from imsyn.core.files import write_atomically
from imsyn.notes.syntax.blocks import TRAILING_ATTRIBUTES

_OLD_STAMP = re.compile(r"\s*\breviewed\s*=\s*[^\s,]*", re.IGNORECASE)


def write_stamp(file: Path, line: int, digest: str) -> None:
    """Only the block's opening fence changes. Bytes are kept, so line endings are too."""
    lines = file.read_bytes().splitlines(keepends=True)
    lines[line - 1] = TRAILING_ATTRIBUTES.sub(
        lambda braces: f"{{{_OLD_STAMP.sub('', braces[1]).strip()} reviewed={digest}}}",
        lines[line - 1].decode(),
    ).encode()
    mode = file.stat().st_mode
    write_atomically(file.resolve(), b"".join(lines))
    file.chmod(mode)
