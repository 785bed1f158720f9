"""The trials of one arm at one point, and which of several such is the best."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct

from imsyn.record.labels import Precision
from imsyn.record.manifest import Goal, Params
from imsyn.record.trials import TrialRecord

Gap = Literal["failed", "diverged", "not run"]


class Sample(Struct, frozen=True, gc=False):
    """One metric's finite values over the seeds of one cell. Never empty."""

    by_seed: dict[int, float]
    values: list[float]
    n: int
    mean: float

    @property
    def sd(self) -> float | None:
        """The sample standard deviation, which one seed does not have."""
        return math.dist(self.values, [self.mean] * self.n) / math.sqrt(self.n - 1) if self.n > 1 else None

    @classmethod
    def of(cls, by_seed: dict[int, float]) -> "Sample | None":
        if not (values := list(by_seed.values())):
            return None
        try:
            mean = math.fsum(values) / len(values)  # exact, so the order in which trials ended can't matter
        except OverflowError:
            mean = math.fsum(value / len(values) for value in values)
        if values.count(values[0]) == len(values):
            mean = float(values[0])  # dividing may be a digit off, which would pass for spread
        return cls(by_seed, values, len(values), mean)

    @classmethod
    def averaged(cls, parts: list["Sample"]) -> "Sample | None":
        """Seed by seed. A part's mean stands in for a seed that it lacks, so that all weigh the same."""
        seeds = sorted({seed for part in parts for seed in part.by_seed})
        return cls.of(
            {seed: math.fsum(p.by_seed.get(seed, p.mean) for p in parts) / len(parts) for seed in seeds}
        )

    def text(self, precision: Precision) -> str:
        return precision.with_spread(self.mean, self.sd)


@dataclass(slots=True, eq=False)
class Cell:
    """One arm at one point of its sweep, or the average of several that differ only in `across` keys."""

    arm: str
    point: Params
    planned: Sequence[int] = ()  # seeds, where the run has a plan
    trials: dict[int, TrialRecord] = field(default_factory=dict)  # in the order of their seeds
    averages: Sequence["Cell"] = ()  # in place of trials of its own
    _samples: dict[str, Sample | None] = field(default_factory=dict)
    _gaps: dict[str, list[Gap]] = field(default_factory=dict)

    @property
    def parts(self) -> Sequence["Cell"]:
        """The cells that hold its trials."""
        return self.averages or (self,)

    def sample(self, metric: str) -> Sample | None:
        if metric not in self._samples:
            self._samples[metric] = self._average(metric) if self.averages else self._gather(metric)
        return self._samples[metric]

    def _gather(self, metric: str) -> Sample | None:
        return Sample.of(
            {
                seed: value
                for seed, trial in self.trials.items()
                if trial.metrics and (value := trial.metrics.get(metric)) is not None
            }
        )

    def _average(self, metric: str) -> Sample | None:
        samples = [sample for part in self.averages if (sample := part.sample(metric))]
        return Sample.averaged(samples) if len(samples) == len(self.averages) else None

    def gaps(self, metric: str) -> list[Gap]:
        """What became of each trial that was planned or begun here, and gave no finite value."""
        if metric not in self._gaps:
            self._gaps[metric] = [gap for part in self.parts for gap in part._find_gaps(metric)]
        return self._gaps[metric]

    def _find_gaps(self, metric: str) -> Iterator[Gap]:
        for trial in self.trials.values():
            if trial.metrics is None or trial.metrics.get(metric) is None:
                yield "failed" if trial.metrics is None else "diverged"
        for seed in self.planned:
            if seed not in self.trials:
                yield "not run"


def best_cell(cells: Iterable[Cell], metric: str, goal: Goal) -> Cell | None:
    means = {cell: sample.mean for cell in eligible(cells, metric) if (sample := cell.sample(metric))}
    return (max if goal == "max" else min)(means, key=means.__getitem__, default=None)


def eligible(cells: Iterable[Cell], metric: str) -> list[Cell]:
    """Those that may be the best. One with a diverged seed may not, while there is a whole one."""
    cells = list(cells)
    whole = [cell for cell in cells if "diverged" not in cell.gaps(metric)]
    return whole if any(cell.sample(metric) for cell in whole) else cells
