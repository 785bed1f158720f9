"""Reads a table with a row for each trial, for each step of one, or for each example it was scored on."""

import unicodedata
from dataclasses import replace
from pathlib import Path
from typing import Any

from imsyn.core.problems import raise_if_errors
from imsyn.exp.importing.found import FoundTrial, Reading
from imsyn.exp.importing.public import without_home
from imsyn.exp.importing.tables.columns import Columns, Row
from imsyn.exp.importing.tables.grouping import filled, group_rows
from imsyn.exp.importing.tables.numbers import is_blank, is_missing
from imsyn.exp.importing.tables.rows import read_rows
from imsyn.exp.importing.tables.shapes import ABSENT
from imsyn.exp.importing.tables.steps import (
    choose_counter,
    complain_of_twins,
    curve_of,
    in_order,
    mark_divergence,
    read_steps,
)
from imsyn.exp.importing.trackers import recorded_code, state_error
from imsyn.exp.importing.vocabulary import is_setting, split_named
from imsyn.record.labels import value_text

PROBLEMS_SHOWN = 20


def read_table(file: Path, reading: Reading) -> list[FoundTrial]:
    columns = _read_columns(file, reading)
    groups = group_rows(columns)
    trials = [_describe(columns, rows) for rows in groups]
    if columns.example is not None:
        for trial, rows in zip(trials, groups, strict=True):
            reading.keep_examples(trial, _examples(columns, rows, columns.example))
    else:
        _add_results(columns, groups, trials, reading)
    for trial in trials:
        trial.is_row = len(trials) > 1 or bool(trial.arm or trial.name) or trial.seed is not None
    _check_spelling(columns, trials)
    raise_if_errors(columns.problems[:PROBLEMS_SHOWN])
    empty = set(filter(_is_empty_run, trials)) if columns.status is not None else set()
    reading.leave_out("with no parameters or results", *(trial.where for trial in trials if trial in empty))
    return [trial for trial in trials if trial not in empty]


def _is_empty_run(trial: FoundTrial) -> bool:
    """As the parent of a tracker's nested runs is."""
    described = trial.arm or trial.params or trial.unsure or trial.seed is not None
    return not (described or trial.error or trial.curve) and set(trial.metrics.values()) <= {None}


def read_history(file: Path, reading: Reading) -> FoundTrial:
    """One trial's steps, as a logger wrote them: in order, and with NaN spelt out."""
    trial = FoundTrial(file, folder=file.parent)
    if file.stat().st_size:
        options = replace(reading.options, arm=None, seed=None, sweep=(), across=())
        columns = _read_columns(file, replace(reading, options=options), required=False)
        counter = choose_counter(columns, [rows := columns.table.rows])
        curve = curve_of(read_steps(columns, rows, counter))
        raise_if_errors(columns.problems[:PROBLEMS_SHOWN])
        reading.keep_curve(trial, curve, "" if counter is None else columns.names[counter])
    return trial


def _read_columns(file: Path, reading: Reading, required: bool = True) -> Columns:
    """A logger's table need not have the metric, since its trial may have died before that was logged."""
    options = reading.options
    columns = Columns(read_rows(file, options.metric, required), file, options)
    filled_in = (index for index in columns.left_out if filled(columns.table.rows, index))
    reading.leave_out_names(columns.names[index] for index in filled_in)
    return columns


def _describe(columns: Columns, rows: list[Row]) -> FoundTrial:
    """All but its results."""
    (line, cells), names = rows[0], columns.names
    trial = FoundTrial(columns.file, line)

    def shared(indices: list[int]) -> dict[str, Any]:
        constant = (index for index in indices if len(filled(rows, index)) == 1)
        given = {index: next(row for row in rows if row[1][index] not in ("", None)) for index in constant}
        return {names[index]: columns.setting(row, index) for index, row in given.items()}

    def text(index: int | None) -> str:
        return "" if index is None or is_missing(cell := rows[-1][1][index]) else value_text(cell)

    trial.arm = "" if columns.arm is None else value_text(cells[columns.arm])
    trial.seed = None if columns.seed is None else int(columns.number(rows[0], columns.seed) or 0)
    trial.name, trial.id = text(columns.name), " ".join(map(text, columns.ids))
    trial.group = text(columns.group)
    trial.params = shared([*columns.sweep, *columns.parameters])
    trial.params |= {names[index]: value_text(cells[index]) for index in columns.named}
    trial.unsure = shared([i for i in columns.unsure if columns.example is None or is_setting(names[i])])
    trial.error, trial.code = state_error(text(columns.status)), recorded_code(text(columns.commit))
    return trial


def _add_results(
    columns: Columns, groups: list[list[Row]], trials: list[FoundTrial], reading: Reading
) -> None:
    counter, metric = choose_counter(columns, groups), columns.names[columns.metric]
    logs = [in_order(columns, read_steps(columns, rows, counter)) for rows in groups]
    for rows in groups:
        _check_splits(columns, rows)
    curves = [curve_of(logged) for logged in logs]
    mark_divergence(columns, list(zip(logs, curves, strict=True)))
    for trial, logged, curve in zip(trials, logs, curves, strict=True):
        for row, step, values in logged:
            if counter is not None and step is None and metric in values and metric in curve.series:
                columns.complain(row[0], f"this row has no `{columns.names[counter]}`", "Fill it in.")
            trial.metrics |= values if step is None else {}
        if counter is not None and len({each.step for each in logged}) > 1:
            reading.keep_curve(trial, curve, columns.names[counter])
        has_cell = any(each.row[1][columns.metric] is not ABSENT for each in logged)
        trial.metrics = dict.fromkeys([metric] * has_cell) | curve.last_values() | trial.metrics


def _check_splits(columns: Columns, rows: list[Row]) -> None:
    """Rows for training and for validation are not one curve, even if they never share a step."""
    scored = [row for row in rows if not is_blank(row[1][columns.metric])]
    for index in columns.parameters:
        if len(splits := set(filter(None, (split_named(cells[index]) for _, cells in scored)))) > 1:
            message = f"`{columns.names[columns.metric]}` is in rows about {' and '.join(sorted(splits))}"
            hint = f"Keep them apart with --arm {columns.names[index]}, or delete those that don't count."
            columns.complain(scored[0][0], message, hint)


def _examples(columns: Columns, rows: list[Row], example: int) -> list[dict[str, Any]]:
    """The arm's own settings are not repeated in each."""
    names = columns.names
    first_rows: dict[str, Row] = {}
    varying = {
        i
        for i in (*columns.parameters, *columns.unsure)
        if not is_setting(names[i]) or len(filled(rows, i)) > 1
    }
    scores = [i for i in columns.metrics if i in varying or i not in columns.unsure]
    examples = []
    for row in rows:
        cells = row[1]
        if (first := first_rows.setdefault(str(cells[example]), row)) is not row:
            complain_of_twins(columns, first, row)
            continue
        values = {
            names[i]: without_home(cells[i])
            for i in columns.parameters
            if i in varying and cells[i] not in ("", None)
        }
        values |= {
            names[i]: columns.number(row, i) for i in scores if i == columns.metric or not is_blank(cells[i])
        }
        examples.append(values | {"id": without_home(columns.setting(row, example))})
    return examples


def _check_spelling(columns: Columns, trials: list[FoundTrial]) -> None:
    firsts: dict[str, FoundTrial] = {}
    for trial in trials:
        first = firsts.setdefault(unicodedata.normalize("NFKC", trial.arm).casefold().rstrip(". "), trial)
        if first.arm != trial.arm:
            message = f"is `{trial.arm}` the same arm as `{first.arm}` on line {first.line}?"
            columns.complain(trial.line, message, "Spell them alike, or rename one.")
