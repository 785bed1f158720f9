"""A run's record as the templates see it: Setup, Checks, Results and Children."""

from collections import defaultdict
from dataclasses import dataclass

from imsyn.charts.results_table import ResultsTable, Row
from imsyn.record.cells import Cell
from imsyn.record.checks import Check, run_checks
from imsyn.record.labels import point_text, symbol, trial_text, value_text, values_text
from imsyn.record.manifest import Manifest, SetupRow
from imsyn.record.provenance import pinning_caveats, stale_figures
from imsyn.record.results import Results

MAX_SWEEP_ROWS = 400
MAX_METRICS = 12
MAX_SEEDS = 100
MAX_FAILURES = 20
MAX_ARMS_SEARCHED = 100


@dataclass(slots=True)
class Table:
    headings: list[str]
    rows: list[list[str]]
    left_out: int = 0


@dataclass(slots=True)
class SetupEntry:
    label: str
    shared: str
    variants: list[tuple[str, str]]  # where each holds, and what differs there


@dataclass(slots=True)
class ArmView:
    row: Row
    values: list[str]  # in the order of their seeds
    dots: list[str]  # each one's place along the strip, in percent
    mean_at: str
    x: str
    peak: str


@dataclass(slots=True)
class RecordView:
    manifest: Manifest
    seeds: list[int]
    setup: list[SetupEntry]
    differences: Table | None
    checks: list[Check]
    table: ResultsTable
    heading: str
    swept: bool  # whether a best point was chosen
    arms: list[ArmView]
    x: str
    sweep: Table | None
    failures: Table | None
    partly_pinned: bool  # whether anything but the commit made some trial
    stale_figures: int  # which the page leaves out

    @property
    def search_words(self) -> str:
        arms = (arm.row.arm for arm in self.arms[:MAX_ARMS_SEARCHED])
        return " · ".join(
            [self.manifest.name, self.manifest.metric, *arms, *(each.shared for each in self.setup)]
        )


def view_record(results: Results, manifest: Manifest, table: ResultsTable) -> RecordView:
    """`manifest` is the run's, as it is published."""
    return RecordView(
        manifest=manifest,
        seeds=results.seeds,
        setup=[*_described_setup(manifest.setup), *_shared_parameters(manifest)],
        differences=_differences(manifest),
        checks=run_checks(results),
        table=table,
        heading=table.heading,
        swept=bool(results.tuned),
        arms=_arms(results, table.rows),
        x=symbol(manifest.x or ""),
        sweep=_sweep(results),
        failures=_failures(results),
        partly_pinned=any(pinning_caveats(results)) or any(launch.code for launch in manifest.history),
        stale_figures=len(stale_figures(results)),
    )


def _described_setup(rows: list[SetupRow]) -> list[SetupEntry]:
    """Parts of a line between `·` that all arms share are said once, and the rest for each arm."""
    by_label = defaultdict(list)
    for row in rows:
        by_label[row.label].append(row)
    entries = []
    for label, variants in by_label.items():
        parts = [row.text.split(" · ") for row in variants]
        everywhere = len(variants) > 1 or not (variants[0].arms or variants[0].points)
        shared = [part for part in parts[0] if everywhere and all(part in others for others in parts)]
        own = [
            (_where(row), " · ".join(p for p in its if p not in shared))
            for row, its in zip(variants, parts, strict=True)
        ]
        entries.append(
            SetupEntry(label, " · ".join(shared), [each for each in own if each[1]][:MAX_SWEEP_ROWS])
        )
    return entries


def _where(row: SetupRow) -> str:
    return " at ".join(filter(None, [", ".join(row.arms), "; ".join(map(point_text, row.points))]))


def _settings(manifest: Manifest) -> dict[str, list[str]]:
    """Each parameter, with its value or its sweep in each arm."""
    names = dict.fromkeys(name for arm in manifest.arms.values() for name in (*arm.params, *arm.sweep))
    return {
        symbol(name): [
            values_text(arm.sweep[name]) if name in arm.sweep else value_text(arm.params.get(name, "–"))
            for arm in manifest.arms.values()
        ]
        for name in names
    }


def _shared_parameters(manifest: Manifest) -> list[SetupEntry]:
    shared = [f"{name} = {texts[0]}" for name, texts in _settings(manifest).items() if len(set(texts)) == 1]
    return [SetupEntry("parameters", " · ".join(shared), [])] if shared else []


def _differences(manifest: Manifest) -> Table | None:
    settings = {name: texts for name, texts in _settings(manifest).items() if len(set(texts)) > 1}
    if not settings:
        return None
    return Table(
        ["arm", *settings], [list(row) for row in zip(manifest.arms, *settings.values(), strict=True)]
    )


def _arms(results: Results, rows: list[Row]) -> list[ArmView]:
    manifest = results.manifest
    values = [value for row in rows if row.sample for value in row.sample.values]
    low, high = min(values, default=0), max(values, default=0)

    def place(value: float) -> str:
        """On one scale for all arms, so that the strips can be compared."""
        return f"{4 + 92 * ((value / 2 - low / 2) / (high / 2 - low / 2) if high / 2 > low / 2 else 0.5):.1f}"

    views = []
    for row in rows:
        cell, sample = results.reported[row.arm], row.sample
        shown = sample.values[:MAX_SEEDS] if sample else []
        params = results.params(cell or Cell(row.arm, {}))
        views.append(
            ArmView(
                row=row,
                values=[results.precision(manifest.metric)(value) for value in shown],
                dots=[place(value) for value in shown],
                mean_at=place(sample.mean) if sample else "",
                x=value_text(params.get(manifest.x or "", "–")),
                peak=results.precision(manifest.metric)(sample.mean) if sample else "–",
            )
        )
    return views


def _sweep(results: Results) -> Table | None:
    metrics, cells = results.metrics[:MAX_METRICS], list(results.cells())
    if not results.tuned and len(metrics) == 1 + (0 if results.across else len(results.manifest.report)):
        return None  # the results table has said it all
    rows = [
        [
            cell.arm,
            *(value_text(cell.point.get(name, "–")) for name in results.swept),
            *(results.text(cell, m) for m in metrics),
        ]
        for cell in cells[:MAX_SWEEP_ROWS]
    ]
    return Table(["arm", *map(symbol, results.swept), *metrics], rows, len(cells) - len(rows))


def _failures(results: Results) -> Table | None:
    failed = [trial for trial in results.trials if trial.metrics is None]
    rows = [
        [trial_text(t.arm, t.point), str(t.seed), t.error or "no reason given"] for t in failed[:MAX_FAILURES]
    ]
    return Table(["trial", "seed", "why it failed"], rows, len(failed) - len(rows)) if failed else None
