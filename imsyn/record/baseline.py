"""A baseline in another run, written `run/arm`."""

from collections.abc import Collection
from pathlib import Path

from imsyn.core.problems import Failure, Mistake, suggest
from imsyn.record.folder import find_run
from imsyn.record.results import Results
from imsyn.record.rules import split_baseline


def pinned_baseline(root: Path, baseline: str | None, arms: Collection[str], metric: str) -> str | None:
    """With the other run's id for its name, so that a newer run of that name can't take its place."""
    other, arm = split_baseline(baseline or "", arms)
    if other is None:
        return baseline
    try:
        folder = find_run(root, other)
        results = Results.read(folder)
    except Failure as failure:
        cause = failure.problems[0]
        raise Mistake(f"no arm is called `{baseline}`, and {cause.message}", cause.hint) from None
    if arm not in results.arms:
        raise Mistake(f"{folder.id} has no arm `{arm}`", suggest(arm, results.arms))
    if not any(cell.sample(metric) for cell in results.arms[arm]):
        raise Mistake(
            f"arm `{arm}` of {folder.id} has no `{metric}` to compare with", suggest(metric, results.metrics)
        )
    return f"{folder.id}/{arm}"
