"""The keys of experiment.yaml. Their descriptions become the JSON Schema that editors show."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, field

from imsyn.record.manifest import Checkpoint, ExtraReplicates, Goal, Params, SeedSplit
from imsyn.record.rules import NAME_PATTERN


class _Section(Struct, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Range(_Section):
    """Evenly spaced values, both ends included."""

    start: float = field(name="from")
    to: float
    step: float


Sweep = dict[str, list[Any] | Range]


class ArmSpec(_Section):
    params: Annotated[Params, Meta(description="Merged over the top level's.")] = {}
    sweep: Annotated[Sweep | None, Meta(description="Replaces the top level's; `{}` means none.")] = None


class Input(_Section):
    """A data file. It reaches the task as a path, under its name in `params`."""

    url: str | None = None
    path: str | None = None
    sha256: Annotated[str, Meta(pattern="^[0-9a-fA-F]{64}$", description="It is 64 hex digits.")] | None = (
        None
    )


class Spec(_Section, kw_only=True):
    """An imsyn experiment."""

    name: Annotated[
        str, Meta(pattern=NAME_PATTERN, description="It holds letters, digits, `_`, `-` and `.`.")
    ]
    task: Annotated[str | None, Meta(description="`agreement`, or `path/to/file.py:function`.")] = None
    command: Annotated[str | list[str], Meta(description="A command line, or several run in order.")] = []
    seed: Annotated[int, Meta(ge=0, description="Replicate i has this seed plus i.")] = 42
    replicates: Annotated[int, Meta(ge=1, description="Seeds at each point.")] = 1
    extra_replicates: Annotated[list[ExtraReplicates], Meta(description="Points that have more seeds.")] = []
    metric: Annotated[str, Meta(description="It names the result that the run is judged by.")]
    goal: Annotated[Goal, Meta(description="It is `max` or `min`: which way the metric is better.")]
    checkpoint: Annotated[
        Checkpoint, Meta(description="It is `last` or `best`: the step of a trial's result.")
    ] = "last"
    report: Annotated[list[str], Meta(description="More metrics for the results table.")] = []
    seed_split: Annotated[SeedSplit | None, Meta(description="Flags seeds that fall on both sides.")] = None
    params: Annotated[Params, Meta(description="Parameters of every trial.")] = {}
    sweep: Annotated[Sweep, Meta(description="Values to try. Several keys make a grid.")] = {}
    across: Annotated[list[str], Meta(description="Sweep keys to average over, and never choose from.")] = []
    arms: Annotated[dict[str, ArmSpec], Meta(description="The conditions to compare.")] = {}
    baseline: Annotated[str | None, Meta(description="The arm to compare with, or `other_run/arm`.")] = None
    x: Annotated[str | None, Meta(description="The parameter that arms are plotted against.")] = None
    inputs: Annotated[dict[str, Input], Meta(description="Data files, by `url` and `sha256` or `path`.")] = {}
    env: Annotated[dict[str, str], Meta(description="Environment variables for each trial.")] = {}
    extract: Annotated[dict[str, str], Meta(description="For each metric, a pattern to find in output.")] = {}
    timeout: Annotated[float | None, Meta(description="Seconds after which a trial is stopped.")] = None
    in_place: Annotated[bool, Meta(description="Run in the working tree, and not in a snapshot of it.")] = (
        False
    )
    workers: Annotated[int, Meta(ge=1, description="Trials to run at once.")] | None = None
    install: Annotated[str | None, Meta(description="The install line of the Replicate section.")] = None

    @property
    def command_lines(self) -> list[str]:
        return [self.command] if isinstance(self.command, str) else self.command


def json_schema() -> bytes:
    schema = msgspec.json.schema(Spec)
    # A variable is taken as it was typed, so an editor should not ask for quotes around a number.
    schema["$defs"]["Spec"]["properties"]["env"]["additionalProperties"]["type"] = [
        "string",
        "number",
        "boolean",
    ]
    return msgspec.json.format(msgspec.json.encode(schema), indent=1) + b"\n"
