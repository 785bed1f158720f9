"""Starts a run, or carries one on, and records each trial as it ends."""

from collections.abc import Callable, Hashable
from contextlib import closing
from pathlib import Path

from imsyn.core.files import write_atomically
from imsyn.core.problems import Failure, Problem, error
from imsyn.exp.design.extension import check_extends
from imsyn.exp.pinning.checkout import Checkout
from imsyn.exp.pinning.environment import install_lines
from imsyn.exp.running.plan import Plan
from imsyn.exp.running.repeats import repeats_earlier_run
from imsyn.exp.workers.jobs import store_outcome
from imsyn.record.folder import RunFolder, create_run
from imsyn.record.manifest import FORMAT, Code, Event, Manifest, now, read_manifest, write_manifest
from imsyn.record.starter_notes import notes_beside, start_notes
from imsyn.record.trials import TrialRecord, finish_last_line, read_trials

# Told the run and how many trials are to come, it returns what to call as each one ends.
Watcher = Callable[[RunFolder, int], Callable[[TrialRecord], None]]


def start_run(plan: Plan, watch: Watcher) -> RunFolder:
    experiment, spec = plan.experiment, plan.experiment.spec
    file = experiment.source.file.resolve()
    registered = notes_beside(file)
    checkout = plan.checkout()
    manifest = Manifest(
        format=FORMAT,
        name=spec.name,
        status="running",
        started=now(),
        metric=spec.metric,
        goal=spec.goal,
        code=checkout.snapshot(),
        install=install_lines(plan.root) if spec.install is None else spec.install,
        environment=plan.environment(),
        device=plan.asked_device,
        source=file.relative_to(plan.root).as_posix() if file.is_relative_to(plan.root) else "",
        recipe=experiment.recipe,
        repeat=registered is not None and repeats_earlier_run(experiment, plan.root),
    )
    folder = create_run(plan.root, spec.name, manifest.started)
    with folder.locked():
        start_notes(folder, spec.name, f"{manifest.started:%Y-%m-%d}", registered)
        manifest.history.append(Event("run", manifest.started, spec.replicates, experiment.size))
        _sit(folder, manifest, plan, checkout, set(), watch)
    return folder


def continue_run(
    folder: RunFolder, plan: Plan, watch: Watcher, changed_code: bool, source: Path | None
) -> None:
    """Run what the plan holds and the folder lacks. `source` is the file that extends it, if any."""
    experiment = plan.experiment
    with folder.locked():
        manifest = read_manifest(folder.manifest)
        check_extends(experiment, manifest)
        done = {trial.key for trial in read_trials(folder.metrics) if trial.metrics is not None}
        if manifest.status == "complete" and not any(plan.batches(done)):
            return
        checkout = plan.checkout(plan.root / manifest.source, *filter(None, [source]))
        other_code = None if checkout.holds(manifest.code) else checkout.snapshot()
        if other_code and not changed_code:
            raise Failure(_code_changed(folder, manifest.code or Code()))
        grew = experiment.size > manifest.planned_trials
        event = Event(
            "extend" if grew else "resume", now(), len(experiment.seeds), experiment.size, other_code
        )
        if (environment := plan.environment()) != manifest.environment:
            event.environment = environment
        if not manifest.history:
            manifest.history.append(
                Event("run", manifest.started, len(manifest.seeds), manifest.planned_trials)
            )
        manifest.history.append(event)
        _sit(folder, manifest, plan, checkout, done, watch)


def _code_changed(folder: RunFolder, code: Code) -> Problem:
    message = f"the code has changed since {folder.id} began at commit {(code.commit or '')[:7]}"
    hint = "Go back to that code, or pass --allow-changed-code: the page then says which trials used which."
    return error(message, hint)


def _sit(
    folder: RunFolder, manifest: Manifest, plan: Plan, checkout: Checkout, done: set[Hashable], watch: Watcher
) -> None:
    """One sitting: bring the folder in line with the plan, then train until done or stopped."""
    sitting = len(manifest.history) - 1
    code = manifest.code_of(sitting)
    if code and code.dirty:
        checkout.save_patch(
            folder.work / (f"uncommitted-{sitting}.patch" if sitting else "uncommitted.patch")
        )
    _adopt_plan(manifest, plan)
    write_atomically(folder.experiment, plan.experiment.text.encode())
    finish_last_line(folder.metrics)
    write_manifest(folder.manifest, manifest)

    manifest.status = "interrupted"  # unless the loop gets to its end
    try:
        report = watch(folder, sum(map(len, plan.batches(done))))
        failed = False
        with closing(plan.outcomes(folder.work, done, code, checkout)) as outcomes:
            for outcome in outcomes:
                outcome.record.sitting = sitting
                store_outcome(folder, outcome)
                failed |= outcome.record.metrics is None
                report(outcome.record)
        manifest.status, manifest.finished = "failed" if failed else "complete", now()
    finally:
        # Each trial of a command reads its code afresh, so an edit meanwhile may have reached some.
        if plan.experiment.spec.command and code and not checkout.holds(code):
            code.dirty = True
        write_manifest(folder.manifest, manifest)


def _adopt_plan(manifest: Manifest, plan: Plan) -> None:
    spec = plan.experiment.spec
    manifest.status, manifest.finished = "running", None
    manifest.arms, manifest.seeds = plan.experiment.arms, plan.experiment.seeds
    manifest.report, manifest.seed_split = spec.report, spec.seed_split
    manifest.baseline, manifest.x = spec.baseline, spec.x
    manifest.setup, manifest.evaluation = plan.setup, plan.evaluation
