"""Places found trials in a run, beside those that an earlier import of the source recorded."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import NamedTuple

from imsyn.core.problems import Failure, Mistake
from imsyn.exp.importing.arranging import DEFAULT_ARM
from imsyn.exp.importing.found import FoundTrial
from imsyn.record.checkpoint import rewind_to_best
from imsyn.record.curves import decode_curve
from imsyn.record.discovered import DiscoveredArm
from imsyn.record.manifest import Arm, Manifest, Params
from imsyn.record.results import Results
from imsyn.record.trials import TrialRecord, point_key


class Known(NamedTuple):
    record: TrialRecord
    params: Params


@dataclass
class Placed:
    arms: dict[str, Arm]
    new: list[tuple[FoundTrial, TrialRecord]]
    kept: list[TrialRecord]  # the run's own, at their points in these arms


def place(found: list[FoundTrial], swept: list[str], earlier: Results | None = None) -> Placed:
    """What differs within an arm is its sweep, and so is all that is named in `swept`."""
    kept, found = _compare(found, earlier) if earlier else ([], found)
    new = [(trial, _record(trial)) for trial in found]
    everything = [*kept, *(Known(record, trial.params) for trial, record in new)]
    arms: dict[str, DiscoveredArm] = {}
    for record, params in everything:
        if record.arm not in arms:
            before = earlier.manifest.arms.get(record.arm) if earlier else None
            arms[record.arm] = DiscoveredArm(list(before.sweep) if before else [])
        arm = arms[record.arm]
        arm.swept += (name for name in swept if name in params and name not in arm.swept)
        arm.add(params)
    taken = defaultdict(set)
    for record, params in everything:
        record.point = arms[record.arm].point(params)
        taken[record.arm, point_key(record.point)].add(record.seed)
    free = {
        cell: itertools.filterfalse(seeds.__contains__, itertools.count()) for cell, seeds in taken.items()
    }
    for _, record in new:
        if not record.seeded:
            record.seed = next(free[record.arm, point_key(record.point)])
    return Placed({name: arm.arm() for name, arm in arms.items()}, new, [each.record for each in kept])


def _record(trial: FoundTrial) -> TrialRecord:
    metrics, seed = None if trial.error else trial.metrics, -1 if trial.seed is None else trial.seed
    return TrialRecord(
        trial.arm,
        {},
        seed,
        metrics,
        trial.error,
        seeded=trial.seed is not None,
        found_as=trial.id,
        thinned=sorted(trial.thinned),
    )


def _compare(found: list[FoundTrial], earlier: Results) -> tuple[list[Known], list[FoundTrial]]:
    """The trials to keep, and those to add. One that had failed, or was still running, can be replaced."""
    kept = [Known(trial, earlier.params(cell)) for cell in earlier.cells() for trial in cell.trials.values()]
    unmatched = dict(enumerate(kept))
    waiting = {trial: Known(_as_recorded(trial, earlier.manifest), trial.params) for trial in found}
    replaced, replacing = set(), set()
    for key in _MATCHES:
        by_key = defaultdict(list)
        for index, known in unmatched.items():
            by_key[key(known)].append(index)
        for trial, known in list(waiting.items()):
            if (matches := by_key[key(known)]) and not (trial.is_row and key is _MATCHES[-1]):
                was = unmatched.pop(index := matches.pop())
                del waiting[trial]
                if was.record.metrics is None and known.record.metrics is not None:
                    replaced.add(index)
                    replacing.add(trial)
                elif known.record.metrics is not None and _whole(was) != _whole(known):
                    hint = "Without --add, it all becomes a new run."
                    raise Failure(trial.problem("this trial has changed since it was imported", hint))
    if len(unmatched) == len(kept) and any(trial.arm == DEFAULT_ARM for trial in found):
        message = "none of these trials is in the run, and nothing says which arm they belong to"
        raise Mistake(message, "Give the sources that the run was made from too, or name arms with --layout.")
    new = [trial for trial in found if trial in waiting or trial in replacing]
    return [known for index, known in enumerate(kept) if index not in replaced], new


def _setting(known: Known) -> Hashable:
    record, given = known.record, {name: value for name, value in known.params.items() if value is not None}
    return record.arm, point_key(given), record.seed if record.seeded else None


def _whole(known: Known) -> Hashable:
    return _setting(known), frozenset((known.record.metrics or {}).items())


# Ways to know a trial again, the surest first: files move, and rows are sorted.
_MATCHES: list[Callable[[Known], Hashable]] = [
    lambda known: (known.record.found_as, _whole(known)),
    _whole,
    lambda known: (None if known.record.seeded else known.record.found_as, _setting(known)),
    lambda known: known.record.found_as,
]


def _as_recorded(trial: FoundTrial, manifest: Manifest) -> TrialRecord:
    record = _record(trial)
    if manifest.metric not in trial.metrics:
        record.metrics = None
    if trial.curve and manifest.checkpoint == "best":
        rewind_to_best(record, decode_curve(trial.curve.read_bytes()), manifest.metric, manifest.goal)
    return record
