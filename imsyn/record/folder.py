"""Where the parts of a run lie, and how runs are created, found and locked."""

import hashlib
import itertools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from imsyn.core.problems import Failure, error, suggest
from imsyn.record.labels import value_text
from imsyn.record.manifest import Manifest, Params, Status, read_manifest


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def id(self) -> str:
        return self.path.name

    @property
    def root(self) -> Path:
        """Of its notebook."""
        return self.path.parents[1]

    @property
    def experiment(self) -> Path:
        return self.path / "experiment.yaml"

    @property
    def manifest(self) -> Path:
        return self.path / "manifest.json"

    @property
    def metrics(self) -> Path:
        return self.path / "metrics.jsonl"

    @property
    def notes(self) -> Path:
        return self.path / "notes.md"

    @property
    def registered(self) -> Path:
        return self.path / "registered.md"

    @property
    def images(self) -> Path:
        return self.path / "images"

    @property
    def work(self) -> Path:
        return self.path / "work"

    def patch(self, launch: int) -> Path:
        """What was uncommitted when the run, or a later launch of it, began."""
        return self.work / (f"uncommitted-{launch}.patch" if launch else "uncommitted.patch")

    def locate(self, relative: str) -> Path:
        """A file that a trial names, which can only lie within the folder."""
        if not (path := self.path / relative).resolve().is_relative_to(self.path.resolve()):
            raise Failure(error(f"`{relative}` is outside the run's folder", file=self.metrics))
        return path

    def make_work(self) -> None:
        if not (self.work / ".gitignore").exists():
            self.work.mkdir(parents=True, exist_ok=True)
            (self.work / ".gitignore").write_text("*\n")

    @contextmanager
    def locked(self, wait: float = 1) -> Iterator[None]:
        """Be the run's one writer. The system lets go of the lock however the process ends."""
        import filelock  # slow to import, and building a site never needs it

        self.make_work()
        try:
            held = filelock.FileLock(self.work / "lock", thread_local=False).acquire(timeout=wait)
        except filelock.Timeout:
            raise Failure(error(f"another process is writing {self.id}", "Wait, or stop it.")) from None
        with held:
            yield

    def live_status(self, manifest: Manifest) -> Status:
        """The status, allowing for a runner that died without a word."""
        if manifest.status != "running":
            return manifest.status
        if (self.work / "lock").exists():
            try:
                with self.locked(wait=0):
                    pass
            except Failure:
                return "running"
        return "interrupted"


def create_run(root: Path, name: str, started: datetime) -> RunFolder:
    (root / "runs").mkdir(exist_ok=True)
    stem = f"{started:%Y%m%d_%H%M%S}_{name}"
    names = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
    while True:
        path = root / "runs" / next(names)
        try:
            path.mkdir()
        except FileExistsError:
            continue
        return RunFolder(path)


def is_run_id(reference: str) -> bool:
    return re.match(r"\d{8}_\d{6}_", reference) is not None


def list_runs(root: Path) -> list[RunFolder]:
    """Every run, oldest first."""
    manifests = (root / "runs").glob("[!_.]*/manifest.json")
    return sorted((RunFolder(path.parent) for path in manifests), key=lambda run: run.id)


def list_archived_runs(root: Path) -> list[RunFolder]:
    manifests = (root / "runs").glob("_*/*/manifest.json")
    return sorted((RunFolder(path.parent) for path in manifests), key=lambda run: run.id)


def find_run(root: Path, reference: str, as_of: str | None = None) -> RunFolder:
    """The run that a folder, an id or a name stands for.

    A name stands for its newest run. With `as_of`, a run's id, those that began after that one come last.
    """
    for path in (Path(reference), root / "runs" / reference):
        if (path / "manifest.json").is_file():
            return RunFolder(path.resolve())
    names = []
    for run in sorted(list_runs(root), key=lambda run: (run.id <= (as_of or run.id), run.id), reverse=True):
        try:
            names.append(read_manifest(run.manifest).name)
        except Failure:
            if run.id.endswith(f"_{reference}"):
                raise
            continue
        if names[-1] == reference:
            return run
    hint = suggest(reference, dict.fromkeys(names)) or "This notebook has no runs yet."
    raise Failure(error(f"no run is called `{reference}`", hint))


def trial_name(arm: str, point: Params, seed: int) -> str:
    """A file name for a trial: readable, safe on any system, and unique by its digest."""
    exact = repr([arm, *(f"{name}={value_text(value)}" for name, value in sorted(point.items()))])
    readable = re.sub(r"[^A-Za-z0-9.]+", "-", exact).strip("-.")[:80]
    digest = hashlib.blake2s(f"{exact}{sorted(point.items())}".encode(), digest_size=4).hexdigest()
    return f"{readable}-{digest}-seed{seed}".lstrip("-")
