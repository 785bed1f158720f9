"""A run's trials, gathered by arm and point. Nothing derived is stored, so all figures start here."""

import math
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from msgspec import Struct, structs

from imsyn.record.folder import RunFolder
from imsyn.record.labels import Precision, is_number
from imsyn.record.manifest import Goal, Manifest, Params, Status, read_manifest
from imsyn.record.rules import final_status
from imsyn.record.trials import TrialRecord, point_key, read_trials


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
        return cls(by_seed, values, len(values), mean)

    def text(self, precision: Precision) -> str:
        spread = self.sd
        return precision(self.mean) + ("" if spread is None else f" ±{precision(spread)}")


@dataclass(slots=True, eq=False)
class Cell:
    """One arm at one point of its sweep."""

    arm: str
    point: Params
    trials: dict[int, TrialRecord] = field(default_factory=dict)  # in the order of their seeds
    _samples: dict[str, Sample | None] = field(default_factory=dict)

    def sample(self, metric: str) -> Sample | None:
        if metric not in self._samples:
            by_seed = {
                seed: value
                for seed, trial in self.trials.items()
                if trial.metrics and (value := trial.metrics.get(metric)) is not None
            }
            self._samples[metric] = Sample.of(by_seed)
        return self._samples[metric]


class Results:
    def __init__(self, manifest: Manifest, trials: Iterable[TrialRecord]) -> None:
        self.manifest = manifest
        cells: dict[str, dict[Hashable, Cell]] = {name: {} for name in manifest.arms}
        if manifest.planned_trials:
            for name, arm in manifest.arms.items():
                cells[name] = {point_key(point): Cell(name, point) for point in arm.points()}
        self.planned = [cell for by_point in cells.values() for cell in by_point.values()]
        for trial in trials:
            by_point, key = cells.get(trial.arm) or cells.setdefault(trial.arm, {}), point_key(trial.point)
            cell = by_point.get(key) or by_point.setdefault(key, Cell(trial.arm, trial.point))
            cell.trials[trial.seed] = trial  # of two lines for one trial, the later counts
        self.arms = {name: _in_order(list(by_point.values())) for name, by_point in cells.items()}
        self._precisions: dict[str, Precision] = {}

    @classmethod
    def read(cls, folder: RunFolder) -> "Results":
        return cls(read_manifest(folder.manifest), read_trials(folder.metrics))

    @cached_property
    def status(self) -> Status:
        """By the writer's rule, whatever wrote the manifest: a run with a failed trial is not complete."""
        stored = self.manifest.status
        if stored != "complete":
            return stored
        return final_status(stopped=False, failed=any(trial.metrics is None for trial in self.trials))

    @property
    def finished(self) -> bool:
        """Whether recording got to its end, though some trials may have failed."""
        return self.manifest.status in ("complete", "failed") and not self.manifest.crashed

    def live_status(self, folder: RunFolder) -> Status:
        """The status, allowing for a writer that died without a word."""
        return folder.live_status(self.manifest) if self.status == "running" else self.status

    def cells(self) -> Iterator[Cell]:
        return (cell for cells in self.arms.values() for cell in cells)

    @cached_property
    def trials(self) -> list[TrialRecord]:
        return [trial for cell in self.cells() for trial in cell.trials.values()]

    @cached_property
    def seeds(self) -> list[int]:
        return self.manifest.seeds or sorted({trial.seed for trial in self.trials})

    @cached_property
    def metrics(self) -> list[str]:
        """Every metric's name: the main one, those to report, then the rest."""
        names = dict.fromkeys([self.manifest.metric, *self.manifest.report])
        for trial in self.trials:
            names.update(trial.metrics or {})
        return list(names)

    @cached_property
    def swept(self) -> list[str]:
        return list(dict.fromkeys(name for cell in self.cells() for name in cell.point))

    def params(self, cell: Cell) -> Params:
        arm = self.manifest.arms.get(cell.arm)
        return (arm.params if arm else {}) | cell.point

    @cached_property
    def reported(self) -> dict[str, Cell | None]:
        """For each arm, the point with the best mean of the main metric."""
        metric, goal = self.manifest.metric, self.manifest.goal
        return {arm: best_cell(cells, metric, goal) for arm, cells in self.arms.items()}

    @property
    def best(self) -> Cell | None:
        return best_cell(filter(None, self.reported.values()), self.manifest.metric, self.manifest.goal)

    def missing(self, cell: Cell, metric: str) -> int:
        """How many trials were planned or begun at a point and gave no finite value."""
        sample = cell.sample(metric)
        expected = {*cell.trials, *(self.manifest.seeds if self.planned else ())}
        return len(expected) - (sample.n if sample else 0)

    @cached_property
    def first_planned(self) -> "Results":
        """These results at the seeds that the run began with."""
        history = self.manifest.history
        if not history or history[0].seeds >= len(self.manifest.seeds):
            return self
        seeds = self.manifest.seeds[: history[0].seeds]
        earlier = structs.replace(self.manifest, seeds=seeds)
        return Results(earlier, (trial for trial in self.trials if trial.seed <= seeds[-1]))

    def precision(self, metric: str) -> Precision:
        if metric not in self._precisions:
            samples = [sample for cell in self.reported.values() if cell and (sample := cell.sample(metric))]
            means, spreads = [s.mean for s in samples], [s.sd or 0 for s in samples]
            self._precisions[metric] = Precision.suiting(means, spreads)
        return self._precisions[metric]

    def text(self, cell: Cell | None, metric: str) -> str:
        """`88.0 ±6.0`, with its n where seeds are missing."""
        sample = cell.sample(metric) if cell else None
        if sample is None:
            return "–"
        short = f" (n={sample.n})" if sample.n < len(self.seeds) else ""
        return sample.text(self.precision(metric)) + short


def best_cell(cells: Iterable[Cell], metric: str, goal: Goal) -> Cell | None:
    means = {cell: sample.mean for cell in cells if (sample := cell.sample(metric))}
    return (max if goal == "max" else min)(means, key=means.__getitem__, default=None)


def _in_order(cells: list[Cell]) -> list[Cell]:
    """Seeds and numeric sweeps ascend, however they were listed or added."""
    for cell in cells:
        cell.trials = dict(sorted(cell.trials.items()))
    if cells and all(is_number(value) for cell in cells for value in cell.point.values()):
        names = list(cells[0].point)
        cells.sort(key=lambda cell: [cell.point.get(name, -math.inf) for name in names])
    return cells
