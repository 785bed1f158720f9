"""Tells which rows of a table are one trial."""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Hashable

from imsyn.exp.importing.tables.columns import Columns, Row
from imsyn.exp.importing.tables.numbers import SPREADSHEET_ERROR, is_blank
from imsyn.exp.importing.vocabulary import is_seed, is_setting, short_name
from imsyn.record.trials import value_key

_SUMMARY = re.compile(r"(grand |sub)?totals?|sum|mean|average|avg", re.IGNORECASE)
ROWS_FOR_A_TREND = 6  # from which a column that only rises is no accident


def group_rows(columns: Columns) -> list[list[Row]]:
    """By what the user named, then by whatever else must differ between trials."""
    rows = columns.table.rows[: -1 if _ends_with_summary(columns) else None]
    named = [
        i for i in (columns.arm, columns.seed, *columns.sweep, columns.name, *columns.ids) if i is not None
    ]
    usual = [i for i in (*columns.parameters, *columns.unsure) if is_setting(columns.names[i])]
    settings = columns.sweep + usual
    groups = _split([row for row in rows if _is_identified(columns, row, settings)], columns, named)
    prefixed = [i for i in columns.parameters if short_name(columns.table.names[i]) != columns.table.names[i]]
    # A number may follow a schedule, and a `task` may describe an example.
    certain = prefixed + [i for i in usual if is_seed(columns.names[i])]
    if columns.example is None:
        certain += [i for i in usual if i in columns.parameters]
    trials = []
    for group in (part for whole in groups for part in _split_where_differing(whole, columns, certain)):
        trials += [group] if _is_one_trial(group, columns) else _split_where_differing(group, columns, usual)
    if columns.seed is None and columns.example is None and not columns.counters:
        return [[row] for group in trials for row in _as_repeats(group, columns, told=bool(named or usual))]
    return trials


def _split(rows: list[Row], columns: Columns, by: list[int]) -> list[list[Row]]:
    groups: dict[Hashable, list[Row]] = defaultdict(list)
    values: dict[Hashable, Hashable] = {}  # `1` and `1.0` are one, and reading every cell would be slow
    for row in rows:
        written = tuple(value_key(row[1][index]) for index in by)
        if written not in values:
            values[written] = tuple(value_key(columns.setting(row, index)) for index in by)
        groups[values[written]].append(row)
    return list(groups.values())


def _split_where_differing(rows: list[Row], columns: Columns, by: list[int]) -> list[list[Row]]:
    """A setting that is written on only one of a trial's rows doesn't differ."""
    return _split(rows, columns, [index for index in by if len(filled(rows, index)) > 1])


def filled(rows: list[Row], index: int) -> set[Hashable]:
    return {value_key(cells[index]) for _, cells in rows if cells[index] not in ("", None)}


def _is_one_trial(rows: list[Row], columns: Columns) -> bool:
    if len(rows) == 1:
        return True
    if columns.example is not None:
        return len(filled(rows, columns.example)) == len(rows)
    if not columns.counters:
        return False
    logged = [row for row in rows if not is_blank(row[1][columns.metric])]
    steps = [columns.number(row, columns.counters[0]) or 0 for row in logged]
    strides = [later - earlier for earlier, later in itertools.pairwise(steps)]
    if len(logged) < len(rows) or (len(strides) > 2 and min(strides) > 0) or set(strides) == {1}:
        return True
    # Otherwise each row may be a setting of its own, with the step that it ended on.
    return len(strides) > 1 and len(set(strides)) == 1 and strides[0] != 0


def _as_repeats(rows: list[Row], columns: Columns, told: bool) -> list[Row]:
    """`told` is whether any column says whose a row is."""
    if len(rows) > 1 and not told:
        hint = "Name what counts steps with --step, or add a column `run` that numbers the repeats."
        columns.complain(rows[1][0], "these rows could be steps or repeats", hint)
    for index in columns.unsure if len(rows) >= ROWS_FOR_A_TREND else []:
        values = [columns.number(row, index) or 0 for row in rows]
        if all(earlier < later for earlier, later in itertools.pairwise(values)):
            name = columns.names[index]
            hint = f"Give --step {name} if it counts steps, --sweep if it was set, or else --report."
            columns.complain(rows[1][0], f"`{name}` only rises, so these rows may not be repeats", hint)
    return rows


def _is_identified(columns: Columns, row: Row, settings: list[int]) -> bool:
    (line, cells), names = row, columns.names
    hint = "Correct it, or delete the row if it is a total or a note."
    for index in (columns.arm, columns.seed, columns.example):
        if index is not None and cells[index] in ("", None):
            columns.complain(line, f"this row has no `{names[index]}`", hint)
            return False
    if columns.seed is not None and (
        (seed := columns.number(row, columns.seed)) is None or seed != int(seed)
    ):
        columns.complain(line, "the seed is not a whole number", hint)
        return False
    for index in settings:
        if SPREADSHEET_ERROR.fullmatch(str(cells[index])):
            columns.complain(line, f"`{names[index]}` is the spreadsheet error {cells[index]}", hint)
    return True


def _ends_with_summary(columns: Columns) -> bool:
    """Whether the last row only adds up the others. One that could be an arm's own is never dropped."""
    if len(rows := columns.table.rows) < 3:
        return False
    *others, (last_line, last_cells) = rows
    labels = {str(cell) for cell in last_cells if _SUMMARY.fullmatch(str(cell))}
    if not labels or any(not labels.isdisjoint(map(str, cells)) for _, cells in others):
        return False
    *values, last = (columns.number(row, columns.metric) for row in rows)
    numbers = [value for value in values if value is not None]
    if last is None or not numbers:
        return False
    # As far as rounding to the decimals shown could have moved it.
    slack = 0.51 * 10 ** -len(str(float(last)).partition(".")[2])
    if not any(math.isclose(last, sum(numbers) / count, abs_tol=slack) for count in (1, len(numbers))):
        return False
    lacks_seed = columns.seed is not None and last_cells[columns.seed] in ("", None)
    if not (lacks_seed or "total" in min(labels).lower()):
        hint = "Delete it if it is a summary, or move it up if it is a trial."
        columns.complain(
            last_line, f"this `{min(labels)}` row could be a trial or a summary of the rest", hint
        )
    return True
