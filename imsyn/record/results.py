"""A run's trials, gathered by arm and point. Nothing derived is stored, so all figures start here."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from msgspec import structs

from imsyn.record.cells import Cell, best_cell
from imsyn.record.curves import logged_at, read_curve
from imsyn.record.examples import Scores, read_scores
from imsyn.record.folder import RunFolder
from imsyn.record.labels import Precision, is_number
from imsyn.record.manifest import Manifest, Params, Status, read_manifest
from imsyn.record.rules import final_status
from imsyn.record.trials import TrialRecord, point_key, read_trials


class Results:
    def __init__(
        self, manifest: Manifest, trials: Iterable[TrialRecord], locate: Callable[[str], Path] = Path
    ) -> None:
        """`locate` finds the curves and examples that trials name, which are read only if asked for."""
        self.manifest, self.locate = manifest, locate
        cells = _planned_cells(manifest)
        self.planned = [cell for by_point in cells.values() for cell in by_point.values()]
        for trial in trials:
            by_point, key = cells.get(trial.arm) or cells.setdefault(trial.arm, {}), point_key(trial.point)
            cell = by_point.get(key) or by_point.setdefault(key, Cell(trial.arm, trial.point))
            cell.trials[trial.seed] = trial  # of two lines for one trial, the later counts
        self.arms = {name: _in_order(list(by_point.values())) for name, by_point in cells.items()}
        self._precisions: dict[str, Precision] = {}
        self._scores: dict[tuple[Cell, str], Scores | None] = {}
        self._scores_by_trial: dict[tuple[Cell, str], list[Scores]] = {}
        self._at_steps: dict[tuple[Cell, float], Cell] = {}

    @classmethod
    def read(cls, folder: RunFolder) -> "Results":
        return cls(read_manifest(folder.manifest), read_trials(folder.metrics), folder.locate)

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

    @cached_property
    def tuned(self) -> list[str]:
        """The swept parameters from which a best point is chosen."""
        return [name for name in self.swept if name not in self.manifest.across]

    @cached_property
    def across(self) -> list[Params]:
        """Each combination of the `across` keys that the run has, such as its benchmarks."""
        names = self.manifest.across
        points = ({name: cell.point[name] for name in names if name in cell.point} for cell in self.cells())
        return list({point_key(point): point for point in points if point}.values())

    @cached_property
    def choices(self) -> dict[str, list[Cell]]:
        """For each arm, the points to choose from. Each averages all of `across`, or has no value."""
        if not self.across:
            return self.arms
        choices: dict[str, list[Cell]] = {}
        for arm, cells in self.arms.items():
            found = {point_key(cell.point): cell for cell in cells}
            points = (
                {k: v for k, v in cell.point.items() if k not in self.manifest.across} for cell in cells
            )
            choices[arm] = []
            for point in {point_key(point): point for point in points}.values():
                whole_points = [point | across for across in self.across]
                parts = [found.get(point_key(whole)) or Cell(arm, whole) for whole in whole_points]
                choices[arm].append(Cell(arm, point, averages=parts))
        return choices

    def params(self, cell: Cell) -> Params:
        arm = self.manifest.arms.get(cell.arm)
        return (arm.params if arm else {}) | cell.point

    @cached_property
    def reported(self) -> dict[str, Cell | None]:
        """For each arm, the point with the best mean of the main metric."""
        metric, goal = self.manifest.metric, self.manifest.goal
        return {arm: best_cell(cells, metric, goal) for arm, cells in self.choices.items()}

    @property
    def best(self) -> Cell | None:
        return best_cell(filter(None, self.reported.values()), self.manifest.metric, self.manifest.goal)

    def scores(self, cell: Cell, metric: str) -> Scores | None:
        """A metric by example, if in every trial of the cell it is the mean of the examples."""
        if (cell, metric) not in self._scores:
            self._scores[cell, metric] = Scores.averaged(self.scores_by_trial(cell, metric))
        return self._scores[cell, metric]

    def scores_by_trial(self, cell: Cell, metric: str) -> list[Scores]:
        """Of all its trials, or of none."""
        if (cell, metric) not in self._scores_by_trial:
            each = [self._scores_of(trial, metric) for trial in cell.trials.values()]
            found = [scores for scores in each if scores]
            self._scores_by_trial[cell, metric] = found if len(found) == len(each) else []
        return self._scores_by_trial[cell, metric]

    def _scores_of(self, trial: TrialRecord, metric: str) -> Scores | None:
        if not trial.examples or (value := (trial.metrics or {}).get(metric)) is None:
            return None
        scores = read_scores(self.locate(trial.examples), metric)
        # The trial may have given the mean itself, rounded.
        return scores if scores and math.isclose(scores.mean, value, rel_tol=1e-3, abs_tol=1e-9) else None

    def at_step(self, cell: Cell, step: float) -> Cell:
        """The cell with what its trials logged at a step, in place of what they ended on."""
        if cell.averages:
            return Cell(cell.arm, cell.point, averages=[self.at_step(part, step) for part in cell.averages])
        if (cell, step) not in self._at_steps:
            trials = {}
            for seed, trial in cell.trials.items():
                logged = logged_at(read_curve(self.locate(trial.curve)), step) if trial.curve else {}
                metrics = None if trial.metrics is None else logged
                trials[seed] = structs.replace(trial, metrics=metrics, examples=None)
            self._at_steps[cell, step] = Cell(cell.arm, cell.point, cell.planned, trials)
        return self._at_steps[cell, step]

    def precision(self, metric: str) -> Precision:
        if metric not in self._precisions:
            samples = [sample for cell in self.reported.values() if cell and (sample := cell.sample(metric))]
            means, spreads = [s.mean for s in samples], [s.sd or 0 for s in samples]
            self._precisions[metric] = Precision.suiting(means, spreads)
        return self._precisions[metric]

    def text(self, cell: Cell | None, metric: str) -> str:
        """`88.0 ±6.0`, with its n where that is not the run's."""
        sample = cell.sample(metric) if cell else None
        if sample is None:
            return "–"
        usual = len(self.seeds) == sample.n
        return sample.text(self.precision(metric)) + ("" if usual else f" (n={sample.n})")


def _planned_cells(manifest: Manifest) -> dict[str, dict[Hashable, Cell]]:
    if not manifest.planned_trials:
        return {name: {} for name in manifest.arms}
    seeds = manifest.seeds
    cells = {
        name: {point_key(point): Cell(name, point, seeds) for point in arm.points()}
        for name, arm in manifest.arms.items()
    }
    for extra in manifest.extra_replicates:
        if cell := cells.get(extra.arm, {}).get(point_key(extra.point)):
            cell.planned = range(seeds[0], seeds[0] + max(extra.replicates, len(seeds)))
    return cells


def _in_order(cells: list[Cell]) -> list[Cell]:
    """Seeds and numeric sweeps ascend, however they were listed or added."""
    for cell in cells:
        cell.trials = dict(sorted(cell.trials.items()))
    if cells and all(is_number(value) for cell in cells for value in cell.point.values()):
        names = list(cells[0].point)
        cells.sort(key=lambda cell: [cell.point.get(name, -math.inf) for name in names])
    return cells
