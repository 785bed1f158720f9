"""What a reader is given, and what it hands on."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol

from imsyn.core.problems import Failure, Problem, error
from imsyn.exp.importing.curve import Curve
from imsyn.exp.importing.vocabulary import find_name, short_name
from imsyn.exp.tasks.examples import EXAMPLES_FILE, ExampleLog, logged_examples
from imsyn.record.manifest import Code, Params
from imsyn.record.trials import Metrics


@dataclass(frozen=True)
class Options:
    """What the user has said about the source."""

    metric: str
    arm: str | None = None
    seed: str | None = None
    sweep: tuple[str, ...] = ()
    across: tuple[str, ...] = ()
    report: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    layout: str | None = None
    extract: dict[str, str] = field(default_factory=dict)
    step: str | None = None
    example: str | None = None
    early_stopping: bool = False

    @property
    def swept(self) -> list[str]:
        return list(dict.fromkeys([*self.sweep, *self.across]))

    @property
    def settings(self) -> list[str]:
        """The names that are said to be parameters."""
        return [name for name in (self.arm, self.seed, *self.swept) if name]

    def ignores(self, name: str) -> bool:
        return find_name(self.ignore, name) is not None

    def metric_in(self, metrics: Metrics) -> str | None:
        """The run's metric, as these have it: tables drop a tracker's prefix."""
        return next((name for name in (self.metric, short_name(self.metric)) if name in metrics), None)


@dataclass(slots=True, eq=False)
class FoundTrial:
    """A reader fills in what its source says. The rest is worked out from the path, name and parameters."""

    file: Path
    line: int | None = None
    folder: Path | None = None  # that is this trial's own, or its tracker's, so its other files add nothing
    place: Path | None = None  # whose path describes it: by default its folder, or its file
    id: str = ""  # that the source knows it by
    name: str = ""  # of its run, in a tracker or a table
    group: str = ""  # a tracker's experiment or group
    kind: str = ""
    is_row: bool = False  # of a table that says whose each row is, so that its file does not

    arm: str = ""
    point: Params = field(default_factory=dict)
    seed: int | None = None
    params: Params = field(default_factory=dict)
    unsure: Params = field(default_factory=dict)  # that could be settings or measurements

    metrics: Metrics = field(default_factory=dict)
    curve: Path | None = None  # in the scratch folder, since all curves together may not fit in memory
    thinned: set[str] = field(default_factory=set)  # metrics of which the curve has only some steps
    examples: Path | None = None
    counter: str = ""  # what counts its steps
    last_step: float | None = None
    planned_steps: float | None = None  # where the source says, and nothing says that it stopped early
    error: str | None = None

    started: datetime | None = None
    finished: datetime | None = None
    code: Code | None = None
    remarks: list[str] = field(default_factory=list)  # on what was left out of it

    @property
    def where(self) -> str:
        return self.name or os.path.relpath(self.file) + (f":{self.line}" if self.line else "")

    def problem(self, message: str, hint: str = "") -> Problem:
        return error(message, hint, self.file, self.line)


class LacksMetric(Failure):
    """A file is of the kind, but the run's metric can't be had from it. Others beside it may do."""


@dataclass
class Reading:
    """One import at work."""

    options: Options
    root: Path
    scratch: Path
    left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by the reason

    def leave_out(self, reason: str, *things: str) -> None:
        self.left_out[reason] += things

    def leave_out_names(self, names: Iterable[str]) -> None:
        self.leave_out("as private, or no setting or number", *names)

    def keep_curve(self, trial: FoundTrial, curve: Curve, counter: str) -> None:
        """The last values are the trial's result, where it has no other."""
        if self.options.step and (named := find_name(curve.series, self.options.step)):
            curve, counter = curve.counted_by(named), named
        for name in [name for name in curve.series if name == "step" or self.options.ignores(name)]:
            del curve.series[name]
        trial.metrics = curve.last_values() | trial.metrics
        trial.unsure = curve.settings() | trial.unsure
        trial.thinned = curve.thinned
        if curve.restarted:
            trial.remarks.append("steps that were logged again after a restart")
        if curve.series:
            trial.counter, trial.last_step = counter, curve.last_step()
            trial.curve = self.new_folder() / "curve.jsonl"
            trial.curve.write_bytes(curve.encode())

    def keep_examples(self, trial: FoundTrial, rows: Iterable[dict[str, Any]]) -> None:
        folder = self.new_folder()
        trial.examples = folder / EXAMPLES_FILE
        try:
            ExampleLog(trial.examples).add(rows, trial.metrics)
        except ValueError as cause:
            raise Failure(trial.problem(str(cause))) from None
        trial.examples.write_bytes(logged_examples(folder, self.root))

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))


class Reader(Protocol):
    KIND: str

    def recognises(self, file: Path, options: Options) -> bool: ...

    def read(self, files: list[Path], reading: Reading) -> Iterable[FoundTrial]: ...


def require(library: str, file: Path, package: str = "") -> None:
    if not find_spec(library):
        hint = f"Install it with `pip install {package or library}`."
        raise LacksMetric(error(f"reading this needs {library}", hint, file))
