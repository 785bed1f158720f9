"""The one writer of run folders. The runner, `imsyn.run` and imports all record through it."""

import time
from collections.abc import Hashable
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from msgspec import Struct

from imsyn.core.files import write_atomically
from imsyn.core.problems import Mistake
from imsyn.record.baseline import pinned_baseline
from imsyn.record.checkpoint import rewind_to_best
from imsyn.record.curves import decode_curve
from imsyn.record.discovered import DiscoveredArms
from imsyn.record.folder import RunFolder, create_run, trial_name
from imsyn.record.journal import Journal
from imsyn.record.labels import trial_text
from imsyn.record.manifest import Arm, Launch, Manifest, encode_manifest, now, read_manifest
from imsyn.record.rules import check_name, check_seed, final_status, lacks_metric, unknown_names
from imsyn.record.starter_notes import start_notes
from imsyn.record.trials import TrialRecord, encode_lines, read_trials

SECONDS_BETWEEN_SAVES = 1  # of a manifest whose sweeps grow with every trial


class Outcome(Struct):
    """All that a trial left."""

    record: TrialRecord
    curve: bytes = b""
    files: dict[str, bytes] = {}
    examples: bytes = b""


class RunWriter:
    """Holds a run's lock from `create` or `reopen` until it is closed, as at the end of a `with`.

    Trials are added between `launch` and `finish`. A run that is closed in between was interrupted.
    """

    def __init__(self, folder: RunFolder, manifest: Manifest, held: ExitStack) -> None:
        self.folder, self.manifest, self._held = folder, manifest, held
        self.finished: set[Hashable] = set()  # the keys of trials that have their metrics
        self._failed: set[Hashable] = set()
        self._discovered = DiscoveredArms(manifest.across) if manifest.origin == "script" else None
        self._journal: Journal | None = None  # while trials are being recorded
        self._saved_at = 0.0

    @classmethod
    def create(cls, root: Path, manifest: Manifest, registered: str | None = None) -> Self:
        """Start a run, if it is sound. `registered` is the notes that were written beforehand."""
        check_manifest(root, manifest)
        folder = create_run(root, manifest.name, manifest.started)
        with ExitStack() as held:
            held.enter_context(folder.locked())
            start_notes(folder, manifest.name, f"{manifest.started:%Y-%m-%d}", registered)
            return cls(folder, manifest, held.pop_all())

    @classmethod
    def reopen(cls, folder: RunFolder) -> Self:
        with ExitStack() as held:
            held.enter_context(folder.locked())
            Journal(folder).recover()
            manifest, trials = read_manifest(folder.manifest), read_trials(folder.metrics)
            writer = cls(folder, manifest, held.pop_all())
        for trial in trials:
            writer._count(trial.key, trial)
        return writer

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def launch(self, launch: Launch, experiment: str | None = None) -> None:
        """Begin to record. `experiment` is the text of the file that would make the trials again."""
        self.manifest.history.append(launch)
        self.manifest.status, self.manifest.finished = "running", None
        journal = Journal(self.folder)
        journal.begin()
        self._journal = journal
        if experiment is not None:
            self.save_file(self.folder.experiment, experiment.encode())
        self.save_manifest()

    def check_new(self, trial: TrialRecord) -> None:
        """Refuse a trial that can't be added. A script asks before it trains."""
        check_seed(trial.seed)
        if trial.key in self.finished:
            message = f"the run already has the trial `{trial_text(trial.arm, trial.point, trial.seed)}`"
            raise Mistake(message, "Give this one another seed, arm or params.")

    def add(self, outcome: Outcome) -> None:
        """Record a trial. A script's has all its parameters as its point, and keeps those that vary."""
        assert self._journal, "trials are added after a launch"
        trial = outcome.record
        self.check_new(trial)
        key, name = trial.key, trial_name(trial.arm, trial.point, trial.seed)
        trial.launch = len(self.manifest.history) - 1
        if trial.metrics is not None and (reason := lacks_metric(self.manifest.metric, trial.metrics)):
            trial.metrics, trial.error = None, reason
        if outcome.examples:
            trial.examples = f"examples/{name}.jsonl"
            self.save_file(self.folder.path / trial.examples, outcome.examples)
        if outcome.curve and self.manifest.checkpoint == "best":
            rewind_to_best(trial, decode_curve(outcome.curve), self.manifest.metric, self.manifest.goal)
        if outcome.curve:
            trial.curve = f"curves/{name}.jsonl"
            self.save_file(self.folder.path / trial.curve, outcome.curve)
        for file, content in outcome.files.items():
            trial.files.append(f"files/{name}/{file}")
            self.save_file(self.folder.path / trial.files[-1], content)
        # The line goes last: a trial counts only once all its files are there.
        if self._discovered and self._discovered.place(trial):
            self._journal.replace_trials(encode_lines(self._discovered.trials()))
            self.save_manifest()
        else:
            self._journal.append_trial(encode_lines([trial]))
            if self._discovered and time.monotonic() - self._saved_at > SECONDS_BETWEEN_SAVES:
                self.save_manifest()
        self._count(key, trial)

    def rearrange(self, arms: dict[str, Arm], trials: list[TrialRecord]) -> None:
        """For an import that widens the sweep: the run's trials, at their points in these arms."""
        assert self._journal, "trials are rearranged after a launch"
        self._journal.replace_trials(encode_lines(trials))
        self.manifest.arms, self.finished, self._failed = arms, set(), set()
        self.save_manifest()
        for trial in trials:
            self._count(trial.key, trial)

    def finish(self, crashed: bool = False) -> None:
        """Say that no more trials will come. `crashed` is for a script that raised before its end.

        An option that names nothing in the run is dropped and then raised, so no trial is lost to a typo.
        """
        manifest = self.manifest
        self._update_arms()
        unsettled = self._discovered and not crashed
        mistakes = _settle_options(self.folder.root, manifest) if unsettled else []
        manifest.finished, manifest.crashed = now(), crashed
        self._end(stopped=False)
        for mistake in mistakes:
            raise mistake

    def close(self) -> None:
        with self._held:
            if self._journal:
                self._end(stopped=True)

    def save_file(self, path: Path, content: bytes) -> None:
        (self._journal.write if self._journal else write_atomically)(path, content)

    def save_manifest(self) -> None:
        self._update_arms()
        self.save_file(self.folder.manifest, encode_manifest(self.manifest))
        self._saved_at = time.monotonic()

    def _update_arms(self) -> None:
        if self._discovered:
            self.manifest.arms |= self._discovered.arms()

    def _count(self, key: Hashable, trial: TrialRecord) -> None:
        """Of two lines for one trial, the later counts."""
        self._failed.discard(key)
        self.finished.discard(key)
        (self._failed if trial.metrics is None else self.finished).add(key)

    def _end(self, stopped: bool) -> None:
        stopped |= len(self.finished) + len(self._failed) < self.manifest.planned_trials
        self.manifest.status = final_status(stopped, bool(self._failed) or self.manifest.crashed)
        self.save_manifest()
        journal, self._journal = self._journal, None
        if journal:
            journal.end()


def check_manifest(root: Path, manifest: Manifest) -> None:
    """Refuse a run that can't be started."""
    check_name(manifest.name)
    if manifest.goal not in ("max", "min"):
        raise Mistake(f"the goal can't be `{manifest.goal}`", "Choose from max, min.")
    if manifest.checkpoint not in ("last", "best"):
        raise Mistake(f"the checkpoint can't be `{manifest.checkpoint}`", "Choose from last, best.")
    if manifest.arms:  # a script's are known only once it has finished
        for mistake in _settle_options(root, manifest):
            raise mistake


def _settle_options(root: Path, manifest: Manifest) -> list[Mistake]:
    """Drop each option that names nothing, and say so. A planned run's were settled with its plan."""
    if manifest.origin == "runner":
        return []
    mistakes = dict(unknown_names(manifest.arms, manifest.baseline, manifest.x, manifest.across))
    try:
        manifest.baseline = pinned_baseline(root, manifest.baseline, manifest.arms, manifest.metric)
    except Mistake as mistake:
        mistakes["baseline"] = mistake
    for option in mistakes:
        setattr(manifest, option, [] if option == "across" else None)
    return list(mistakes.values())
