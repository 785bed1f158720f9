"""Records imported trials as a run, or adds them to one."""

import tempfile
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from imsyn.core.git import ask_git, remote_address
from imsyn.core.problems import Mistake, suggest
from imsyn.exp.design.experiment import read_experiment
from imsyn.exp.figures.drawing import draw_run
from imsyn.exp.importing.arranging import choose_across, find_trials
from imsyn.exp.importing.found import FoundTrial, Options, Reading
from imsyn.exp.importing.placing import Placed, place
from imsyn.exp.importing.vocabulary import find_name, short_name
from imsyn.exp.pinning.checkout import Checkout
from imsyn.exp.pinning.pin import Pin
from imsyn.record.folder import RunFolder, list_runs
from imsyn.record.manifest import Checkpoint, Code, Goal, Launch, Manifest, new_manifest, now, read_manifest
from imsyn.record.results import Results
from imsyn.record.writer import Outcome, RunWriter, check_manifest


@dataclass(frozen=True)
class Backfill:
    """What the old results can't say about themselves."""

    name: str
    goal: Goal
    baseline: str | None = None
    checkpoint: Checkpoint = "last"
    commit: str | None = None
    experiment: Path | None = None
    add: bool = False
    dry_run: bool = False


@dataclass
class Import:
    """All that an import is about to record."""

    manifest: Manifest
    placed: Placed
    left_out: dict[str, list[str]]
    namesake: RunFolder | None  # the newest imported run of that name


def import_run(
    root: Path, sources: list[Path], options: Options, about: Backfill, show: Callable[[Import], None]
) -> RunFolder | None:
    """Everything is read and checked, and given to `show`, before anything is written."""
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as held:
        reading = Reading(options, root, Path(scratch))
        trials = find_trials(sources, reading)
        manifest = _manifest(trials, reading, about)
        namesake = _namesake(root, about.name)
        writer = held.enter_context(RunWriter.reopen(namesake)) if about.add and namesake else None
        if writer:
            _check_agreement(writer.manifest, manifest)
        swept = list(dict.fromkeys([*map(short_name, options.swept), *manifest.across]))
        placed = place(trials, swept, Results.read(writer.folder) if writer else None)
        manifest.arms = placed.arms
        check_manifest(root, manifest)
        experiment = _pin(manifest, trials, root, about)
        show(Import(manifest, placed, reading.left_out, namesake))
        if about.dry_run:
            return None
        if writer is None:
            writer = held.enter_context(RunWriter.create(root, manifest))
        if placed.new:
            writer.manifest.across = list(dict.fromkeys([*writer.manifest.across, *manifest.across]))
            _record(writer, placed, experiment)
        return writer.folder


def _manifest(trials: list[FoundTrial], reading: Reading, about: Backfill) -> Manifest:
    options, metrics = reading.options, dict.fromkeys(name for trial in trials for name in trial.metrics)
    report = [find_name(metrics, name) or name for name in options.report]
    for name in set(report) - metrics.keys():
        raise Mistake(f"no trial has a metric called `{name}`", suggest(name, metrics))
    manifest = new_manifest(
        about.name,
        options.metric_in(metrics) or options.metric,
        about.goal,
        origin="import",
        baseline=about.baseline,
        checkpoint=about.checkpoint,
        across=choose_across(trials, reading),
        report=report,
    )
    manifest.started = min((trial.started for trial in trials if trial.started), default=manifest.started)
    return manifest


def _namesake(root: Path, name: str) -> RunFolder | None:
    """The one imported last, which need not be the one whose trials began last."""
    runs = [(read_manifest(run.manifest), run) for run in list_runs(root) if f"_{name}" in run.id]
    imported = [(each, run) for each, run in runs if each.name == name and each.origin == "import"]
    imported.sort(key=lambda pair: pair[0].history[0].time if pair[0].history else pair[0].started)
    return imported[-1][1] if imported else None


def _check_agreement(earlier: Manifest, manifest: Manifest) -> None:
    for option in ("metric", "goal", "checkpoint"):
        if (value := getattr(earlier, option)) != getattr(manifest, option):
            raise Mistake(f"the run's {option} is `{value}`", f"Give --{option} {value}, or leave out --add.")


def _pin(manifest: Manifest, trials: list[FoundTrial], root: Path, about: Backfill) -> str | None:
    """Note what made the results. Returns the text of the experiment, if one is given."""
    checkout = Checkout(root)
    given = _code_here(checkout, about.commit) if about.commit else None
    if about.commit and not given:
        raise Mistake(f"this repository has no commit `{about.commit}`", "Fetch it, or check --commit.")
    here = {
        commit: _code_here(checkout, commit) for commit in {t.code.commit or "" for t in trials if t.code}
    }
    for trial in trials:
        if trial.code and not trial.code.repo and (known := here[trial.code.commit or ""]):
            trial.code = Code(known.repo, known.commit, trial.code.dirty, folder=known.folder)
        trial.code = given or trial.code
    # The page says that its commit made the run, so it has one only if that made every trial.
    manifest.code = trials[0].code if all(trial.code == trials[0].code for trial in trials) else None
    manifest.submodules = bool(given and checkout.submodules(given.commit))
    if not about.experiment:
        return None
    experiment = read_experiment(about.experiment, root)
    install = Pin(checkout, experiment.text, {}).install(experiment.spec)
    manifest.install, manifest.lacks_imsyn = install.lines, install.lacks_imsyn
    return experiment.text


def _code_here(checkout: Checkout, commit: str) -> Code | None:
    full = ask_git(checkout.root, "rev-parse", "--verify", "--end-of-options", f"{commit}^{{commit}}")
    return Code(remote_address(checkout.root), full, folder=checkout.folder) if full else None


def _record(writer: RunWriter, placed: Placed, experiment: str | None) -> None:
    """A launch for each commit, so that every trial is credited to its own."""
    manifest, by_code = writer.manifest, defaultdict(list)
    for trial, record in placed.new:
        by_code[repr(trial.code)].append((trial, record))
    if any(trial.code != manifest.code for trial, _ in placed.new):
        for launch in manifest.history:
            launch.code = launch.code or manifest.code
        manifest.code = None
    for index, its in enumerate(by_code.values()):
        code = None if manifest.code else its[0][0].code
        writer.launch(Launch("extend" if manifest.history else "run", now(), code=code), experiment)
        if index == 0:
            writer.rearrange(placed.arms, placed.kept)
        for trial, record in its:
            curve, examples = (file.read_bytes() if file else b"" for file in (trial.curve, trial.examples))
            writer.add(Outcome(record, curve, examples=examples))
        writer.finish()
    manifest.finished = max(trial.finished or now() for trial, _ in placed.new)
    writer.save_manifest()
    draw_run(writer)
