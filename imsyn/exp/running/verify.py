"""Runs some of a run's trials again from its pinned commit, and compares.

The pinned code is driven through `imsyn exp run` and read back from the run folder that it writes. Those two
hold still between versions, so this works even where the pinned code includes an older imsyn.
"""

import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec import structs

from imsyn.core.files import user_path
from imsyn.core.git import ask_git, git
from imsyn.core.problems import Failure, error
from imsyn.core.yamlfile import dump_yaml
from imsyn.exp.design.extension import recorded_experiment
from imsyn.exp.design.spec import ArmSpec, Input, Spec
from imsyn.record.folder import RunFolder, list_runs
from imsyn.record.labels import trial_text
from imsyn.record.manifest import Code, Manifest, Verification, VerifyOutcome, now
from imsyn.record.results import Results
from imsyn.record.trials import TrialRecord
from imsyn.record.writer import RunWriter

# These measure the machine, and never repeat.
_TIMING = re.compile(
    r"(^|[\W_])(time|runtime|seconds?|secs?|ms|elapsed|duration|throughput|per_s)($|[\W_])", re.IGNORECASE
)


@dataclass(frozen=True)
class Verified:
    verification: Verification
    differences: list[str]
    environment_changes: list[str]


def verify_run(
    root: Path, folder: RunFolder, sample: int | None, workers: int | None, device: str | None
) -> Verified:
    """`sample` is how many trials to run, or None for all."""
    spec = recorded_experiment(folder, root).spec
    with RunWriter.reopen(folder) as writer:
        results = Results.read(folder)
        manifest = writer.manifest
        asked = {"workers": workers, "device": device or manifest.device}
        options = [f"--{name}={value}" for name, value in asked.items() if value]
        groups = defaultdict(list)
        for trial in _choose(results, sample):
            groups[trial.launch, trial.seed].append(trial)
        if not groups:
            raise Failure(error(f"{folder.id} has no finished trial to verify"))
        differences, changes, unexplained = [], [], False
        for (launch, _), trials in groups.items():
            code, experiment = _pinned(root, manifest, launch), _experiment_of(spec, manifest, trials, root)
            again = _run_again(root, code, experiment, options)
            changed = _changes(manifest.environment_of(launch), again.manifest.environment)
            found = list(_differences(trials, again))
            differences += found
            changes += changed
            # Other hardware can change the numbers. It is no excuse for a trial that no longer runs.
            unexplained |= bool(found) and (not changed or again.manifest.status != "complete")
        outcome: VerifyOutcome = "differs in another environment" if differences else "identical"
        count, environment = sum(map(len, groups.values())), again.manifest.environment
        manifest.verifications.append(
            Verification(now(), "differs" if unexplained else outcome, count, environment)
        )
        writer.save_manifest()
    return Verified(manifest.verifications[-1], differences, list(dict.fromkeys(changes)))


def _choose(results: Results, sample: int | None) -> list[TrialRecord]:
    """At random, but from as few seeds as possible, since one seed's trials can run side by side."""
    finished = [trial for trial in results.trials if trial.metrics is not None]
    seeds = {trial.seed: random.random() for trial in finished}
    return sorted(finished, key=lambda trial: (seeds[trial.seed], random.random()))[:sample]


def _pinned(root: Path, manifest: Manifest, launch: int) -> Code:
    code = manifest.code_of(launch)
    if code is None or code.commit is None or code.dirty:
        hint = "Commit the code, and run the experiment again."
        raise Failure(error("the run was not made on committed code, so there is nothing to check out", hint))
    if ask_git(root, "cat-file", "-e", f"{code.commit}^{{commit}}") is None:
        raise Failure(error(f"this repository lacks the pinned commit {code.commit[:7]}", "Fetch it first."))
    return code


def _experiment_of(spec: Spec, manifest: Manifest, trials: list[TrialRecord], root: Path) -> Spec:
    """An experiment with one arm for each trial. They share a seed."""
    arms = {f"t{i}": ArmSpec(manifest.arms[trial.arm].params | trial.point) for i, trial in enumerate(trials)}
    inputs = {
        # Data that git doesn't hold is not in the checkout.
        name: Input(None, str(user_path(root, given.path)), given.sha256)
        if given.path and not ask_git(root, "ls-files", "--", given.path)
        else given
        for name, given in spec.inputs.items()
    }
    single = {"seed": trials[0].seed, "replicates": 1, "params": {}, "sweep": {}, "baseline": None, "x": None}
    return structs.replace(spec, arms=arms, inputs=inputs, across=[], extra_replicates=[], **single)


def _run_again(root: Path, code: Code, spec: Spec, options: list[str]) -> Results:
    top = Path(git(root, "rev-parse", "--show-toplevel")).resolve()
    with tempfile.TemporaryDirectory() as temporary:
        clone = Path(temporary).resolve() / "clone"
        git(root, "clone", "--quiet", "--shared", "--no-checkout", str(top), str(clone))
        git(clone, "checkout", "--quiet", "--detach", code.commit or "")
        notebook = clone / code.folder
        shutil.rmtree(notebook / "runs", ignore_errors=True)
        (notebook / "site_src").mkdir(parents=True, exist_ok=True)  # which marks it as the root
        file = Path(temporary, "experiment.yaml")
        file.write_text(dump_yaml(msgspec.to_builtins(spec)), encoding="utf-8")
        # Whatever is installed from the working tree must be found in the checkout first.
        installed = [Path(entry).resolve() for entry in sys.path if entry and "site-packages" not in entry]
        moved = (clone / path.relative_to(top) for path in installed if path.is_relative_to(top))
        paths = [notebook, notebook / "src", *moved, os.environ.get("PYTHONPATH", "")]
        env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))}
        if data := env.get("IMSYN_DATA"):
            env["IMSYN_DATA"] = str(user_path(Path.cwd(), data).resolve())
        command = [sys.executable, "-m", "imsyn", "exp", "run", str(file), *options]
        done = subprocess.run(command, cwd=notebook, env=env, capture_output=True, text=True)
        runs = [Results.read(run) for run in list_runs(notebook)]
        if not runs or runs[0].manifest.status not in ("complete", "failed"):
            raise Failure(error(f"the pinned code could not be run:\n{done.stderr.strip()}"))
        return runs[0]


def _changes(before: dict[str, str], after: dict[str, str]) -> list[str]:
    """imsyn's own version is no excuse: it does none of a user's arithmetic, and pins its own."""
    names = (name for name in before if name != "imsyn" and after.get(name, before[name]) != before[name])
    return [f"{name} was {before[name]} and is {after[name]}" for name in names]


def _differences(trials: list[TrialRecord], repeated: Results) -> Iterator[str]:
    for then, (cell,) in zip(trials, repeated.arms.values(), strict=True):
        name, again = trial_text(then.arm, then.point, then.seed), cell.trials.get(then.seed)
        if again is None or again.metrics is None:
            yield f"{name} failed: {again.error if again else 'it did not run'}"
            continue
        for metric, value in (then.metrics or {}).items():
            repeats = metric == repeated.manifest.metric or not _TIMING.search(metric)
            if repeats and again.metrics.get(metric) != value:
                yield f"{name}: {metric} was {value} and is {again.metrics.get(metric)}"
