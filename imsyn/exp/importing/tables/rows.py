"""Finds the table in a CSV, TSV or JSON file."""

import csv
import io
import itertools
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from imsyn.core.files import read_text
from imsyn.core.problems import Failure, error, suggest
from imsyn.exp.importing.found import LacksMetric, Options
from imsyn.exp.importing.tables.shapes import ABSENT, Rows, from_objects, is_other_shape, reshaped
from imsyn.exp.importing.vocabulary import find_name

MAX_BYTES = 500_000_000
ROWS_ABOVE_HEADER = 50
SPREADSHEETS = (".xlsx", ".xls", ".ods", ".numbers")


def read_rows(file: Path, metric: str, required: bool = True) -> Rows:
    """With a column for each metric, in any shape of file. Unless required, `metric` gets an empty one."""
    if file.suffix.lower() in SPREADSHEETS:
        raise LacksMetric(error("this is a spreadsheet's own format", "Save it as CSV (UTF-8).", file))
    text = read_text(file, MAX_BYTES)
    try:
        if file.suffix.lower() in (".jsonl", ".ndjson", ".json") or text.lstrip().startswith(("{", "[{")):
            table = from_objects(_objects(text, file))
        else:
            table = _delimited_rows(text, file, metric, required)
    except csv.Error as cause:
        raise Failure(error(f"this can't be read as a table: {cause}", "Check its quotes.", file)) from None
    if find_name(table.names, metric) is None:
        table = reshaped(table, file)
    if find_name(table.names, metric) is not None:
        return table
    if required:
        raise LacksMetric(error(f"no column is called `{metric}`", suggest(metric, table.names), file))
    return Rows(
        table.header_line, [*table.names, metric], [(line, [*cells, ABSENT]) for line, cells in table.rows]
    )


def read_objects(file: Path) -> list[tuple[int, dict[str, Any]]]:
    return _objects(read_text(file, MAX_BYTES), file)


def starts_as_table(file: Path, options: Options) -> bool:
    """For a file whose ending doesn't say. Lines of JSON are a log, unless they say whose they are."""
    if options.extract:
        return False
    with file.open(encoding="utf-8-sig", errors="replace") as opened:
        start = opened.read(20_000)
    with suppress(ValueError, csv.Error, RecursionError):
        if start.lstrip().startswith(("{", "[{")):
            first, _ = json.JSONDecoder().raw_decode(start.lstrip().lstrip("["))
            return any(find_name(first, name) for name in ("arm", "seed", *options.settings))
        headers = (names for _, _, names in _top_rows(start) if find_name(names, options.metric))
        return any(len(names) > 1 and not any(name[:1].isdigit() for name in names) for names in headers)
    return False


def _top_rows(text: str) -> Iterator[tuple[int, str, list[str]]]:
    for delimiter in ",\t;|":
        reader = _reader(text, delimiter)
        for cells in itertools.islice(reader, ROWS_ABOVE_HEADER):
            yield reader.line_num, delimiter, [" ".join(cell.split()) for cell in cells]


def _reader(text: str, delimiter: str) -> Any:
    csv.field_size_limit(10_000_000)  # a cell may hold a whole config, or a model's answer
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != "\t")


def _delimited_rows(text: str, file: Path, metric: str, required: bool) -> Rows:
    """The header is the first of the widest rows that name the metric, and that settles the separator too."""
    top = list(_top_rows(text))
    headers = [row for row in top if is_other_shape(row[2])] or [
        row for row in top if find_name(row[2], metric)
    ]
    header_line, delimiter, names = max(
        headers or top or [(0, ",", [])], key=lambda row: sum(map(bool, row[2]))
    )
    reader, rows = _reader(text, delimiter), []
    for raw in reader if headers or not required else []:
        cells = [cell.strip() for cell in raw]
        if reader.line_num <= header_line or not any(cells) or cells == names or cells[0].startswith("# "):
            continue
        if any(cells[len(names) :]):
            hint = f"A value that holds `{delimiter}` needs quotes around it."
            raise Failure(error("this row has more cells than the header", hint, file, reader.line_num))
        rows.append((reader.line_num, cells[: len(names)] + [""] * (len(names) - len(cells))))
    return Rows(header_line, [name or f"Unnamed: {index}" for index, name in enumerate(names)], rows)


def _objects(text: str, file: Path) -> list[tuple[int, dict[str, Any]]]:
    """Objects, or arrays of them, one after another. Each comes with the line that it begins on."""
    objects: list[tuple[int, dict[str, Any]]] = []
    decoder, line, position = json.JSONDecoder(), 1, 0
    while True:
        while text[position : position + 1].isspace():
            line, position = line + (text[position] == "\n"), position + 1
        if position == len(text):
            return objects
        try:
            value, end = decoder.raw_decode(text, position)
        except (ValueError, RecursionError):
            raise Failure(error("this is not a JSON object", "Give one object a line.", file, line)) from None
        for each in value if isinstance(value, list) else [value]:
            if not isinstance(each, dict):
                raise LacksMetric(error("this is not a JSON object", "Give one object a line.", file, line))
            objects.append((line, each))
        line, position = line + text.count("\n", position, end), end
