"""Each extension of a run is a further look at a condition, and all the looks share one error budget."""

from dataclasses import dataclass, replace

from imsyn.record.cells import Cell
from imsyn.record.results import Results
from imsyn.stats.evaluate import Selections
from imsyn.stats.selection import Selection

FIRST_LEVEL = 0.04
LATER_BUDGET = 0.01  # shared by all later looks, however many


@dataclass(frozen=True)
class _Plan:
    """A run as it stood before an extension."""

    seeds: frozenset[int]
    next_launch: int
    launches_known: bool  # another program that writes runs need not say which launch made a trial


def later_level(first: int, before: int, now: float) -> float:
    """For a look that takes the trials read from `before` to `now`. These add up to less than the budget."""
    return LATER_BUDGET * (first / before - first / now)


def trials_read(selections: Selections) -> int:
    cells = {cell for selection in selections.values() for cell in selection.cells()}
    return sum(len(cell.trials) for cell in cells)


def earlier_looks(selections: Selections) -> list[Selections]:
    """The selections as they stood before each extension that changed what they read, oldest first.

    One has no points if it reads only what a later extension added.
    """
    runs = dict.fromkeys(selection.results for selection in selections.values())
    extensions = [(launch, results) for results in runs for launch in _extensions(results)]
    extensions.sort(key=lambda each: (each[1].manifest.history[each[0]].time, each[0]))
    looks: dict[int, Selections] = {}
    for index in range(len(extensions)):
        # Each run stands as it did before the first of its extensions that is still to come.
        plans = {results: _plan_before(results, launch) for launch, results in reversed(extensions[index:])}
        look = _as_planned(selections, plans)
        looks.setdefault(trials_read(look), look)
    return [look for count, look in looks.items() if count < trials_read(selections)]


def gained_points(selections: Selections) -> bool:
    """Whether they now read an arm or a point that their run did not begin with."""
    return any(
        cell.trials and not _existed(cell, first)
        for selection in selections.values()
        for first in _extensions(selection.results)[:1]
        if not _kept_its_points(selection.results)
        for cell in selection.cells()
    )


def _kept_its_points(results: Results) -> bool:
    """By the count of them. A point whose trials all failed at first would otherwise pass for a new one."""
    first = results.manifest.history[0]
    return 0 < first.planned == first.seeds * len(results.planned)


def _extensions(results: Results) -> list[int]:
    """Their places in the run's history."""
    return [
        index for index, launch in enumerate(results.manifest.history) if index and launch.action == "extend"
    ]


def _plan_before(results: Results, launch: int) -> _Plan:
    manifest = results.manifest
    seeds = frozenset(manifest.seeds[: manifest.history[launch - 1].seeds])
    return _Plan(seeds, launch, not results.planned or any(trial.launch for trial in results.trials))


def _existed(cell: Cell, before_launch: int) -> bool:
    return any(trial.launch < before_launch for trial in cell.trials.values())


def _as_planned(selections: Selections, plans: dict[Results, _Plan]) -> Selections:
    parts: dict[Cell, Cell] = {}  # one for each, so that a mean on both sides of a condition still cancels

    def narrowed(cell: Cell, results: Results) -> Cell | None:
        plan = plans[results]
        existing = [part for part in cell.parts if _existed(part, plan.next_launch)]
        for part in existing:
            if part not in parts:
                parts[part] = _part_as_planned(part, plan)
        if not existing:
            return None
        then = [parts[part] for part in existing]
        return Cell(cell.arm, cell.point, averages=then) if cell.averages else then[0]

    def selection_then(selection: Selection) -> Selection:
        if selection.results not in plans:
            return selection
        pairs = ([narrowed(cell, selection.results) for cell in pair] for pair in selection.points.items())
        return replace(selection, points={ranked: read for ranked, read in pairs if ranked and read})

    then = {selection: selection_then(selection) for selection in set(selections.values())}
    return {call: then[selection] for call, selection in selections.items()}


def _part_as_planned(cell: Cell, plan: _Plan) -> Cell:
    """A trial belongs to the plan that first had it, even if it only succeeded in a later launch."""
    trials = {
        seed: trial
        for seed, trial in cell.trials.items()
        if (cell.planned and seed in plan.seeds) or (plan.launches_known and trial.launch < plan.next_launch)
    }
    return Cell(cell.arm, cell.point, trials=trials)
