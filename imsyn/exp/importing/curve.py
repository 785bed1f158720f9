"""A trial's curve, put together from values in the order that they were logged."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable

from imsyn.exp.importing.vocabulary import is_learning_rate, is_setting
from imsyn.record.manifest import Params
from imsyn.record.trials import Metrics, encode_lines

PEAK = "peak_"  # before the name of a learning rate that follows a schedule
Series = tuple[list[float], list[float | None]]  # ascending steps, and the value at each


class Curve:
    def __init__(self) -> None:
        self.series: dict[str, Series] = defaultdict(lambda: ([], []))
        self.restarted = False
        self.thinned: set[str] = set()

    def add(self, step: float, row: Metrics) -> None:
        """A metric that is logged at an earlier step again was restarted, and what it had from there goes."""
        for name, value in row.items():
            steps, values = self.series[name]
            if steps and steps[-1] >= step:
                self.restarted |= steps[-1] > step
                _cut(steps, values, step)
            steps.append(step)
            values.append(value)

    def extend(self, steps: list[float], columns: dict[str, list[float | None]]) -> None:
        """`add`, for many steps that rise from those it has."""
        for name, values in columns.items():
            self.series[name][0].extend(steps)
            self.series[name][1].extend(values)

    def purge(self, step: float) -> None:
        """Forget every metric from this step on."""
        for name, (steps, values) in list(self.series.items()):
            self.restarted |= steps[-1] >= step
            _cut(steps, values, step)
            if not steps:
                del self.series[name]

    def thin(self, most: int, metric: str, restarts: Iterable[float] = ()) -> bool:
        """Cut longer series down to round steps, their last, and where `metric` is least and greatest.

        The last value may yet be replaced, and so may all from one of `restarts`. So the extremes before
        each of those are kept too.
        """
        long = {name: series for name, series in self.series.items() if len(series[0]) > most}
        self.thinned.update(long)
        if not long:
            return False
        at, judged = self.series.get(metric, ([], []))
        extremes = at[-1:]
        for end in {len(at) - 1, *(bisect_left(at, step) for step in restarts)}:
            finite = [value for value in judged[:end] if value is not None]
            extremes += [at[judged.index(pick(finite))] for pick in (min, max) if finite]
        for steps, values in long.values():
            # Half of `most` leaves room to grow. The grid is a power of ten, so that a finer one holds it.
            every = 10 ** math.ceil(math.log10((steps[-1] - steps[0]) / (most / 2)))
            grid = (every * n for n in range(int(steps[0] // every), int(steps[-1] // every) + 1))
            kept = {bisect_left(steps, step) for step in (*grid, *extremes, steps[-1])} - {len(steps)}
            order = sorted(kept)
            steps[:], values[:] = [steps[i] for i in order], [values[i] for i in order]
        return True

    def counted_by(self, counter: str) -> "Curve":
        """With one of its metrics, such as `epoch`, for the step."""
        curve, (at, counts) = Curve(), self.series[counter]
        for name, (steps, values) in self.series.items():
            for step, value in zip(steps, values, strict=True) if name != counter else []:
                if (count := counts[max(bisect_right(at, step) - 1, 0)]) is not None:
                    curve.add(count, {name: value})
        return curve

    def last_step(self) -> float:
        return plain_step(max(steps[-1] for steps, _ in self.series.values()))

    def last_values(self) -> Metrics:
        return {name: values[-1] for name, (_, values) in self.series.items()}

    def settings(self) -> Params:
        """What may have been set rather than measured: each constant, and the peak of a learning rate."""
        found: Params = {}
        for name, (_, values) in self.series.items():
            if (len(values) > 1 or is_setting(name)) and values.count(values[0]) == len(values):
                found[name] = values[0]
            elif is_learning_rate(name):
                found[PEAK + name] = max(value or 0 for value in values)
        return found

    def encode(self) -> bytes:
        rows: dict[float, Metrics] = {}
        for name, (steps, values) in self.series.items():
            for step, value in zip(steps, values, strict=True):
                if step in rows:
                    rows[step][name] = value
                else:
                    rows[step] = {"step": plain_step(step), name: value}
        return encode_lines(rows[step] for step in sorted(rows))


def plain_step(step: float) -> float:
    return step if step % 1 else int(step)


def _cut(steps: list[float], values: list[float | None], step: float) -> None:
    start = bisect_left(steps, step)
    del steps[start:], values[start:]
