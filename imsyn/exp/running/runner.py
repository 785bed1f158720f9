"""Starts a run, or carries one on, and records each trial as it ends."""

from contextlib import closing
from pathlib import Path
from typing import Protocol

from imsyn.core.problems import Failure, Problem, error
from imsyn.exp.design.extension import check_extends
from imsyn.exp.pinning.pin import Usage
from imsyn.exp.pinning.workspace import Workspace
from imsyn.exp.running.plan import Plan
from imsyn.exp.running.repeats import repeats_earlier_run
from imsyn.record.folder import RunFolder
from imsyn.record.manifest import Code, Launch, Manifest, new_manifest, now
from imsyn.record.provenance import names_text
from imsyn.record.starter_notes import notes_beside, path_in_commit
from imsyn.record.trials import TrialRecord
from imsyn.record.writer import RunWriter


class Progress(Protocol):
    def start(self, folder: RunFolder, trials: int) -> None: ...

    def advance(self, trial: TrialRecord) -> None: ...


def start_run(plan: Plan, progress: Progress) -> RunFolder:
    experiment, spec = plan.experiment, plan.experiment.spec
    file = experiment.source.file.resolve()
    registered = notes_beside(file)
    with plan.workspace() as workspace:
        pin, install = workspace.pin, workspace.pin.install(spec)
        manifest = new_manifest(
            spec.name,
            spec.metric,
            spec.goal,
            code=pin.code,
            submodules=bool(pin.submodules),
            install=install.lines,
            lacks_imsyn=install.lacks_imsyn,
            environment=plan.environment(),
            device=plan.asked_device,
            source=file.relative_to(plan.root).as_posix() if file.is_relative_to(plan.root) else "",
            recipe=experiment.recipe,
            checkpoint=spec.checkpoint,
            across=spec.across,
        )
        if registered and pin.code.commit:
            manifest.registered_in = path_in_commit(file, registered, pin.code.commit)
        with RunWriter.create(plan.root, manifest, registered) as writer:
            launch = Launch("run", manifest.started, spec.replicates, experiment.size)
            _train(writer, launch, plan, workspace, progress)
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
        grew = experiment.size > manifest.planned_trials
        launch = Launch("extend" if grew else "resume", now(), len(experiment.seeds), experiment.size)
        if (environment := plan.environment()) != manifest.environment:
            launch.environment = environment
        if not manifest.history:
            manifest.history.append(
                Launch("run", manifest.started, len(manifest.seeds), manifest.planned_trials)
            )
        if not manifest.drawn_from:  # the first release didn't say, and its figures may be behind already
            manifest.drawn_from = dict.fromkeys(
                manifest.captions, len(writer.finished) if manifest.finished else 0
            )
        with plan.workspace(plan.root / manifest.source, *filter(None, [source])) as workspace:
            launch.changed = workspace.pin.differences(manifest.code, _digests_of(manifest))
            if launch.changed and not changed_code:
                raise Failure(_code_changed(folder, launch.changed))
            launch.code = workspace.pin.code if launch.changed else None
            _train(writer, launch, plan, workspace, progress)


def _digests_of(manifest: Manifest) -> dict[str, str]:
    """Of all that the run's trials have used while on its own code."""
    launches = [launch for launch in reversed(manifest.history) if launch.code is None]
    return {name: digest for launch in launches for name, digest in launch.digests.items()}


def _code_changed(folder: RunFolder, names: list[str]) -> Problem:
    message = f"the code has changed since {folder.id} began: {names_text(names, most=20)}"
    hint = "Go back to that code, or pass --allow-changed-code: the page then says which trials used which."
    return error(message, hint)


def _train(writer: RunWriter, launch: Launch, plan: Plan, workspace: Workspace, progress: Progress) -> None:
    """Bring the folder in line with the plan, then train until done or stopped."""
    folder, manifest, pin = writer.folder, writer.manifest, workspace.pin
    code = launch.code or manifest.code or Code()
    pin.begin(launch, folder.patch(len(manifest.history)))
    _adopt_plan(manifest, plan)
    writer.launch(launch, plan.experiment.text)
    progress.start(folder, sum(map(len, plan.batches(writer.finished))))
    digests = dict(launch.digests) if launch.code else _digests_of(manifest)
    usage, conflicts = Usage(), list[str]()
    try:
        with closing(plan.train(folder, writer.finished, workspace, digests)) as reports:
            for report in reports:
                if report.usage != usage:
                    usage, conflicts = report.usage, report.usage.add_to(launch, code)
                    writer.save_manifest()
                for outcome in report.outcomes:
                    outcome.record.changed = outcome.record.changed + conflicts
                    writer.add(outcome)
                    progress.advance(outcome.record)
    finally:
        if not plan.cluster:
            workspace.sync()
            workspace.usage.add_to(launch, code)
        if folder.registered.exists() and not manifest.repeat:
            manifest.repeat = repeats_earlier_run(folder, pin.has_code)
    writer.finish()


def _adopt_plan(manifest: Manifest, plan: Plan) -> None:
    spec = plan.experiment.spec
    manifest.arms, manifest.seeds = plan.experiment.arms, plan.experiment.seeds
    manifest.extra_replicates = spec.extra_replicates
    manifest.report, manifest.seed_split = spec.report, spec.seed_split
    manifest.baseline, manifest.x = spec.baseline, spec.x
    manifest.setup, manifest.evaluation = plan.setup, plan.evaluation
