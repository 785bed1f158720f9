"""Makes a curve of one trial's rows."""

import itertools
from collections import defaultdict
from typing import NamedTuple

from imsyn.exp.importing.curve import Curve
from imsyn.exp.importing.tables.columns import Columns, Row
from imsyn.exp.importing.tables.numbers import is_blank
from imsyn.exp.importing.tables.shapes import ABSENT
from imsyn.record.trials import Metrics


class Logged(NamedTuple):
    row: Row
    step: float | None
    values: Metrics


def choose_counter(columns: Columns, trials: list[list[Row]]) -> int | None:
    """The likeliest column, unless it starts again with each epoch."""
    for index, coarser in itertools.pairwise(columns.counters):
        pairs = (
            pair for rows in trials for pair in itertools.pairwise(_counts(columns, rows, index, coarser))
        )
        if not any(later[0] < earlier[0] and later[1] > earlier[1] for earlier, later in pairs):
            return index
    return columns.counters[-1] if columns.counters else None


def _counts(columns: Columns, rows: list[Row], first: int, second: int) -> list[tuple[float, float]]:
    both = ((columns.number(row, first), columns.number(row, second)) for row in rows)
    return [(one, other) for one, other in both if one is not None and other is not None]


def read_steps(columns: Columns, rows: list[Row], counter: int | None) -> list[Logged]:
    metrics = [index for index in columns.metrics if index != counter]
    return [
        Logged(
            row,
            None if counter is None else columns.number(row, counter),
            {columns.names[i]: columns.number(row, i) for i in metrics if not is_blank(row[1][i])},
        )
        for row in rows
    ]


def in_order(columns: Columns, logged: list[Logged]) -> list[Logged]:
    """By step. Two values for one step are two trials, unless a job went back to a checkpoint."""
    given: dict[tuple[object, ...], tuple[Row, float | None]] = {}
    firsts: dict[str, float] = {}
    before = logged[0].step
    for row, step, values in logged:
        moment = tuple(str(row[1][index]) for index in columns.counters)
        for name, value in values.items():
            earlier, was = given.setdefault((name, step, *moment), (row, value))
            first = firsts.setdefault(name, step or 0)
            if earlier is not row and (step is None or was != value):
                if step is not None and before is not None and first < step < before:
                    return logged
                complain_of_twins(columns, earlier, row)
                return []
        before = step
    return sorted(logged, key=lambda each: each.step or 0)


def complain_of_twins(columns: Columns, first: Row, second: Row) -> None:
    others = (*columns.parameters, *columns.unsure, *columns.left_out)
    differing = [columns.names[index] for index in others if first[1][index] != second[1][index]]
    hint = "Say what tells them apart, with --arm, --seed, --sweep, --step or --example."
    hint += f" They differ in: {', '.join(differing[:8])}." * bool(differing)
    columns.complain(second[0], f"this row has the same arm, point and seed as line {first[0]}", hint)


def curve_of(logged: list[Logged]) -> Curve:
    curve = Curve()
    for _, step, values in logged:
        if step is not None:
            curve.add(step, values)
    return curve


def mark_divergence(columns: Columns, trials: list[tuple[list[Logged], Curve]]) -> None:
    """pandas writes NaN as an empty cell. So a metric diverged if its cell is empty where it was next due.

    It is due by its own rhythm, or if it has none, where another trial logged it next. The run's metric is
    never meant to be in the first row alone.
    """
    indices = {columns.names[index]: index for index in columns.metrics}
    next_in_others: dict[tuple[str, float], set[float]] = defaultdict(set)
    for _, curve in trials if len(trials) > 1 else []:
        for name, (steps, _) in curve.series.items():
            for step, following in itertools.pairwise(steps):
                next_in_others[name, step].add(following)
    for logged, curve in trials:
        # A row that brings a new metric, such as a closing test, is of another kind.
        beginnings = {steps[0] for steps, _ in curve.series.values()}
        end = logged[-1].step if logged else None  # rows past it were an abandoned attempt's
        rows = {step: row for row, step, _ in logged if step not in beginnings and (step or 0) <= (end or 0)}
        for name, (steps, _) in curve.series.items():
            strides = {
                later - earlier for earlier, later in itertools.pairwise(steps[1:] if steps[3:] else steps)
            }
            due = {steps[-1] + min(strides)} if len(strides) == 1 else next_in_others[name, steps[-1]]
            if indices[name] == columns.metric and steps == [logged[0].step]:
                due = {step for step in rows if step is not None}
            if empty := [step for step in due if step in rows and rows[step][1][indices[name]] is not ABSENT]:
                curve.add(min(empty), {name: None})
