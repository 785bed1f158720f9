"""Whether some of a run's results could have been known before it began."""

from collections.abc import Callable, Iterator

from imsyn.core.problems import Failure
from imsyn.record.cells import Cell
from imsyn.record.folder import RunFolder, list_archived_runs, list_runs
from imsyn.record.manifest import Code, read_manifest
from imsyn.record.results import Results
from imsyn.record.trials import point_key

TELLING_DIGITS = 8  # in values that agree, beyond which that is no accident
MAX_MATCHES = 100  # of one value, so that a sweep where all score alike stays quick


def repeats_earlier_run(folder: RunFolder, is_same_code: Callable[[Code | None], bool]) -> bool:
    """Whether an earlier run here, archived or not, had one of its trials."""
    ours = Results.read(folder)
    return any(
        _gave_same_results(ours, theirs) or _made_alike(ours, theirs, is_same_code)
        for theirs in _earlier_runs(folder, ours)
    )


def _earlier_runs(folder: RunFolder, ours: Results) -> Iterator[Results]:
    for other in [*list_runs(folder.root), *list_archived_runs(folder.root)]:
        try:
            if other.id != folder.id and read_manifest(other.manifest).started <= ours.manifest.started:
                yield Results.read(other)
        except Failure:
            continue


def _gave_same_results(ours: Results, theirs: Results) -> bool:
    """At the same seeds, whatever the arms and parameters were called. Two scores of 1.0 show nothing."""
    metric = ours.manifest.metric
    makers: dict[tuple[int, float], list[Cell]] = {}
    for cell in theirs.cells():
        for result in _by_seed(cell, metric).items():
            makers.setdefault(result, []).append(cell)
    for cell in ours.cells():
        values = _by_seed(cell, metric)
        for other in {other for result in values.items() for other in makers.get(result, [])[:MAX_MATCHES]}:
            shared = {seed: value for seed, value in _by_seed(other, metric).items() if seed in values}
            if shared.items() <= values.items() and sum(map(_digits, set(shared.values()))) >= TELLING_DIGITS:
                return True
    return False


def _made_alike(ours: Results, theirs: Results, is_same_code: Callable[[Code | None], bool]) -> bool:
    """By the same code, parameters and seed, which counts even where training doesn't repeat exactly."""
    if ours.manifest.recipe != theirs.manifest.recipe:
        return False
    code = theirs.manifest.code
    pinned = bool(code and code.commit)

    def makings(results: Results) -> set[object]:
        """Where there is no telling whether the code changed, a new name for an arm says that it did."""
        return {
            (point_key(results.params(cell)), seed, None if pinned else cell.arm)
            for cell in results.cells()
            for seed, trial in cell.trials.items()
            if trial.metrics is not None
        }

    return not makings(ours).isdisjoint(makings(theirs)) and is_same_code(code)


def _by_seed(cell: Cell, metric: str) -> dict[int, float]:
    return sample.by_seed if (sample := cell.sample(metric)) else {}


def _digits(value: float) -> int:
    return len(f"{abs(value):.15e}".partition("e")[0].replace(".", "").rstrip("0"))
