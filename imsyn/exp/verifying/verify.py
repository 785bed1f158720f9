"""Chooses trials, has them run again, and records what was compared and how it came out."""

import random
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import structs

from imsyn.core.files import user_path
from imsyn.core.git import ask_git
from imsyn.core.problems import Failure, error
from imsyn.exp.design.extension import recorded_experiment
from imsyn.exp.design.spec import ArmSpec, Input, Spec
from imsyn.exp.pinning.checkout import Checkout
from imsyn.exp.verifying.compare import changed_circumstances, differences, is_timing
from imsyn.exp.verifying.rerun import CouldNotRun, cloned
from imsyn.record.cells import Cell
from imsyn.record.folder import RunFolder
from imsyn.record.labels import trial_text
from imsyn.record.manifest import Code, Difference, Manifest, Verification, VerifyOutcome, now
from imsyn.record.results import Results
from imsyn.record.trials import TrialRecord
from imsyn.record.writer import RunWriter

DIFFERENCES_KEPT = 10

_Chosen = list[tuple[Cell, TrialRecord]]


@dataclass
class _Findings:
    agreeing: list[str] = field(default_factory=list)  # trials, by name
    unexplained: list[str] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)
    circumstances: list[str] = field(default_factory=list)
    obstacles: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    ran: int = 0

    @property
    def outcome(self) -> VerifyOutcome:
        if self.unexplained:
            return "differs"
        if self.differences:
            return "differs in another environment"
        return "could not run" if self.obstacles else "identical"


def verify_run(
    root: Path, folder: RunFolder, sample: int | None, workers: int | None, device: str | None
) -> Verification:
    """`sample` is how many trials to run, or None for all."""
    experiment, checkout = recorded_experiment(folder, root), Checkout(root)
    with RunWriter.reopen(folder) as writer:
        results, manifest = Results.read(folder), writer.manifest
        chosen = _choose(results, sample)
        asked = {"workers": workers, "device": device or manifest.device}
        options = [f"--{name}={value}" for name, value in asked.items() if value]
        recorded = [name for name in results.metrics if any(name in (t.metrics or {}) for _, t in chosen)]
        compared = [name for name in recorded if name == manifest.metric or not is_timing(name)]

        findings = _Findings()
        by_launch: dict[int, dict[int, _Chosen]] = defaultdict(lambda: defaultdict(list))
        for cell, trial in chosen:
            by_launch[trial.launch][trial.seed].append((cell, trial))
        for launch, by_seed in by_launch.items():
            code, threads = manifest.code_of(launch) or Code(), manifest.environment_of(launch).get("threads")
            if not checkout.has(code.commit or ""):
                message = f"this repository lacks the pinned commit {(code.commit or '')[:7]}"
                raise Failure(error(message, "Fetch it first."))
            try:
                with cloned(checkout, code, experiment.text) as clone:
                    for trials in by_seed.values():
                        again = clone.run(
                            _experiment_of(experiment.spec, results, trials, root), options, threads
                        )
                        _compare(findings, manifest, trials, again, compared)
            except CouldNotRun as cause:
                findings.obstacles.append(str(cause))

        largest = sorted(findings.differences, key=lambda each: (each.metric != manifest.metric, -each.size))
        verification = Verification(
            now(),
            findings.outcome,
            findings.ran,
            findings.environment,
            of=sum(trial.metrics is not None for trial in results.trials),
            compared=compared if findings.ran else [],
            skipped=[name for name in recorded if name not in compared] if findings.ran else [],
            differences=largest[:DIFFERENCES_KEPT],
            differing=findings.unexplained,
            cleared=[name for name in findings.agreeing if name in manifest.differing_trials],
            circumstances=list(dict.fromkeys(findings.circumstances)),
            obstacles=list(dict.fromkeys(findings.obstacles))[:DIFFERENCES_KEPT],
            unpinned=sorted({name for launch in by_launch for name in manifest.unpinned_of(launch)}),
        )
        manifest.verifications.append(verification)
        writer.save_manifest()
    return verification


def _choose(results: Results, sample: int | None) -> _Chosen:
    """First those that differed before. Then at random, from few seeds, whose trials run side by side."""
    manifest = results.manifest
    finished = [(cell, t) for cell in results.cells() for t in cell.trials.values() if t.metrics is not None]
    if not finished:
        raise Failure(error("the run has no finished trial to verify"))
    pinned = [(cell, trial) for cell, trial in finished if _is_pinned(manifest, trial)]
    if not pinned:
        hint = "Commit the code, and run the experiment again."
        raise Failure(error("the run was not made on committed code, so there is nothing to check out", hint))
    doubted, seeds = manifest.differing_trials, {trial.seed: random.random() for _, trial in pinned}
    pinned.sort(key=lambda each: (_name(each[1]) not in doubted, seeds[each[1].seed], random.random()))
    return pinned[:sample]


def _is_pinned(manifest: Manifest, trial: TrialRecord) -> bool:
    code = manifest.code_of(trial.launch)
    return bool(code and code.commit and not code.dirty and not trial.changed)


def _name(trial: TrialRecord) -> str:
    return trial_text(trial.arm, trial.point, trial.seed)


def _experiment_of(spec: Spec, results: Results, trials: _Chosen, root: Path) -> Spec:
    """An experiment with one arm for each trial. They share a seed."""
    arms = {f"t{index}": ArmSpec(results.params(cell)) for index, (cell, _) in enumerate(trials)}
    inputs = {
        # Data that git doesn't hold is not in the clone.
        name: Input(None, str(user_path(root, given.path)), given.sha256)
        if given.path and not _git_holds(root, given.path)
        else given
        for name, given in spec.inputs.items()
    }
    single = {
        "seed": trials[0][1].seed,
        "replicates": 1,
        "params": {},
        "sweep": {},
        "baseline": None,
        "x": None,
    }
    return structs.replace(spec, arms=arms, inputs=inputs, across=[], extra_replicates=[], **single)


def _git_holds(root: Path, path: str) -> bool:
    """All of it, and not only a README in a folder of ignored data."""
    listing = ["ls-files", "--directory", "--no-empty-directory"]
    return bool(ask_git(root, *listing, "--", path)) and not ask_git(root, *listing, "--others", "--", path)


def _compare(
    findings: _Findings, manifest: Manifest, trials: _Chosen, again: Results, metrics: list[str]
) -> None:
    circumstances = list(changed_circumstances(manifest, trials[0][1].launch, again.manifest))
    findings.circumstances += circumstances
    findings.environment = again.manifest.environment
    for (cell, then), (its_cell,) in zip(trials, again.arms.values(), strict=True):
        repeated = its_cell.trials[then.seed]
        if repeated.metrics is None:
            findings.obstacles.append(repeated.error or "a trial failed")
            continue
        findings.ran += 1
        found = list(differences(cell, then, repeated, metrics))
        findings.differences += found
        if not found:
            findings.agreeing.append(_name(then))
        elif not circumstances:
            findings.unexplained.append(_name(then))
