"""Checks one run's record, sums it up for other pages, and publishes its data."""

from datetime import datetime
from functools import partial

from msgspec import Struct, structs

from imsyn.charts.results_table import ResultsTable, results_table
from imsyn.core.problems import Mistake, error
from imsyn.record.folder import RunFolder
from imsyn.record.manifest import Code, Manifest, encode_manifest
from imsyn.record.provenance import stale_figures
from imsyn.record.results import Results
from imsyn.record.rules import split_baseline
from imsyn.site.checking.attachments import ATTACHMENTS, public_files, view_attachments
from imsyn.site.checking.examples import state_disagreements
from imsyn.site.checking.exports import results_csv, results_json
from imsyn.site.checking.findings import WEAKNESSES, Weakness
from imsyn.site.checking.names import Names
from imsyn.site.engine.facts import Table
from imsyn.site.engine.step import Content, Rule, Step
from imsyn.site.reading.config import CONFIG, PREVIEW
from imsyn.site.reading.outline import OUTLINES, Outline, place_of
from imsyn.site.reading.trials import results_of
from imsyn.stats.selection import select


class RunSummary(Struct, array_like=True, gc=False):
    name: str
    status: str
    started: datetime
    metric: str
    best: float | None
    best_text: str
    best_arm: str


RUNS = Table("run", RunSummary)  # by the source's path, for those that are shown and can be read
TABLES = Table(
    "results_table", ResultsTable, bulky=True
)  # likewise. An edit of the notes needs no statistics


def _check_run(step: Step, page: Outline) -> None:
    source = page.source
    if source.kind != "run":
        return
    step.is_draft = page.draft
    results = results_of(step, source)
    if not page.shown:
        return
    step.state(TABLES, source.path, _table(step, page, results))
    state_disagreements(step, page, results)
    step.state(RUNS, source.path, _summary(results, _status(step, page, results)))
    if results.manifest.verification_differs:
        weakness = Weakness(place_of(source.path), "gave other results when it was run again")
        step.state(WEAKNESSES, "differs", [weakness])

    stale = {f"images/{name}" for name in stale_figures(results)}
    files = {name: file for name, file in public_files(step, page).items() if name not in stale}
    step.state(ATTACHMENTS, source.path, view_attachments(results, files))
    made: dict[str, Content] = {
        "manifest.json": encode_manifest(published_manifest(step, results.manifest)),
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


def published_manifest(step: Step, manifest: Manifest) -> Manifest:
    """With the repository that site.yaml names, in place of the one that the run recorded."""
    if not (repo := step.get(CONFIG).repo):
        return manifest

    def there(code: Code | None) -> Code | None:
        return code and structs.replace(code, repo=repo)

    history = [structs.replace(event, code=there(event.code)) for event in manifest.history]
    return structs.replace(manifest, code=there(manifest.code), history=history)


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
