"""Writes a review's stamp into a notes file."""

import re
from pathlib import Path

from imsyn.core.files import write_atomically
from imsyn.notes.syntax.blocks import TRAILING_ATTRIBUTES

_OLD_STAMP = re.compile(r"\s*\breviewe[dr]\s*=\s*[^\s,]*", re.IGNORECASE)
_OLD_PAGE_STAMP = re.compile(r"reviewe[dr]\s*:")
# With any comment that ends the line.
_FENCE_END = re.compile(r"(\s+:+)?\s*(\Z|<!--(?!.*-->\s*[^\s:])|%%.*%%\s*\Z)")


def write_stamp(file: Path, line: int, digest: str, reviewer: str = "") -> None:
    """Only the block's opening fence changes."""
    lines = _lines(file)
    stamp = f"reviewed={digest}" + f" reviewer={reviewer}" * bool(reviewer)
    fence, had_braces = TRAILING_ATTRIBUTES.subn(
        lambda braces: f"{{{_OLD_STAMP.sub('', braces[1]).strip()} {stamp}}}", lines[line - 1], count=1
    )
    lines[line - 1] = fence if had_braces else _FENCE_END.sub(rf" {{{stamp}}}\g<0>", fence, count=1)
    _save(file, lines)


def write_page_stamp(file: Path, digest: str, reviewer: str = "") -> None:
    """In the front matter, which is begun if there is none."""
    lines = _lines(file)
    mark, lines[0] = ("\ufeff", lines[0][1:]) if lines[0].startswith("\ufeff") else ("", lines[0])
    ending = "\r\n" if lines[0].endswith("\r\n") else "\n"
    stamp = f'reviewed: "{digest}"{ending}' + f'reviewer: "{reviewer}"{ending}' * bool(reviewer)
    start = next(index for index, line in enumerate(lines) if line.strip())
    if lines[start].strip() == "---":
        end = next(index for index in range(start + 1, len(lines)) if lines[index].rstrip() in ("---", "..."))
        lines[start:end] = [*(line for line in lines[start:end] if not _OLD_PAGE_STAMP.match(line)), stamp]
    else:
        lines[:0] = [f"---{ending}", stamp, f"---{ending}"]
    _save(file, [mark, *lines])


def _lines(file: Path) -> list[str]:
    """Through bytes, so that line endings are kept."""
    return [line.decode() for line in file.read_bytes().splitlines(keepends=True)]


def _save(file: Path, lines: list[str]) -> None:
    mode = file.stat().st_mode
    write_atomically(file.resolve(), "".join(lines).encode())
    file.chmod(mode)
