"""metrics.jsonl: one line for each finished trial."""

import json
import math
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from imsyn.core.files import read_text
from imsyn.core.problems import Failure, error
from imsyn.record.manifest import MAX_TRIALS, Params

Metrics = dict[str, int | float | None]
_SCALARS = {str, int, float}


class TrialRecord(Struct, omit_defaults=True, gc=False):
    arm: str
    point: Params
    seed: int
    metrics: Metrics | None = None
    error: str | None = None
    instrument: str | None = None
    seconds: float | None = None
    step: int | float | None = None  # at which its metrics were taken, with `checkpoint: best`
    launch: int = field(default=0, name="sitting")  # an index into the manifest's history
    curve: str | None = None  # paths within the run folder
    examples: str | None = None
    files: list[str] = []
    changed: list[str] = []  # code or inputs that were edited since the launch, and may have reached it
    seeded: bool = True  # if not, `seed` only numbers a repeat, which has nothing in common with another's
    found_as: str | None = None  # a digest of where an import found it, by which the next one knows it
    thinned: list[str] = []  # metrics of which an import kept only some steps

    @property
    def key(self) -> Hashable:
        return trial_key(self.arm, self.point, self.seed)


def value_key(value: Any) -> Hashable:
    """A parameter's value in a form that can be hashed. 1 and 1.0 are one value; true is another."""
    if isinstance(value, list | dict | bool):
        return (json.dumps(value, sort_keys=True),)
    return value  # type: ignore[no-any-return]


def point_key(point: Params) -> Hashable:
    if _SCALARS.issuperset(map(type, point.values())):
        return frozenset(point.items())
    return frozenset([(name, value_key(value)) for name, value in point.items()])


def trial_key(arm: str, point: Params, seed: int) -> Hashable:
    return arm, point_key(point), seed


_decoder = msgspec.json.Decoder(TrialRecord)


def read_trials(path: Path) -> list[TrialRecord]:
    """Every whole line, in order. A last line that a crash cut short is left out."""
    if not path.exists():
        return []
    text = read_text(path, limit=1_000_000_000)
    if text.count("\n") > 2 * MAX_TRIALS:
        raise Failure(error(f"the run is over the limit of {MAX_TRIALS:,} trials", "Split it.", path))
    try:
        return _decoder.decode_lines(text)
    except (msgspec.DecodeError, RecursionError):
        return _read_line_by_line(text, path)


def _read_line_by_line(text: str, path: Path) -> list[TrialRecord]:
    """The slow way, which can name a line and reads the NaN that Python's `json` writes."""
    trials, problems = [], []
    lines = text.split("\n")
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                fields = json.loads(line, parse_constant=lambda _: None, parse_float=_finite)
                trials.append(msgspec.convert(fields, TrialRecord))
        except (ValueError, RecursionError, msgspec.ValidationError) as cause:
            if number < len(lines) or not isinstance(cause, json.JSONDecodeError):
                message = f"this line is not a trial: {getattr(cause, 'msg', cause)}"
                problems.append(error(message, "Mend it, or restore the file from git.", path, number))
    if problems:
        raise Failure(*problems[:10])
    return trials


def _finite(text: str) -> float | None:
    return value if math.isfinite(value := float(text)) else None


def encode_lines(rows: Iterable[Any]) -> bytes:
    """JSON Lines, with non-finite numbers as null."""
    return msgspec.json.Encoder().encode_lines(rows)


def finish_last_line(path: Path) -> None:
    """Make the file safe to append to, after a writer that may have died mid-line."""
    with path.open("a+b") as file:
        file.seek(0)
        content = file.read()
        tail = content.rpartition(b"\n")[2]
        if tail:
            try:
                json.loads(tail)
                file.write(b"\n")
            except ValueError:
                file.truncate(len(content) - len(tail))
