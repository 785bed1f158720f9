"""Where trials run: in a snapshot, which edits can't reach, or else in place, where edits are noticed."""

import os
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Self

from imsyn.core.files import user_path
from imsyn.core.problems import Failure
from imsyn.exp.design.experiment import Experiment
from imsyn.exp.pinning.checkout import Checkout
from imsyn.exp.pinning.digests import Watch
from imsyn.exp.pinning.pin import Pin, Usage
from imsyn.exp.pinning.snapshot import Snapshot, finish_abandoned
from imsyn.exp.tasks.function import task_file

ATTEMPTS = 3  # at copying a tree that is being edited
SECONDS_BETWEEN_SYNCS = 0.5
SYNC_SHARE = 0.05  # of the time, at most


def _pin(experiment: Experiment, root: Path, inputs: dict[str, str], other_files: Iterable[Path]) -> Pin:
    """`other_files` are more experiment files of the same run, which are not its code."""
    spec, file = experiment.spec, task_file(experiment.spec.task)
    checkout = Checkout(
        root, [experiment.source.file, *other_files], user_path(root, file).resolve() if file else None
    )
    checked = [name for name, given in spec.inputs.items() if given.sha256]
    return Pin(checkout, experiment.text, {name: Path(path) for name, path in inputs.items()}, checked)


class Workspace:
    def __init__(
        self,
        experiment: Experiment,
        root: Path,
        inputs: dict[str, str],
        other_files: list[Path],
        in_place: bool,
    ) -> None:
        self.snapshot: Snapshot | None = None
        finish_abandoned(root)
        for _ in range(ATTEMPTS):
            self.pin = _pin(experiment, root, inputs, other_files)
            if in_place or not self.pin.code.commit or self._freeze():
                break
        self.cwd = self._inside(root)
        self.inputs = {
            name: str(self._inside(path, files_only=True)) for name, path in self.pin.inputs.items()
        }
        self._watches = self._watch_what_is_not_frozen()
        self.usage = Usage() if self.snapshot else self.pin.usage(self.pin.named, ())
        self._started = False
        self._syncing, self._closed, self._next_sync = threading.Lock(), threading.Event(), 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def environment(self, env: dict[str, str]) -> dict[str, str]:
        """What a worker's environment needs, so that it finds the snapshot's packages and programs first."""
        if not self.snapshot:
            return {}
        paths = {
            name: [str(self._inside(Path(each))) for each in env.get(name, "").split(os.pathsep) if each]
            for name in ("PYTHONPATH", "PATH")
        }
        paths["PYTHONPATH"] += sorted(str(self._inside(root)) for root in self.pin.packages.roots)
        return {"PWD": str(self.cwd)} | {name: os.pathsep.join(each) for name, each in paths.items() if each}

    def start(self, work: Path) -> None:
        """Deliver what trials write from now on. The run's `work` takes what can't go where it belongs."""
        self._started = True
        if self.snapshot:
            with self._syncing:
                self.snapshot.delivery.start(work)
            threading.Thread(target=self._keep_syncing, daemon=True).start()

    def after_trial(self, seconds: float | None) -> list[str]:
        """Brings `usage` up to date, and returns what may have changed under the trial."""
        if seconds is None or seconds > SECONDS_BETWEEN_SYNCS or time.monotonic() > self._next_sync:
            self.sync()
        changed = {name for watch in self._watches for name in watch.changed()}
        if self.snapshot:
            with self._syncing:
                data = self.snapshot.data.changed() - self.snapshot.delivery.written
            changed |= self._names(data) & self.usage.digests.keys()
        return sorted(changed)

    def sync(self, last: bool = False) -> None:
        with self._syncing:
            if not (self.snapshot and self._started) or self._closed.is_set():
                return
            began, snapshot = time.monotonic(), self.snapshot
            snapshot.sync(last)
            read = self._names(snapshot.read - snapshot.delivery.written)
            self.usage = self.pin.usage(read, self._names(snapshot.written()), snapshot.top)
            self._next_sync = began + (time.monotonic() - began) / SYNC_SHARE

    def close(self) -> None:
        self.sync(last=True)  # if this fails the snapshot stays, for the next launch to deliver
        with self._syncing:
            self._closed.set()
            if self.snapshot:
                self.snapshot.remove()

    def _freeze(self) -> bool:
        """Whether a copy was made of just what was pinned."""
        try:
            snapshot = Snapshot(self.pin.inventory, self.pin.named)
        except (OSError, Failure):  # a file went away, or git's folder is read-only
            return False
        if self.pin.tree_watch.changed() or Checkout(self.pin.checkout.root).head != self.pin.code.commit:
            snapshot.remove()
            return False
        self.snapshot = snapshot
        return True

    def _watch_what_is_not_frozen(self) -> list[Watch]:
        pin = self.pin
        files = pin.checkout.code_files | pin.inventory.nested.keys()
        files = files - pin.inventory.copied if self.snapshot else files | pin.named
        inputs = [name for name, path in pin.inputs.items() if self.inputs[name] == str(path)]
        return [pin.tree_watch.only(files), pin.watch_beyond_tree(inputs)]

    def _keep_syncing(self) -> None:
        while not self._closed.wait(max(SECONDS_BETWEEN_SYNCS, self._next_sync - time.monotonic())):
            with suppress(OSError):  # the next trial's end meets it again, and reports it
                self.sync()

    def _inside(self, path: Path, files_only: bool = False) -> Path:
        """Where the snapshot has its own copy of a file or folder, that."""
        inventory = self.pin.inventory
        if self.snapshot and path.is_relative_to(inventory.top):
            name = path.relative_to(inventory.top).as_posix()
            if name in inventory.copied or (not files_only and name in (".", *inventory.folders)):
                return self.snapshot.path_of(path)
        return path

    def _names(self, paths: Iterable[Path]) -> set[str]:
        return {os.path.relpath(path, self.pin.checkout.top) for path in paths}
