"""What a reader of old results hands on."""

from dataclasses import dataclass, field

from imsyn.record.manifest import Params
from imsyn.record.trials import Metrics


@dataclass(frozen=True)
class Columns:
    """What the user has said about the source."""

    metric: str
    arm: str | None = None
    seed: str | None = None
    sweep: tuple[str, ...] = ()


@dataclass
class FoundTrial:
    arm: str
    point: Params
    seed: int
    metrics: Metrics
    line: int | None = None
    params: Params = field(default_factory=dict)
    curve: list[Metrics] = field(default_factory=list)
    error: str | None = None


@dataclass
class Found:
    metric: str  # as the source spells it
    trials: list[FoundTrial]
