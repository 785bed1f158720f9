"""What differs between a trial and its repetition, and between the circumstances of the two."""

import re
from collections.abc import Iterator

from imsyn.record.cells import Cell
from imsyn.record.labels import trial_text
from imsyn.record.manifest import Difference, Launch, Manifest
from imsyn.record.trials import TrialRecord

# These measure the machine, and never repeat: `train_time`, `tokens/sec`, `ms_per_step`, `peak_memory_mb`.
_OF_THE_MACHINE = re.compile(
    r"(^|_)(time|timestamp|runtime|walltime|duration|elapsed|latency|throughput|seconds?|secs?|ms|mem|memory)"
    r"(_(total|taken|this_iter|s|min|minutes|hours|[kmg]b|per_[a-z]+))*$"
    r"|_per_s$|^(time|timing|perf)/|/s$"
)
_OF_THE_MODEL = re.compile(r"(^|_)(loss|error|err|mae|r?mse|acc|accuracy|score|reward|survival)(_|$)")


def is_timing(metric: str) -> bool:
    spellings = [metric.lower(), re.sub(r"[\W_]+", "_", metric.lower())]
    return any(map(_OF_THE_MACHINE.search, spellings)) and not _OF_THE_MODEL.search(spellings[1])


def differences(
    cell: Cell, then: TrialRecord, again: TrialRecord, metrics: list[str]
) -> Iterator[Difference]:
    before, after = then.metrics or {}, again.metrics or {}
    for metric in metrics:
        if metric in before and (metric not in after or after[metric] != before[metric]):
            sample, name = cell.sample(metric), trial_text(then.arm, then.point, then.seed)
            yield Difference(name, metric, before[metric], after.get(metric), sample.sd if sample else None)


def changed_circumstances(manifest: Manifest, launch: int, again: Manifest) -> Iterator[str]:
    """Each thing, other than the code, that may have given other numbers."""
    before, after = manifest.environment_of(launch), again.environment
    for name, value in before.items():
        # imsyn's own version is no excuse: it does none of a user's arithmetic, and pins its own.
        if name != "imsyn" and _essence(name, after.get(name, value)) != _essence(name, value):
            yield f"{name} was {value} and is {after[name]}"
    if launch < len(manifest.history) and again.history:
        yield from _changed_files(manifest.history[launch], again.history[0])


def _changed_files(before: Launch, after: Launch) -> Iterator[str]:
    for name in before.unpinned:
        if name not in after.unpinned and name not in after.digests:
            yield f"it went without {name}, which the commit doesn't hold"
        elif after.digests.get(name) != before.digests.get(name):
            yield f"{name} has changed"


def _essence(name: str, value: str) -> str:
    """`cpu:0` is `cpu`, and `cuda:1` is the same kind of device as `cuda`."""
    return re.sub(r":\d+", "", value.lower()) if name == "device" else value.removeprefix("up to ")
