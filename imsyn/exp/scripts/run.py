"""`imsyn.run`: recording from a script or Jupyter notebook that does its own looping."""

import argparse
import os
import re
import shlex
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from imsyn.core.privacy import MASK, is_secret, mask_arguments, without_secrets
from imsyn.core.problems import suggest
from imsyn.core.root import find_root
from imsyn.exp.figures.drawing import draw_run, save_figure
from imsyn.exp.pinning.checkout import Checkout
from imsyn.exp.pinning.environment import describe_environment, install_lines
from imsyn.exp.tasks.trial import Trial
from imsyn.exp.workers.jobs import Job, exception_text, store_outcome
from imsyn.record.discovered import DiscoveredArm
from imsyn.record.folder import RunFolder, check_name, create_run
from imsyn.record.manifest import FORMAT, Goal, Manifest, Params, Status, now, write_manifest
from imsyn.record.starter_notes import start_notes
from imsyn.record.trials import TrialRecord, trial_key, write_trials

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Run:
    """A run being recorded. `imsyn.run` makes one."""

    def __init__(self, root: Path, folder: RunFolder, manifest: Manifest) -> None:
        self._root, self._folder, self._manifest = root, folder, manifest
        self._arms: dict[str, DiscoveredArm] = defaultdict(DiscoveredArm)
        self._ended: list[tuple[TrialRecord, Params]] = []
        self._finished: set[object] = set()

    @property
    def dir(self) -> Path:
        """The run's folder."""
        return self._folder.path

    @contextmanager
    def trial(
        self, seed: int = 0, arm: str = "main", params: Mapping[str, Any] | None = None
    ) -> Iterator[Trial]:
        """Record one training. The last values that it logs are its result.

        Parameters that differ between the trials of an arm become that arm's sweep.
        """
        given = dict(params or {})
        recorded = {
            str(name): self._recordable(str(name), value) for name, value in given.items() if name != "seed"
        }
        job = Job(str(arm), recorded, int(seed))
        if trial_key(job.arm, recorded, job.seed) in self._finished:
            raise ValueError(
                f"arm {arm!r} already has a trial with seed {seed} and these parameters, which this one "
                "would replace. Give it another seed, arm or params."
            )
        trial = Trial(given, job.seed, "cpu", self._folder.work / job.name)
        (trial.dir / "show").mkdir(parents=True, exist_ok=True)
        failure, started = None, time.perf_counter()
        try:
            yield trial
            if (metric := self._manifest.metric) not in trial.metrics:
                raise ValueError(f"the trial never logged `{metric}`. {suggest(metric, trial.metrics)}")
            self._finished.add(trial_key(job.arm, recorded, job.seed))
        except BaseException as cause:
            failure = exception_text(cause, self._root)
            raise
        finally:
            outcome = job.outcome(trial, self._root, time.perf_counter() - started, failure)
            self._place(outcome.record, recorded)
            store_outcome(self._folder, outcome, job.name)

    def save_figure(self, figure: "Figure", name: str, caption: str = "") -> Path:
        """Put a matplotlib figure on the run's page."""
        file = save_figure(self._folder, self._manifest, name, figure)
        self._manifest.captions[file] = caption or self._manifest.captions[file]
        write_manifest(self._folder.manifest, self._manifest)
        return self._folder.images / file

    def _place(self, record: TrialRecord, params: Params) -> None:
        """Give a trial its point, now that it is known which parameters vary."""
        arm = self._arms[record.arm]
        swept_before = len(arm.swept)
        arm.add(params)
        if len(arm.swept) > swept_before:
            # The one time that lines are written again: earlier trials gain the newly swept parameter.
            for earlier, its_params in self._ended:
                earlier.point = self._arms[earlier.arm].point(its_params)
            write_trials(self._folder.metrics, [earlier for earlier, _ in self._ended])
        record.point = arm.point(params)
        self._ended.append((record, params))
        if (found := arm.arm()) != self._manifest.arms.get(record.arm):
            self._manifest.arms[record.arm] = found
            write_manifest(self._folder.manifest, self._manifest)

    def _recordable(self, name: str, value: Any) -> Any:
        """A parameter as plain JSON, without credentials or home paths."""
        if isinstance(value, Mapping):
            return {str(key): self._recordable(str(key), item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._recordable(name, item) for item in value]
        plain = msgspec.json.decode(msgspec.json.encode(value, enc_hook=_plain, order="deterministic"))
        if isinstance(plain, dict | list):
            return self._recordable(name, plain)
        if isinstance(plain, str):
            return MASK if is_secret(name, plain) else without_secrets(plain, self._root)
        return plain


def _plain(value: Any) -> Any:
    if isinstance(value, argparse.Namespace):
        return vars(value)
    if hasattr(value, "tolist"):  # numpy and torch
        return value.tolist()
    # An object's address would make every trial a point of its own.
    return getattr(value, "__name__", None) or re.sub(r" at 0x\w+", "", str(value))


@contextmanager
def run(
    name: str,
    *,
    metric: str,
    goal: Goal,
    report: Sequence[str] = (),
    baseline: str | None = None,
    x: str | None = None,
) -> Iterator[Run]:
    """Record a run in the notebook around the current folder. The options are experiment.yaml's."""
    check_name(name)
    if goal not in ("max", "min"):
        raise ValueError(f'goal is "max" or "min", not {goal!r}')
    root = find_root()
    script = getattr(sys.modules["__main__"], "__file__", None)
    from_script = script is not None and Path(script).is_file() and "ipykernel" not in sys.modules
    checkout = Checkout(root, entry=Path(script).resolve() if script and from_script else None)
    manifest = Manifest(
        format=FORMAT,
        name=name,
        status="running",
        started=now(),
        metric=metric,
        goal=goal,
        origin="script",
        code=checkout.snapshot(),
        report=[report] if isinstance(report, str) else list(report),
        baseline=baseline,
        x=x,
        install=install_lines(root),
        command=_own_command(root) if from_script else "",
        environment=describe_environment(),
    )
    folder = create_run(root, name, manifest.started)
    with folder.locked():
        start_notes(folder, name, f"{manifest.started:%Y-%m-%d}")
        if manifest.code and manifest.code.dirty:
            checkout.save_patch(folder.work / "uncommitted.patch")
        folder.metrics.touch()
        write_manifest(folder.manifest, manifest)
        recording = Run(root, folder, manifest)
        try:
            yield recording
            manifest.status = "complete"
        except BaseException as cause:
            manifest.status = _status_after(cause)
            raise
        finally:
            manifest.finished = now()
            write_manifest(folder.manifest, manifest)
            draw_run(folder)


def _status_after(cause: BaseException) -> Status:
    if isinstance(cause, SystemExit) and not cause.code:
        return "complete"
    return "interrupted" if isinstance(cause, KeyboardInterrupt) else "failed"


def _own_command(root: Path) -> str:
    """How this script was started, as a reader would type it at the notebook's root."""
    arguments = [without_secrets(argument, root) for argument in mask_arguments(sys.orig_argv[1:])]
    here = os.path.relpath(Path.cwd(), root)
    # Quoting would keep the shell from expanding `~`.
    words = [
        f"~/{shlex.quote(word[2:])}" if word.startswith("~/") else shlex.quote(word) for word in arguments
    ]
    return ("" if here == "." else f"cd {shlex.quote(here)}\n") + " ".join(["python", *words])
