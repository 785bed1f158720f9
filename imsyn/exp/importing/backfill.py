"""Writes imported trials as a run."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from imsyn.core.git import ask_git, remote_address
from imsyn.core.privacy import is_secret, scrub, without_secrets
from imsyn.core.problems import Failure, error
from imsyn.exp.design.experiment import read_experiment
from imsyn.exp.figures.drawing import draw_run
from imsyn.exp.importing.found import Columns, FoundTrial
from imsyn.exp.importing.rows import short_name
from imsyn.exp.importing.table import TableReader
from imsyn.exp.importing.tensorboard import read_logs
from imsyn.exp.pinning.checkout import Checkout
from imsyn.exp.pinning.install import Install
from imsyn.exp.pinning.pin import Pin
from imsyn.record.discovered import DiscoveredArm
from imsyn.record.folder import RunFolder
from imsyn.record.labels import value_text
from imsyn.record.manifest import MAX_TRIALS, Arm, Checkpoint, Code, Goal, Launch, new_manifest
from imsyn.record.rules import check_seed
from imsyn.record.trials import TrialRecord, encode_lines, trial_key
from imsyn.record.writer import Outcome, RunWriter


@dataclass(frozen=True)
class Backfill:
    """What the old results can't say about themselves."""

    name: str
    goal: Goal
    baseline: str | None = None
    checkpoint: Checkpoint = "last"
    across: tuple[str, ...] = ()
    commit: str | None = None
    experiment: Path | None = None


def import_run(root: Path, source: Path, columns: Columns, about: Backfill) -> RunFolder:
    """Everything is read and checked before the folder is made."""
    is_log = source.is_dir() or "tfevents" in source.name
    found = read_logs(source, columns) if is_log else TableReader(source, columns).read()
    for trial in found.trials:
        trial.arm = without_secrets(trial.arm, root)
        trial.point = {
            k: without_secrets(v, root) if isinstance(v, str) else v for k, v in trial.point.items()
        }
    _check_trials(found.trials, source)
    arms = _arms(found.trials, root)
    experiment = read_experiment(about.experiment, root) if about.experiment else None
    checkout = Checkout(root)
    code = _pinned(checkout, about.commit) if about.commit else None
    install = Pin(checkout, experiment.text, {}).install(experiment.spec) if experiment else Install("")
    manifest = new_manifest(
        about.name,
        found.metric,
        about.goal,
        arms=arms,
        origin="import",
        baseline=about.baseline,
        checkpoint=about.checkpoint,
        across=[short_name(name) for name in about.across],
        code=code,
        submodules=bool(code and checkout.submodules(code.commit)),
        install=install.lines,
        lacks_imsyn=install.lacks_imsyn,
    )
    with RunWriter.create(root, manifest) as writer:
        writer.launch(Launch("run", manifest.started), experiment.text if experiment else None)
        for trial in found.trials:
            metrics = None if trial.error else trial.metrics
            record = TrialRecord(trial.arm, trial.point, trial.seed, metrics, trial.error)
            writer.add(Outcome(record, encode_lines(trial.curve)))
        writer.finish()
        draw_run(writer)
    return writer.folder


def _check_trials(trials: list[FoundTrial], source: Path) -> None:
    if not 0 < len(trials) <= MAX_TRIALS:
        raise Failure(
            error(f"there are {len(trials):,} trials here, and a run has 1 to {MAX_TRIALS:,}", "", source)
        )
    seen = set()
    for trial in trials:
        check_seed(trial.seed)
        if (key := trial_key(trial.arm, trial.point, trial.seed)) in seen:
            message = f"two trials have the arm `{trial.arm}` and seed {trial.seed}"
            raise Failure(error(message, "Give each its own folder, like `wide/seed1`.", source, trial.line))
        seen.add(key)


def _arms(trials: list[FoundTrial], root: Path) -> dict[str, Arm]:
    """Besides its sweep, an arm keeps the settings that all its trials share, unless they are private."""
    sweeps: dict[str, DiscoveredArm] = {}
    settings: dict[str, DiscoveredArm] = defaultdict(DiscoveredArm)
    for trial in trials:
        sweeps.setdefault(trial.arm, DiscoveredArm(list(trial.point))).add(trial.point)
        settings[trial.arm].add(trial.params)

    def is_public(name: str, text: str) -> bool:
        return not is_secret(name, text) and scrub(text, root) == text and "@" not in text

    return {
        arm: Arm(
            {k: v for k, v in settings[arm].arm().params.items() if is_public(k, value_text(v))},
            sweep.arm().sweep,
        )
        for arm, sweep in sweeps.items()
    }


def _pinned(checkout: Checkout, commit: str) -> Code:
    if full := ask_git(checkout.root, "rev-parse", "--verify", "--end-of-options", f"{commit}^{{commit}}"):
        return Code(remote_address(checkout.root), full, folder=checkout.folder)
    raise Failure(error(f"this repository has no commit `{commit}`", "Fetch it, or check --commit."))
