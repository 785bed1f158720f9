"""Finds the table in a CSV, TSV or JSON Lines file."""

import csv
import io
import itertools
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from imsyn.core.files import read_text
from imsyn.core.problems import Failure, error, suggest

MAX_BYTES = 500_000_000
ROWS_ABOVE_HEADER = 50
_EXPORT_PREFIX = re.compile(r"^(metrics|params|tags|config|summary)[./]", re.IGNORECASE)


@dataclass
class Rows:
    header_line: int
    names: list[str]
    rows: list[tuple[int, list[Any]]]  # each with its line. Cells are text, unless they came from JSON


def short_name(name: str) -> str:
    """Without the prefix that MLflow and W&B put before it."""
    return _EXPORT_PREFIX.sub("", name.strip())


def find_column(names: list[str], wanted: str) -> int | None:
    """By its exact name, else whatever its prefix, case and spacing."""

    def loosely(name: str) -> str:
        return re.sub(r"[\s_-]+", "", short_name(name).casefold())

    exact = [index for index, name in enumerate(names) if name == wanted]
    return next(iter(exact or [i for i, name in enumerate(names) if loosely(name) == loosely(wanted)]), None)


def read_rows(file: Path, metric: str) -> Rows:
    if file.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise Failure(error("this is a spreadsheet's own format", "Save it as CSV (UTF-8).", file))
    text = read_text(file, MAX_BYTES)
    if file.suffix.lower() in (".jsonl", ".ndjson", ".json") or text.lstrip().startswith("{"):
        return _json_rows(text, file)
    try:
        return _delimited_rows(text, file, metric)
    except csv.Error as cause:
        raise Failure(error(f"this can't be read as a table: {cause}", "Check its quotes.", file)) from None


def _delimited_rows(text: str, file: Path, metric: str) -> Rows:
    """The header is the first row to name the metric among others, and that settles the separator too."""
    candidates, widest = [], [""]
    for delimiter in ",\t;|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != "\t")
        for cells in itertools.islice(reader, ROWS_ABOVE_HEADER):
            names = [" ".join(cell.split()) for cell in cells]
            widest = max(widest, names, key=lambda row: sum(map(bool, row)))
            if find_column(names, metric) is not None:
                candidates.append((sum(map(bool, names)), reader.line_num, delimiter, names))
    if not candidates:
        raise Failure(error(f"no column is called `{metric}`", suggest(metric, filter(None, widest)), file))
    _, header_line, delimiter, names = max(candidates, key=lambda candidate: candidate[0])

    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != "\t")
    rows = []
    for raw in reader:
        cells = [cell.strip() for cell in raw]
        if reader.line_num <= header_line or not any(cells) or cells == names or cells[0].startswith("# "):
            continue
        if any(cells[len(names) :]):
            hint = f"A value that holds `{delimiter}` needs quotes around it."
            raise Failure(error("this row has more cells than the header", hint, file, reader.line_num))
        rows.append((reader.line_num, cells[: len(names)] + [""] * (len(names) - len(cells))))
    return Rows(header_line, names, rows)


def _json_rows(text: str, file: Path) -> Rows:
    """One object a line, or one array of them."""
    objects: list[tuple[int, dict[str, Any]]] = []
    for number, piece in enumerate([text] if text.lstrip().startswith("[") else text.split("\n"), 1):
        try:
            value = json.loads(piece.strip() or "[]")
            objects += ((number, _flat(each)) for each in (value if isinstance(value, list) else [value]))
        except (ValueError, AttributeError, RecursionError):
            raise Failure(
                error("this is not a JSON object", "Give one object a line.", file, number)
            ) from None
    names = list(dict.fromkeys(name for _, each in objects for name in each))
    return Rows(1, names, [(number, [each.get(name, "") for name in names]) for number, each in objects])


def _flat(mapping: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in mapping.items():
        flat |= _flat(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat
