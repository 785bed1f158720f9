"""manifest.json: what a run set out to do, on which code, and how far it got."""

import itertools
import math
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from imsyn.core.files import read_text
from imsyn.core.git import public_address
from imsyn.core.problems import Failure, error

FORMAT = 1
MAX_TRIALS = 1_000_000

Params = dict[str, Any]
Goal = Literal["max", "min"]
Checkpoint = Literal["last", "best"]
Status = Literal["running", "interrupted", "failed", "complete"]
VerifyOutcome = Literal["identical", "differs", "differs in another environment", "could not run"]


class Arm(Struct):
    params: Params = {}
    sweep: dict[str, list[Any]] = {}

    def points(self) -> list[Params]:
        grid = itertools.product(*self.sweep.values())
        return [dict(zip(self.sweep, values, strict=True)) for values in grid]

    def size(self) -> int:
        return math.prod(map(len, self.sweep.values()))


class ExtraReplicates(Struct, forbid_unknown_fields=True):
    """A point that has more seeds than the rest of its run."""

    arm: str
    point: Params
    replicates: int


class Code(Struct):
    repo: str | None = None
    commit: Annotated[str, Meta(pattern="^[0-9a-fA-F]{7,64}$")] | None = None
    dirty: bool = False
    changes: str | None = None  # a digest of what was uncommitted
    folder: str = ""  # the notebook's root within the repository

    def __post_init__(self) -> None:
        self.repo = public_address(self.repo or "")


class SeedSplit(Struct, forbid_unknown_fields=True):
    low: float
    high: float


class SetupRow(Struct, omit_defaults=True):
    """One line of a task's description of itself, and where it holds (nowhere named: everywhere)."""

    label: str
    text: str
    arms: list[str] = []
    points: list[Params] = []


class Launch(Struct, omit_defaults=True):
    """One time that trials were added to a run: when it began, or was resumed or extended."""

    action: Literal["run", "resume", "extend"]
    time: datetime
    seeds: int = 0
    planned: int = 0  # trials in the plan from then on; none in a run without one
    # These two are given where they differ from the manifest's.
    code: Code | None = None
    environment: dict[str, str] = {}
    # Files are named from the repository's top; others are `input NAME` and `package NAME`.
    changed: list[str] = []  # what differed from the run's, where that was allowed
    digests: dict[str, str] = {}  # of uncommitted code, and of whatever else the trials read
    unpinned: list[str] = []  # what the trials used, apart from code, that the commit doesn't hold


class Difference(Struct):
    trial: str
    metric: str
    was: float | int | None
    again: float | int | None
    seed_sd: float | None  # at that trial's point

    @property
    def size(self) -> float:
        return math.inf if self.was is None or self.again is None else abs(self.again - self.was)


class Verification(Struct, omit_defaults=True):
    time: datetime
    outcome: VerifyOutcome
    trials: int  # that ran again
    environment: dict[str, str] = {}
    of: int = 0  # the finished trials that the run then had
    compared: list[str] = []  # metrics
    skipped: list[str] = []
    differences: list[Difference] = []  # the largest
    differing: list[str] = []  # the trials that differed with nothing to explain it
    cleared: list[str] = []  # those that had differed before, and now agreed
    circumstances: list[str] = []  # what was not as in the run
    obstacles: list[str] = []  # why trials could not run
    unpinned: list[str] = []


class Manifest(Struct, kw_only=True, omit_defaults=True):
    format: int
    name: str
    status: Status
    started: datetime
    metric: str
    goal: Goal
    seeds: list[int] = []
    arms: dict[str, Arm] = {}
    code: Code | None = None
    origin: Literal["runner", "script", "import"] = "runner"
    finished: datetime | None = None
    crashed: bool = False  # whether a script raised before its end, so that trials may never have begun
    report: list[str] = []
    seed_split: SeedSplit | None = None
    baseline: str | None = None
    checkpoint: Checkpoint = "last"
    across: list[str] = []  # sweep keys that are averaged over, and never chosen from
    extra_replicates: list[ExtraReplicates] = []
    x: str | None = None
    setup: list[SetupRow] = []
    evaluation: str = ""
    install: str = ""
    lacks_imsyn: bool = False  # whether `install` leaves it out, for want of a public source
    submodules: bool = False  # whether the commit has any
    device: str = ""  # as it was asked for, if it was. Later launches ask for the same
    command: str = ""  # how a script that ran itself was started
    captions: dict[str, str] = {}  # by file name in images/
    drawn_from: dict[str, int] = {}  # for each image that imsyn drew, how many trials had results by then
    environment: dict[str, str] = {}
    history: list[Launch] = []
    verifications: list[Verification] = []
    source: str = ""  # the experiment file that was run
    registered_in: str = ""  # the file of the pinned commit that is registered.md, from the repository's top
    recipe: str = ""  # a digest of how a trial is made from its parameters and seed
    repeat: bool = False  # whether an earlier run held some of the same trials

    def __post_init__(self) -> None:
        self.started = self.started.replace(tzinfo=self.started.tzinfo or UTC)
        if self.origin == "script" and self.status == "failed" and not self.history:
            self.crashed = True  # which is all that the word meant, before scripts kept a history
        if self.planned_trials > MAX_TRIALS:
            raise ValueError(f"the plan is over the limit of {MAX_TRIALS:,} trials")

    @property
    def planned_trials(self) -> int:
        """Zero where the arms and seeds only list what was found, and were never a plan."""
        if self.origin != "runner":
            return 0
        extra = sum(max(each.replicates - len(self.seeds), 0) for each in self.extra_replicates)
        return len(self.seeds) * sum(arm.size() for arm in self.arms.values()) + extra

    @property
    def differing_trials(self) -> set[str]:
        """Those that gave other results when run again, and have not given the same since."""
        trials: set[str] = set()
        for each in self.verifications:
            trials = (trials - set(each.cleared)) | set(each.differing)
        return trials

    @property
    def verification_differs(self) -> bool:
        """The first release didn't record which trials differed, so only running them all clears those."""
        unnamed = False
        for each in self.verifications:
            all_agreed = each.outcome == "identical" and each.trials >= (each.of or self.planned_trials)
            unnamed = (unnamed and not all_agreed) or (each.outcome == "differs" and not each.differing)
        return unnamed or bool(self.differing_trials)

    def unpinned_of(self, launch: int) -> list[str]:
        return self.history[launch].unpinned if launch < len(self.history) else []

    def code_of(self, launch: int) -> Code | None:
        return (self.history[launch].code if launch < len(self.history) else None) or self.code

    def environment_of(self, launch: int) -> dict[str, str]:
        return (self.history[launch].environment if launch < len(self.history) else {}) or self.environment


class _Version(Struct):
    format: int


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def new_manifest(name: str, metric: str, goal: Goal, **fields: Any) -> Manifest:
    return Manifest(
        format=FORMAT, name=name, status="running", started=now(), metric=metric, goal=goal, **fields
    )


def read_manifest(path: Path) -> Manifest:
    text = read_text(path, limit=50_000_000)
    try:
        if (version := msgspec.json.decode(text, type=_Version).format) > FORMAT:
            message = f"this run is in format {version}, and this imsyn reads up to format {FORMAT}"
            raise Failure(error(message, "Upgrade imsyn.", path))
        return msgspec.json.decode(text, type=Manifest)
    except (msgspec.DecodeError, RecursionError) as cause:
        hint = "Mend it, or restore it from git."
        raise Failure(error(f"the manifest is damaged: {cause}", hint, path, _line(text, cause))) from None


def encode_manifest(manifest: Manifest) -> bytes:
    return msgspec.json.format(msgspec.json.encode(manifest), indent=1) + b"\n"


def _line(text: str, cause: Exception) -> int:
    """msgspec names a byte or a key, and people want a line."""
    if byte := re.search(r"\(byte (\d+)\)", str(cause)):
        return text.encode().count(b"\n", 0, int(byte[1])) + 1
    if key := re.search(r"at `\$\.(\w+)", str(cause)):
        return text.count("\n", 0, max(text.find(f'"{key[1]}"'), 0)) + 1
    return text.rstrip().count("\n") + 1 if "truncated" in str(cause) else 1
