"""Numbers as spreadsheets write them: `1,234.5`, `1.234,5`, `1 234,5`, `88%`, `(0.3)`."""

import math
import re
from collections.abc import Iterable
from typing import Any

from imsyn.exp.tasks.trial import as_number

_BLANK = re.compile(r"[-–—]?|n/?a|null|none", re.IGNORECASE)
_NOT_FINITE = re.compile(r"-?(nan|inf|infinity)", re.IGNORECASE)
SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]?")
_PLAIN = re.compile(r"-?\d{1,18}(\.\d+)?", re.ASCII)
_TYPED_OTHERWISE = str.maketrans("−－．０１２３４５６７８９", "--.0123456789")  # as East Asian keyboards do
_GROUPING_SPACE = re.compile(r"(?<=\d)[ \u00a0\u202f'’](?=\d{3}(?!\d))")
_WRITTEN = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:\{group}\d{{3}})+)(?:\{mark}\d*)?|\{mark}\d+)(?:[eE][-+]?\d+)?",
        re.ASCII,
    )
    for mark, group in (".,", ",.")
}


class Ambiguous(ValueError):
    pass


def decimal_mark(cells: Iterable[Any]) -> str | None:
    """The one that the table's numbers prove, if they prove exactly one."""
    proven = set()
    for cell in cells:
        if isinstance(cell, str) and ("," in cell or ("." in cell and "." not in proven)):
            marks = [mark for mark, written in _WRITTEN.items() if written.fullmatch(_bare(cell))]
            proven.update(marks if len(marks) == 1 else [])
    return proven.pop() if len(proven) == 1 else None


def is_blank(cell: Any) -> bool:
    return bool(_BLANK.fullmatch(cell)) if isinstance(cell, str) else cell is None


def is_missing(cell: Any) -> bool:
    """Blank, or what stands for a calculation that went wrong."""
    went_wrong = isinstance(cell, str) and (_NOT_FINITE.fullmatch(cell) or SPREADSHEET_ERROR.fullmatch(cell))
    return bool(went_wrong) or is_blank(cell)


def read_number(cell: Any, mark: str | None) -> int | float | None:
    """None where there is no value. A percentage keeps the number as shown."""
    if isinstance(cell, str) and mark != "," and (plain := _PLAIN.fullmatch(cell)):  # most are, so be quick
        return float(cell) if plain[1] else int(cell)
    if is_missing(cell):
        return None
    if not isinstance(cell, str):
        if isinstance(cell, list):
            raise ValueError(cell)
        return as_number(cell)
    text = _bare(cell)
    marks = [each for each, written in _WRITTEN.items() if written.fullmatch(text)]
    if not marks:
        raise ValueError(cell)
    if len(marks) == 2 and mark is None and "," in text:
        raise Ambiguous(cell)
    mark = mark if mark in marks else marks[0]
    digits = text.replace("," if mark == "." else ".", "").replace(",", ".")
    if digits.lstrip("+-").isdigit() and len(digits) < 19:
        return int(digits)
    return value if math.isfinite(value := float(digits)) else None


def _bare(cell: str) -> str:
    text = _GROUPING_SPACE.sub(
        "", cell.translate(_TYPED_OTHERWISE).removeprefix("'").rstrip("% \u00a0\u202f")
    )
    return f"-{text[1:-1]}" if text.startswith("(") and text.endswith(")") else text
