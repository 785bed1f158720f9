"""The results table: one row for each arm, as the terminal and the page both show it."""

from dataclasses import dataclass

from imsyn.record.labels import count_text, point_text, symbol
from imsyn.record.results import Results, Sample
from imsyn.stats.comparison import Comparison, compare
from imsyn.stats.splits import split_flag


@dataclass(frozen=True)
class Row:
    arm: str
    sample: Sample | None  # the main metric at the reported point
    headline: str  # 88.0 ±6.0 @ α=1.4
    reported: list[str]  # the manifest's `report` metrics at the same point
    comparison: Comparison | None
    difference: str  # +1.2 [-0.3, +2.7]
    flags: list[str]
    status: str


def table_rows(results: Results) -> list[Row]:
    return [_row(results, arm) for arm in results.arms]


def headline_heading(results: Results) -> str:
    if not results.swept:
        return "end of training"
    best = "peak" if results.manifest.goal == "max" else "lowest"
    return f"{best} over {', '.join(map(symbol, results.swept))} (end of training)"


def _row(results: Results, arm: str) -> Row:
    metric, cell = results.manifest.metric, results.reported[arm]
    sample, show = cell.sample(metric) if cell else None, results.precision(metric)
    trials = [trial for each in results.arms[arm] for trial in each.trials.values()]
    failed = sum(trial.metrics is None for trial in trials)
    diverged = sum(trial.metrics is not None and trial.metrics.get(metric) is None for trial in trials)
    pending = 0
    if results.planned:
        pending = sum(seed not in each.trials for each in results.arms[arm] for seed in results.seeds)
    losses = {"failed": failed, "diverged": diverged, "not run": pending}
    flags = [f"{count_text(count, 'trial')} {what}" for what, count in losses.items() if count]
    if cell and (split := split_flag(results, cell)):
        flags.insert(0, split)

    difference = ""
    if comparison := compare(results, arm):
        difference = show(comparison.difference, signed=True)
        if comparison.interval:
            difference += f" [{', '.join(show(bound, signed=True) for bound in comparison.interval)}]"
    return Row(
        arm=arm,
        sample=sample,
        headline=results.text(cell, metric) + (f" @ {point_text(cell.point)}" if cell and cell.point else ""),
        reported=[results.text(cell, name) for name in results.manifest.report],
        comparison=comparison,
        difference=difference,
        flags=flags,
        status="failed" if failed else "unfinished" if pending else "done",
    )
