"""The functions that read trials: mean, sd, min, max, n, best and argbest."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from imsyn.core.problems import Mistake, suggest
from imsyn.record.cells import Cell, Gap, Sample, best_cell, eligible
from imsyn.record.curves import read_curve
from imsyn.record.labels import Precision, count_text, is_number, symbol, trial_text, value_text
from imsyn.record.manifest import Goal
from imsyn.record.results import Results
from imsyn.record.trials import point_key, value_key
from imsyn.stats.runs import FoundRun

FUNCTIONS = ("mean", "sd", "min", "max", "n", "best", "argbest")
SEEDS_LISTED = 30


class NoResults(Mistake):
    """The selection is sound, but its trials have not given a result."""


@dataclass(frozen=True, eq=False)
class Selection:
    function: str
    run: FoundRun
    metric: str
    # The points to choose from, which are one for all but `best` and `argbest`. Each maps the cell that is
    # ranked to the cell that is read. They differ where one benchmark is read at the best point for all.
    points: dict[Cell, Cell]
    ranked_by: str
    goal: Goal
    parameter: str = ""  # of argbest
    step: float | None = None

    @property
    def results(self) -> Results:
        return self.run.results

    @cached_property
    def eligible(self) -> list[Cell]:
        return eligible(self.points, self.ranked_by)

    @cached_property
    def leader(self) -> Cell:
        return best_cell(self.eligible, self.ranked_by, self.goal) or next(iter(self.points))

    @property
    def chosen(self) -> Cell:
        return self.points[self.leader]

    @property
    def is_maximum(self) -> bool:
        """Whether the value read is the very one that was ranked, and so the best of its kind."""
        return self.metric == self.ranked_by and self.chosen.parts == self.leader.parts

    @property
    def sample(self) -> Sample:
        needed = [(self.leader, self.ranked_by)] if len(self.points) > 1 else []
        for cell, metric in [*needed, (self.chosen, self.metric)]:
            if (sample := cell.sample(metric)) is None:
                raise NoResults(self._lack(cell, metric))
        assert sample
        return sample

    @property
    def value(self) -> Any:
        if self.function == "n":
            return found.n if (found := self.chosen.sample(self.metric)) else 0
        sample = self.sample
        match self.function:
            case "min":
                return min(sample.values)
            case "max":
                return max(sample.values)
            case "sd" if sample.sd is None:
                raise NoResults("one seed has no standard deviation")
            case "sd":
                return sample.sd
            case "argbest":
                return self.parameter_at(self.leader)
        return sample.mean

    @property
    def precision(self) -> Precision | None:
        return None if self.function in ("n", "argbest") else self.results.precision(self.metric)

    def parameter_at(self, cell: Cell) -> Any:
        return self.results.params(cell)[self.parameter]

    def cells(self) -> Iterator[Cell]:
        """Those that hold the trials which it reads."""
        return (part for cell in self.points for part in cell.parts)

    def needed(self) -> list[tuple[Cell, str]]:
        """The cells and metrics that its value rests on. A point that diverged is only out of the running."""
        ranked = [(cell, self.ranked_by) for cell in self.eligible] if len(self.points) > 1 else []
        return [(self.chosen, self.metric), *ranked]

    def gap(self) -> str | None:
        """What those lack, unless it only counts them."""
        for cell, metric in self.needed() if self.function != "n" else []:
            if cell.gaps(metric) or cell.sample(metric) is None:
                return self._lack(cell, metric)
        return None

    def _lack(self, cell: Cell, metric: str) -> str:
        part = next(part for part in cell.parts if part.gaps(metric) or part.sample(metric) is None)
        gaps, sample = Counter(part.gaps(metric)), part.sample(metric)
        where = f"{self.results.manifest.name}, arm {trial_text(part.arm, part.point)}"
        if not gaps:
            return f"there are no trials of {where}"
        at = "" if self.step is None else f" at step {value_text(self.step)}"
        causes: dict[Gap, str] = {
            "failed": "failed",
            "diverged": f"gave no finite {metric}{at}",
            "not run": "didn't run",
        }
        what = " and ".join(f"{count} {causes[gap]}" for gap, count in gaps.items())
        return f"of {count_text(gaps.total() + (sample.n if sample else 0), 'trial')} of {where}, {what}"

    def caveats(self) -> list[str]:
        """What must be said in sight of its value: `3 of 10 seeds`, or that it chose by what it reports."""
        found = [self.choice()] if self.ranked_by != self.results.manifest.metric and self.choice() else []
        if (gaps := self.chosen.gaps(self.metric)) and self.function != "n":
            have = sum(sample.n for part in self.chosen.parts if (sample := part.sample(self.metric)))
            unit = "seed" if len(self.chosen.parts) == 1 else "trial"
            found.append(f"{have} of {count_text(have + len(gaps), unit)}")
        return found

    def choice(self) -> str:
        """How its point was chosen, where that is not the run's own way."""
        manifest = self.results.manifest
        if len(self.points) == 1 or (self.ranked_by, self.goal) == (manifest.metric, manifest.goal):
            return ""
        return f"chosen by its own {'highest' if self.goal == 'max' else 'lowest'} {self.ranked_by}"

    def describe(self) -> str:
        cell, show = self.chosen, self.results.precision(self.metric)
        about = [f"{self.function} of {self.metric}", f"arm {trial_text(cell.arm, cell.point)}"]
        if self.step is not None:
            about.append(f"step {value_text(self.step)}")
        if len(cell.parts) > 1:
            about.append(
                f"averaged across {len(cell.parts)} values of {', '.join(self.results.manifest.across)}"
            )
        if len(self.points) > 1 and not self.is_maximum:
            about.append(f"at the point with the best {self.ranked_by}")
        by_seed = list(sample.by_seed.items()) if (sample := cell.sample(self.metric)) else []
        listed = [f"{seed}: {show(value)}" for seed, value in by_seed[:SEEDS_LISTED]]
        seeds = ", ".join(listed + ["…"] * (len(by_seed) > SEEDS_LISTED))
        return f"{', '.join(filter(None, [*about, self.choice()]))}\nseeds {seeds}"


def select(function: str, run: FoundRun, arguments: list[Any], keywords: dict[str, Any]) -> Selection:
    results, manifest, filters = run.results, run.results.manifest, dict(keywords)
    names = ["parameter", "metric"] if function == "argbest" else ["metric"]
    if len(arguments) > len(names) or not all(isinstance(argument, str) for argument in arguments):
        raise Mistake(f"`{function}` takes a {' and a '.join(names)} in quotes, then `name=value`")
    given = dict(zip(names, arguments, strict=False))
    metric = given.get("metric") or str(filters.pop("metric", manifest.metric))
    if metric not in results.metrics and any(trial.metrics for trial in results.trials):
        raise Mistake(f"the run has no metric `{metric}`", suggest(metric, results.metrics))
    goal = filters.pop("goal", None)
    needs_goal = function == "argbest" and metric != manifest.metric
    if goal not in ("max", "min") and (goal is not None or needs_goal):
        raise Mistake(f"which way is `{metric}` better?", 'Write `goal="max"` or `goal="min"`.')
    step = filters.pop("step") if "step" in filters and "step" not in _parameters(results) else None

    points = _points(results, filters, rank_as_read=goal is not None)
    parameter = ""
    if function == "argbest":
        parameter = _chosen_parameter(results, given.get("parameter"))
        points = {ranked: read for ranked, read in points.items() if parameter in results.params(ranked)}
        if not points:
            raise Mistake(f"the selected trials have no `{parameter}`")
    _check_unambiguous(
        function, list(points), between_arms=bool(parameter) and parameter not in results.swept
    )
    if step is not None:
        points = _at_step(results, points, step)
    ranked_by = metric if goal else manifest.metric
    return Selection(function, run, metric, points, ranked_by, goal or manifest.goal, parameter, step)


def _points(results: Results, filters: dict[str, Any], rank_as_read: bool) -> dict[Cell, Cell]:
    cells = _matching(results, filters)
    if not results.across:
        return {cell: cell for cell in cells}
    wanted = {_parameter(results, name): value for name, value in filters.items() if name != "arm"}
    fixed = {name: value for name, value in wanted.items() if name in results.manifest.across}
    matching, points = set(cells), {}
    for arm in dict.fromkeys(cell.arm for cell in cells):
        for whole in results.choices[arm]:
            if not matching.isdisjoint(whole.parts):
                parts = [
                    part for part in whole.parts if point_key(part.point | fixed) == point_key(part.point)
                ]
                read = Cell(arm, whole.point | fixed, averages=parts) if fixed else whole
                points[read if rank_as_read else whole] = read
    return points


def _chosen_parameter(results: Results, written: str | None) -> str:
    parameter = _parameter(results, written or (results.tuned[0] if len(results.tuned) == 1 else ""))
    if parameter in results.manifest.across:
        raise Mistake(f"`{parameter}` is averaged across, and never chosen from")
    return parameter


def _check_unambiguous(function: str, cells: list[Cell], between_arms: bool) -> None:
    arms = list(dict.fromkeys(cell.arm for cell in cells))
    if len(arms) > 1 and not between_arms:
        raise Mistake(f"the selection is ambiguous: it has the arms {', '.join(arms[:10])}", 'Add `arm="…"`.')
    if len(cells) > 1 and function not in ("best", "argbest"):
        names = [name for name in cells[0].point if len({value_key(c.point.get(name)) for c in cells}) > 1]
        hint = f"Add {' and '.join(f'`{name}=…`' for name in names)}, or use `best`."
        raise Mistake(f"the selection is ambiguous: it has {len(cells)} points of the sweep", hint)


def _at_step(results: Results, points: dict[Cell, Cell], step: Any) -> dict[Cell, Cell]:
    if not is_number(step):
        raise Mistake(f"a step is a number, not `{value_text(step)}`")
    stepped = {results.at_step(ranked, step): results.at_step(read, step) for ranked, read in points.items()}
    trials = [trial for cell in stepped.values() for part in cell.parts for trial in part.trials.values()]
    # One that kept the step may have kept it as its best, and must not stand for those that didn't.
    had = {name for trial in trials for name in trial.metrics or ()}
    for trial in trials:
        if trial.metrics is not None and (lost := had.intersection(trial.thinned) - trial.metrics.keys()):
            message = (
                f"`{min(lost)}` was thinned on import, and only some trials have step {value_text(step)}"
            )
            raise Mistake(message, "Choose a rounder step.")
    if any(trial.metrics for trial in trials) or all(trial.metrics is None for trial in trials):
        return stepped
    if (curve := next((trial.curve for trial in trials if trial.curve), None)) is None:
        raise Mistake("the selected trials logged no steps", "Leave out `step=`.")
    logged = [at for row in read_curve(results.locate(curve)) if (at := row.get("step")) is not None]
    nearest = min(logged, key=lambda at: abs(at - step), default=None)
    raise Mistake(
        f"no selected trial logged step {value_text(step)}", f"The nearest is {value_text(nearest)}."
    )


def _matching(results: Results, filters: dict[str, Any]) -> list[Cell]:
    if "arm" in filters:
        if (arm := value_text(filters["arm"])) not in results.arms:
            raise Mistake(f"the run has no arm `{arm}`", suggest(arm, results.arms))
        cells = results.arms[arm]
    else:
        cells = list(results.cells())
    for written, wanted in filters.items():
        if written == "arm":
            continue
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


def _parameters(results: Results) -> list[str]:
    return [*results.swept, *(name for arm in results.manifest.arms.values() for name in arm.params)]


def _parameter(results: Results, written: str) -> str:
    names = _parameters(results)
    if (name := next((name for name in names if written in (name, symbol(name))), None)) is None:
        raise Mistake(
            f"the run has no parameter `{written}`",
            suggest(written, dict.fromkeys([*names, "arm", "run", "step"])),
        )
    return name
