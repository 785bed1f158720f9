"""The results table: one row for each arm, as the terminal and the page both show it."""

from collections import Counter
from dataclasses import dataclass

from imsyn.record.cells import Cell, Sample
from imsyn.record.labels import count_text, point_text, symbol, value_text
from imsyn.record.manifest import Params
from imsyn.record.results import Results
from imsyn.stats.comparison import Comparison, compare_arms
from imsyn.stats.coverage import Shortfall, shortfalls
from imsyn.stats.noise import noise_of, weights_of
from imsyn.stats.runs import RunFinder
from imsyn.stats.splits import split_flag


@dataclass(frozen=True)
class Row:
    arm: str
    sample: Sample | None  # the main metric at the reported point
    across: list[str]  # the same for each benchmark or the like, of which that is the average
    headline: str  # 88.0 ±6.0 @ α=1.4
    reported: list[str]  # the manifest's `report` metrics at the same point
    comparison: Comparison | None
    flags: list[str]
    status: str

    @property
    def difference(self) -> str:
        return self.comparison.text() if self.comparison else ""


@dataclass(frozen=True)
class ResultsTable:
    spread: str  # what stands after each ±
    across: list[str]
    heading: str  # of the headline
    against: str  # the heading of the comparison, which names its metric where the table has others
    rows: list[Row]
    has_seeds: bool  # whether there is more than one value of an arm to show


class ErrorBars:
    """The standard deviation over seeds, or the standard error where the run's metric has examples."""

    def __init__(self, results: Results) -> None:
        self.results = results
        parts = (part for cell in results.reported.values() if cell for part in cell.parts)
        self.from_examples = any(results.scores(part, results.manifest.metric) for part in parts)

    def of(self, cell: Cell, metric: str) -> float | None:
        if not self.from_examples:
            return sample.sd if (sample := cell.sample(metric)) else None
        noise = noise_of(weights_of(self.results, cell, metric))
        return noise.error if noise.degrees else None

    def text(self, cell: Cell | None, metric: str) -> str:
        if not (self.from_examples and cell and (sample := cell.sample(metric))):
            return self.results.text(cell, metric)
        return self.results.precision(metric).with_spread(sample.mean, self.of(cell, metric))

    def describe(self) -> str:
        counts = {len({*cell.planned, *cell.trials}) for cell in self.results.cells()} - {0} or {0}
        unit = "seed" if all(trial.seeded for trial in self.results.trials) else "repeat"
        seeds = (f"{min(counts)} to " if len(counts) > 1 else "") + count_text(max(counts), unit)
        if not self.from_examples:
            return f"mean ± sd over {seeds}"
        return "mean ± standard error over examples" + (f" and {seeds}" if max(counts) > 1 else "")


def results_table(find_run: RunFinder) -> ResultsTable:
    """Of the run at hand."""
    results, comparisons = find_run(None).results, compare_arms(find_run)
    bars = ErrorBars(results)
    metric, reported = results.manifest.metric, filter(None, results.reported.values())
    short = shortfalls(mean for cell in reported for mean in weights_of(results, cell, metric))
    short_of = {each.mean.cell: each for each in short}
    rows = [_row(bars, arm, comparisons.get(arm), short_of) for arm in results.arms]
    evaluation = bars.from_examples or results.across
    has_seeds = not evaluation or any(row.sample and row.sample.n > 1 for row in rows)
    against = f"{metric + ' ' if results.manifest.report else ''}against {results.manifest.baseline}"
    return ResultsTable(
        bars.describe(), list(map(across_text, results.across)), _heading(bars), against, rows, has_seeds
    )


def across_text(point: Params) -> str:
    """A benchmark by its name alone. A number needs its key."""
    return ", ".join(
        value if isinstance(value, str) else f"{symbol(name)}={value_text(value)}"
        for name, value in point.items()
    )


def _heading(bars: ErrorBars) -> str:
    results, manifest = bars.results, bars.results.manifest
    when = "best checkpoint" if manifest.checkpoint == "best" else "end of training"
    if manifest.checkpoint == "last" and (bars.from_examples or results.across):
        when = ""  # an evaluation, which may have had no training
    what = ["average"] if results.across else []
    if results.tuned:
        best = "peak" if manifest.goal == "max" else "lowest"
        what.append(f"{best} over {', '.join(map(symbol, results.tuned))}")
    if what and when:
        return f"{', '.join(what)} ({when})"
    return ", ".join(what) or when or manifest.metric


def _row(bars: ErrorBars, arm: str, comparison: Comparison | None, short_of: dict[Cell, Shortfall]) -> Row:
    results, manifest = bars.results, bars.results.manifest
    cell = results.reported[arm]
    gaps = Counter(gap for each in results.arms[arm] for gap in each.gaps(manifest.metric))
    # An arm with no average still has the benchmarks that it did finish.
    shown = cell or next((each for each in results.choices[arm] if each.averages), Cell(arm, {}))
    parts = shown.averages
    flags = [
        f"{count_text(gaps[gap], 'trial')} {gap}" for gap in ("failed", "diverged", "not run") if gaps[gap]
    ]
    if parts and (lacking := sum(not part.trials and not part.planned for part in parts)):
        flags.append(f"no trials for {lacking} of the {len(parts)} to average")
    if lacking := sum(short_of[part].lacking for part in shown.parts if part in short_of):
        flags.append(f"lacks {count_text(lacking, 'example')} that another arm has")
    flags += _unlogged_at_checkpoint(results, shown)
    if cell and (split := split_flag(results, cell)):
        flags.insert(0, split)
    if cell and _examples_go_unused(results, cell):
        flags.append(f"{manifest.metric} is not the mean of its examples, so they give no error bar")
    if cell and _seeds_are_alike(results, cell):
        flags.append("every seed gave the same results: is the seed reaching the code?")
    return Row(
        arm=arm,
        sample=cell.sample(manifest.metric) if cell else None,
        across=[bars.text(part, manifest.metric) for part in parts] or ["–"] * len(results.across),
        headline=bars.text(cell, manifest.metric) + (f" @ {point_text(shown.point)}" if shown.point else ""),
        reported=[bars.text(cell, name) for name in manifest.report],
        comparison=comparison,
        flags=flags,
        status="failed" if gaps["failed"] else "unfinished" if gaps["not run"] else "done",
    )


def _unlogged_at_checkpoint(results: Results, cell: Cell) -> list[str]:
    """Such as a test score that is logged only after the last step."""
    trials = [trial for part in cell.parts for trial in part.trials.values() if trial.step is not None]
    return [
        f"no {name} at the best checkpoint of {count_text(count, 'trial')}"
        for name in results.manifest.report
        if (count := sum(name not in (trial.metrics or {}) for trial in trials))
    ]


def _examples_go_unused(results: Results, cell: Cell) -> bool:
    """Where there are no seeds to give one in their place."""
    return any(
        trial.examples and not results.scores(part, results.manifest.metric)
        for part in cell.parts
        if len(part.trials) == 1
        for trial in part.trials.values()
    )


def _seeds_are_alike(results: Results, cell: Cell) -> bool:
    """A whole number, such as a perfect score, may well repeat."""
    sample = cell.sample(results.manifest.metric)
    return sample is not None and sample.sd == 0 and not sample.mean.is_integer()
