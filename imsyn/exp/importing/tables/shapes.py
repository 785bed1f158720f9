"""Turns the shapes that trackers export into a table with a column for each metric."""

import ast
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from imsyn.core.problems import Failure, error
from imsyn.exp.importing.vocabulary import find_name
from imsyn.exp.tasks.reading import flattened

_KEY_COLUMNS = ("key", "metric", "metric_name", "tag", "variable", "name")
_MOMENT = re.compile(r"timestamp|wall.?time|Unnamed: \d+", re.IGNORECASE)


class _Absent(str):
    pass


ABSENT = _Absent()  # a cell that the row never had. An empty one may also be a NaN, as pandas writes it


@dataclass
class Rows:
    header_line: int
    names: list[str]
    rows: list[tuple[int, list[Any]]]  # each with its line. Cells are text, unless they came from JSON
    counter: str | None = None  # where the shape says what counts steps


def from_objects(objects: list[tuple[int, dict[str, Any]]]) -> Rows:
    flat = [(line, dict(flattened(each))) for line, each in objects]
    names = list(dict.fromkeys(name for _, each in flat for name in each))
    return Rows(1, names, [(line, [each.get(name, ABSENT) for name in names]) for line, each in flat])


def is_other_shape(names: list[str]) -> bool:
    return bool(_long_columns(names) or _is_chart(names) or _is_packed(names))


def reshaped(table: Rows, file: Path) -> Rows:
    if columns := _long_columns(table.names):
        return _from_long(table, file, *columns)
    if _is_chart(table.names):
        return _from_chart(table, file)
    return _from_packed(table, file) if _is_packed(table.names) else table


def _long_columns(names: list[str]) -> tuple[str, str] | None:
    """`run,key,value,step`, as MLflow exports histories."""
    key = next(filter(None, (find_name(names, name) for name in _KEY_COLUMNS)), None)
    return (key, value) if key and (value := find_name(names, "value")) else None


def _from_long(table: Rows, file: Path, key_column: str, value_column: str) -> Rows:
    objects: list[tuple[int, dict[str, Any]]] = []
    filling: dict[str, dict[str, Any]] = {}
    spellings: dict[str, str] = {}
    for line, cells in table.rows:
        row = {
            name: cell for name, cell in zip(table.names, cells, strict=True) if not _MOMENT.fullmatch(name)
        }
        key, value = str(row.pop(key_column, "")), row.pop(value_column, "")
        if not key:
            hint = "Correct it, or delete the row if it is a total or a note."
            raise Failure(error(f"this row has no `{key_column}`", hint, file, line))
        key = spellings.setdefault(key.casefold(), key)
        if (whose := repr(row)) not in filling or key in filling[whose]:
            objects.append((line, row))
            filling[whose] = row
        filling[whose][key] = "nan" if value in ("", None) else value
    return from_objects(objects)


def _is_chart(names: list[str]) -> bool:
    """`Step,RUN - loss,RUN - loss__MIN,…`, as W&B exports a panel."""
    return any(" - " in name and f"{name}__MIN" in names for name in names)


def _from_chart(table: Rows, file: Path) -> Rows:
    objects: dict[tuple[str, int], dict[str, Any]] = {}
    x = next((index for index, name in enumerate(table.names) if " - " not in name), 0)
    counter = table.names[x]
    for index, name in enumerate(table.names):
        run, _, metric = name.rpartition(" - ")
        if not run or metric.endswith(("__MIN", "__MAX")) or metric == "_step":
            continue
        least = table.names.index(f"{name}__MIN") if f"{name}__MIN" in table.names else index
        for line, cells in table.rows:
            if ": " in run and cells[least] != cells[index]:
                hint = "Turn off the panel's grouping, and export it again."
                raise Failure(error(f"`{run}` is the average of several runs", hint, file, line))
            if cells[index] != "":
                objects.setdefault((run, line), {"Name": run, counter: cells[x]})[metric] = cells[index]
    rows = from_objects([(line, row) for (_, line), row in objects.items()])
    rows.counter = counter
    return rows


def _is_packed(names: list[str]) -> bool:
    """`summary,config,name` with Python dicts in the first two, as W&B's guide to its API saves runs."""
    return "summary" in names and "config" in names


def _from_packed(table: Rows, file: Path) -> Rows:
    objects = []
    for line, cells in table.rows:
        row = dict(zip(table.names, cells, strict=True))
        for name in ("config", "summary"):
            try:
                row[name] = ast.literal_eval(re.sub(r"(?<=[ \[])-?(nan|inf)(?=[,}\]])", "None", row[name]))
            except (ValueError, SyntaxError, TypeError, RecursionError):
                raise Failure(error(f"`{name}` is not a dict", "Export it again.", file, line)) from None
        objects.append((line, row))
    return from_objects(objects)
