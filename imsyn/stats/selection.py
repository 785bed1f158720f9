"""The functions that read trials: mean, sd, min, max, n, best and argbest."""

import math
from dataclasses import dataclass
from typing import Any

from imsyn.core.problems import Mistake, suggest
from imsyn.record.labels import is_number, symbol, trial_text, value_text
from imsyn.record.manifest import Goal
from imsyn.record.results import Cell, Results, Sample, best_cell
from imsyn.record.trials import value_key
from imsyn.stats.estimate import Estimate
from imsyn.stats.intervals import sd_bounds, t_bounds

FUNCTIONS = ("mean", "sd", "min", "max", "n", "best", "argbest")


class NoResults(Mistake):
    """The selection is sound, but its trials have not given a result."""


@dataclass(frozen=True)
class Selection:
    function: str
    results: Results
    metric: str
    goal: Goal
    cells: list[Cell]
    parameter: str  # of argbest

    @property
    def chosen(self) -> Cell:
        if (cell := best_cell(self.cells, self.metric, self.goal)) is None:
            raise NoResults(f"the selected trials have no finite `{self.metric}`")
        return cell

    def estimate(self, tail: float | None) -> Estimate:
        """With bounds that are each wrong with probability `tail`, or with none."""
        if self.function == "n":
            sample = self.cells[0].sample(self.metric)
            return Estimate.exact(sample.n if sample else 0)
        sample, precision = self.chosen.sample(self.metric), self.results.precision(self.metric)
        assert sample
        match self.function:
            case "min" | "max":
                return Estimate.exact((min if self.function == "min" else max)(sample.values), precision)
            case "sd":
                if sample.sd is None:
                    raise NoResults("one seed has no standard deviation")
                low, high = sd_bounds(sample, tail) if tail else (0, math.inf)
                return Estimate(sample.sd, low, high, precision)
            case "argbest":
                return self._argbest(tail)
        return Estimate(sample.mean, *(self._best_bounds(tail) if tail else (-math.inf, math.inf)), precision)

    def _best_bounds(self, tail: float) -> tuple[float, float]:
        """Any of k points may be lucky, so the flattering bound is held to 1/k of the error rate."""
        strict = [t_bounds(sample, tail / len(self.cells)) for sample in self._samples()]
        plain = [t_bounds(sample, tail) for sample in self._samples()]
        if self.goal == "max":
            return max(low for low, _ in strict), max(high for _, high in plain)
        return min(low for low, _ in plain), min(high for _, high in strict)

    def _argbest(self, tail: float | None) -> Estimate:
        contenders = [self.chosen]
        if tail:
            low, high = self._best_bounds(tail)
            bounds = [t_bounds(sample, tail / len(self.cells)) for sample in self._samples()]
            reaches = [top >= low if self.goal == "max" else bottom <= high for bottom, top in bounds]
            contenders = [cell for cell, could in zip(self.cells, reaches, strict=True) if could]
        value, *values = (self.results.params(cell)[self.parameter] for cell in (self.chosen, *contenders))
        low, high = (min(values), max(values)) if all(map(is_number, values)) else (-math.inf, math.inf)
        return Estimate(value, low, high, options=frozenset(map(value_key, values)))

    def _samples(self) -> list[Sample | None]:
        return [cell.sample(self.metric) for cell in self.cells]

    def describe(self) -> str:
        cell = best_cell(self.cells, self.metric, self.goal) or self.cells[0]
        sample, show = cell.sample(self.metric), self.results.precision(self.metric)
        by_seed = list(sample.by_seed.items()) if sample else []
        seeds = ", ".join(
            [f"{seed}: {show(value)}" for seed, value in by_seed[:30]] + ["…"] * (len(by_seed) > 30)
        )
        return f"{self.function} of {self.metric}, arm {trial_text(cell.arm, cell.point)}\nseeds {seeds}"


def select(function: str, results: Results, arguments: list[Any], keywords: dict[str, Any]) -> Selection:
    manifest, filters = results.manifest, dict(keywords)
    names = ["parameter", "metric"] if function == "argbest" else ["metric"]
    if len(arguments) > len(names) or not all(isinstance(argument, str) for argument in arguments):
        raise Mistake(f"`{function}` takes a {' and a '.join(names)} in quotes, then `name=value`")
    given = dict(zip(names, arguments, strict=False))
    metric = given.get("metric") or str(filters.pop("metric", manifest.metric))
    if metric not in results.metrics and any(trial.metrics for trial in results.trials):
        raise Mistake(f"the run has no metric `{metric}`", suggest(metric, results.metrics))
    over_sweep = function in ("best", "argbest")
    goal = filters.pop("goal", manifest.goal if metric == manifest.metric or not over_sweep else None)
    if goal not in ("max", "min"):
        raise Mistake(f"which way is `{metric}` better?", 'Add `goal="max"` or `goal="min"`.')

    cells = _matching(results, filters)
    parameter = ""
    if function == "argbest":
        only_swept = results.swept[0] if len(results.swept) == 1 else ""
        parameter = _parameter(results, given.get("parameter") or only_swept)
        cells = [cell for cell in cells if parameter in results.params(cell)]
        if not cells:
            raise Mistake(f"the selected trials have no `{parameter}`")
    arms = list(dict.fromkeys(cell.arm for cell in cells))
    if len(arms) > 1 and not (parameter and parameter not in results.swept):
        raise Mistake(f"the selection is ambiguous: it has the arms {', '.join(arms[:10])}", 'Add `arm="…"`.')
    if len(cells) > 1 and not over_sweep:
        open_names = [
            name for name in cells[0].point if len({value_key(c.point.get(name)) for c in cells}) > 1
        ]
        hint = f"Add {' and '.join(f'`{name}=…`' for name in open_names)}, or use `best`."
        raise Mistake(f"the selection is ambiguous: it has {len(cells)} points of the sweep", hint)
    return Selection(function, results, metric, goal, cells, parameter)


def _matching(results: Results, filters: dict[str, Any]) -> list[Cell]:
    if "arm" in filters:
        if (arm := value_text(filters.pop("arm"))) not in results.arms:
            raise Mistake(f"the run has no arm `{arm}`", suggest(arm, results.arms))
        cells = results.arms[arm]
    else:
        cells = list(results.cells())
    for written, wanted in filters.items():
        name = _parameter(results, written)
        values = {cell: params[name] for cell in cells if name in (params := results.params(cell))}
        cells = [cell for cell, value in values.items() if value_key(value) == value_key(wanted)]
        if not cells:
            known = list(dict.fromkeys(map(value_text, values.values())))
            hint = f"It has {', '.join(known[:40])}." if known else ""
            raise Mistake(f"no selected trial has {name}={value_text(wanted)}", hint)
    if not cells:
        raise NoResults("the run has no trials")
    return cells


def _parameter(results: Results, written: str) -> str:
    names = [*results.swept, *(name for arm in results.manifest.arms.values() for name in arm.params)]
    if (name := next((name for name in names if written in (name, symbol(name))), None)) is None:
        raise Mistake(
            f"the run has no parameter `{written}`", suggest(written, dict.fromkeys([*names, "arm", "run"]))
        )
    return name
