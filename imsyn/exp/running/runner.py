"""Starts a run, or carries one on, and records each trial as it ends."""

from contextlib import closing
from pathlib import Path
from typing import Protocol

from imsyn.core.problems import Failure, Problem, error
from imsyn.exp.design.extension import check_extends
from imsyn.exp.pinning.checkout import Checkout
from imsyn.exp.pinning.environment import install_lines
from imsyn.exp.running.plan import Plan
from imsyn.exp.running.repeats import repeats_earlier_run
from imsyn.record.folder import RunFolder
from imsyn.record.manifest import Code, Launch, Manifest, new_manifest, now
from imsyn.record.starter_notes import notes_beside
from imsyn.record.trials import TrialRecord
from imsyn.record.writer import RunWriter


class Progress(Protocol):
    def start(self, folder: RunFolder, trials: int) -> None: ...

    def advance(self, trial: TrialRecord) -> None: ...


def start_run(plan: Plan, progress: Progress) -> RunFolder:
    experiment, spec = plan.experiment, plan.experiment.spec
    file = experiment.source.file.resolve()
    registered = notes_beside(file)
    checkout = plan.checkout()
    manifest = new_manifest(
        spec.name,
        spec.metric,
        spec.goal,
        code=checkout.snapshot(),
        install=install_lines(plan.root) if spec.install is None else spec.install,
        environment=plan.environment(),
        device=plan.asked_device,
        source=file.relative_to(plan.root).as_posix() if file.is_relative_to(plan.root) else "",
        recipe=experiment.recipe,
        checkpoint=spec.checkpoint,
        across=spec.across,
    )
    with RunWriter.create(plan.root, manifest, registered) as writer:
        launch = Launch("run", manifest.started, spec.replicates, experiment.size)
        _train(writer, launch, plan, checkout, progress)
    return writer.folder


def continue_run(
    folder: RunFolder, plan: Plan, progress: Progress, changed_code: bool, source: Path | None
) -> None:
    """Run what the plan holds and the folder lacks. `source` is the file that extends it, if any."""
    experiment = plan.experiment
    with RunWriter.reopen(folder) as writer:
        manifest = writer.manifest
        check_extends(experiment, manifest)
        if manifest.status == "complete" and not any(plan.batches(writer.finished)):
            return
        checkout = plan.checkout(plan.root / manifest.source, *filter(None, [source]))
        other_code = None if checkout.holds(manifest.code) else checkout.snapshot()
        if other_code and not changed_code:
            raise Failure(_code_changed(folder, manifest.code or Code()))
        grew = experiment.size > manifest.planned_trials
        launch = Launch(
            "extend" if grew else "resume", now(), len(experiment.seeds), experiment.size, other_code
        )
        if (environment := plan.environment()) != manifest.environment:
            launch.environment = environment
        if not manifest.history:
            manifest.history.append(
                Launch("run", manifest.started, len(manifest.seeds), manifest.planned_trials)
            )
        _train(writer, launch, plan, checkout, progress)


def _code_changed(folder: RunFolder, code: Code) -> Problem:
    message = f"the code has changed since {folder.id} began at commit {(code.commit or '')[:7]}"
    hint = "Go back to that code, or pass --allow-changed-code: the page then says which trials used which."
    return error(message, hint)


def _train(writer: RunWriter, launch: Launch, plan: Plan, checkout: Checkout, progress: Progress) -> None:
    """Bring the folder in line with the plan, then train until done or stopped."""
    folder, manifest = writer.folder, writer.manifest
    code = launch.code or manifest.code
    if code and code.dirty:
        checkout.save_patch(folder.patch(len(manifest.history)))
    _adopt_plan(manifest, plan)
    writer.launch(launch, plan.experiment.text)
    progress.start(folder, sum(map(len, plan.batches(writer.finished))))
    try:
        with closing(plan.outcomes(folder.work, writer.finished, code, checkout)) as outcomes:
            for outcome in outcomes:
                writer.add(outcome)
                progress.advance(outcome.record)
    finally:
        if folder.registered.exists() and not manifest.repeat:
            manifest.repeat = repeats_earlier_run(folder, checkout.holds)
        # Each trial of a command reads its code afresh, so an edit meanwhile may have reached some.
        if plan.experiment.spec.command and code and not checkout.holds(code):
            code.dirty = True
    writer.finish()


def _adopt_plan(manifest: Manifest, plan: Plan) -> None:
    spec = plan.experiment.spec
    manifest.arms, manifest.seeds = plan.experiment.arms, plan.experiment.seeds
    manifest.extra_replicates = spec.extra_replicates
    manifest.report, manifest.seed_split = spec.report, spec.seed_split
    manifest.baseline, manifest.x = spec.baseline, spec.x
    manifest.setup, manifest.evaluation = plan.setup, plan.evaluation
