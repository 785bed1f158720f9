"""Seeds that fall into two groups."""

from imsyn.record.cells import Cell
from imsyn.record.results import Results


def split_flag(results: Results, cell: Cell) -> str | None:
    """Whether the seeds fall into a low and a high group, which their mean describes badly."""
    split, metric = results.manifest.seed_split, results.manifest.metric
    if split is None or (sample := cell.sample(metric)) is None:
        return None
    values, show = sample.values, results.precision(metric)
    low, high = sum(v < split.low for v in values), sum(v >= split.high for v in values)
    if not (low and high):
        return None
    return (
        f"seed_split: range {show(min(values))}-{show(max(values))} ({low} low / {high} high of {sample.n})"
    )
