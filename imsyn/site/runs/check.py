"""Checks one run's record, sums it up for other pages, and publishes its data."""

from datetime import datetime
from functools import partial

from msgspec import Struct

from imsyn.charts.results_table import ResultsTable, results_table
from imsyn.core.problems import Mistake, error
from imsyn.record.folder import RunFolder
from imsyn.record.manifest import encode_manifest
from imsyn.record.provenance import stale_figures
from imsyn.record.results import Results
from imsyn.record.rules import split_baseline
from imsyn.site.checking.findings import WEAKNESSES, Weakness
from imsyn.site.checking.names import Names
from imsyn.site.engine.facts import Table
from imsyn.site.engine.step import Content, Rule, Step
from imsyn.site.reading.config import PREVIEW
from imsyn.site.reading.outline import OUTLINES, Outline, place_of
from imsyn.site.reading.trials import published_manifest, results_of
from imsyn.site.runs.attachments import Attachments, public_files, view_attachments
from imsyn.site.runs.examples import WinsTable, state_disagreements
from imsyn.site.runs.exports import results_csv, results_json
from imsyn.site.runs.record_view import RecordView, view_record
from imsyn.site.runs.replicate_view import ReplicateView, view_replicate
from imsyn.stats.selection import select


class RunSummary(Struct, array_like=True, gc=False):
    name: str
    status: str
    started: datetime
    metric: str
    best: float | None
    best_text: str
    best_arm: str


class RunViews(Struct):
    """All that a run's page shows of its folder, so that an edit of its notes reads no trials."""

    record: RecordView
    replicate: ReplicateView | None
    attachments: Attachments
    wins: WinsTable | None


# By the source's path, for those that are shown and can be read.
RUNS = Table("run", RunSummary)
RUN_VIEWS = Table("run_views", RunViews, bulky=True)


def _check_run(step: Step, page: Outline) -> None:
    source = page.source
    if source.kind != "run":
        return
    step.is_draft = page.draft
    results = results_of(step, source)
    if not page.shown:
        return
    manifest = published_manifest(step, results.manifest)
    stale = {f"images/{name}" for name in stale_figures(results)}
    files = {name: file for name, file in public_files(step, page).items() if name not in stale}
    attachments = view_attachments(results, files)
    views = RunViews(
        record=view_record(results, manifest, _table(step, page, results)),
        replicate=view_replicate(results, manifest, attachments.has_experiment),
        attachments=attachments,
        wins=state_disagreements(step, page, results),
    )
    step.state(RUN_VIEWS, source.path, views)
    step.state(RUNS, source.path, _summary(results, _status(step, page, results)))
    if manifest.verification_differs:
        weakness = Weakness(place_of(source.path), "gave other results when it was run again")
        step.state(WEAKNESSES, "differs", [weakness])

    made: dict[str, Content] = {
        "manifest.json": partial(encode_manifest, manifest),
        "results.csv": partial(results_csv, results),
        "results.json": partial(results_json, source.id, results),
    }
    for name, content in (files | made).items():
        step.make(f"{source.path}/{name}", content)


def _table(step: Step, page: Outline, results: Results) -> ResultsTable:
    find_run, manifest = Names(step, page).find_run, results.manifest
    other, arm = split_baseline(manifest.baseline or "", results.arms)
    try:
        if other is not None:
            select("best", find_run(other), [manifest.metric], {"arm": arm})
    except Mistake as mistake:
        file = RunFolder(step.root / page.source.path).manifest
        step.report(error(f"the baseline can't be shown: {mistake.message}", mistake.hint, file))
    return results_table(find_run)


def _status(step: Step, page: Outline, results: Results) -> str:
    if results.status != "running":
        return results.status
    if not step.get(PREVIEW):
        return "unfinished"  # a built page outlives the moment, so it can't say that a run is still going
    step.is_volatile = True  # a runner that is killed touches no file
    return results.live_status(RunFolder(step.root / page.source.path))


def _summary(results: Results, status: str) -> RunSummary:
    manifest, best = results.manifest, results.best
    sample = best.sample(manifest.metric) if best else None
    return RunSummary(
        name=manifest.name,
        status=status,
        started=manifest.started,
        metric=manifest.metric,
        best=sample.mean if sample else None,
        best_text=results.text(best, manifest.metric),
        best_arm=best.arm if best and len(results.arms) > 1 else "",
    )


CHECK_RUN = Rule("record", OUTLINES, _check_run)
