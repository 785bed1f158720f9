"""examples/: how a trial scored on each example of an evaluation, a line for each."""

import math
from collections.abc import Container
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from imsyn.core.problems import Failure, error


class Scores(Struct, frozen=True):
    """One score over examples, by id. Never empty."""

    by_id: dict[str, float]
    mean: float

    @classmethod
    def of(cls, by_id: dict[str, float]) -> "Scores | None":
        return cls(by_id, math.fsum(by_id.values()) / len(by_id)) if by_id else None

    @classmethod
    def averaged(cls, several: list["Scores"]) -> "Scores | None":
        """Each example's mean over the trials that have it."""
        if len(several) == 1:
            return several[0]
        values: dict[str, list[float]] = {}
        for scores in several:
            for example, value in scores.by_id.items():
                values.setdefault(example, []).append(value)
        return cls.of({example: math.fsum(each) / len(each) for example, each in values.items()})


class _Identified(Struct, gc=False):
    id: str | int


def read_examples_among(path: Path, ids: Container[str]) -> dict[str, dict[str, Any]]:
    """Some rows whole, by id: their scores and their text."""
    identify = msgspec.json.Decoder(_Identified).decode
    lines = {str(identify(line).id): line for line in _read_rows(path, msgspec.Raw)}
    return {example: msgspec.json.decode(line) for example, line in lines.items() if example in ids}


def read_scores(path: Path, name: str) -> Scores | None:
    """One score alone. The decoder passes over the text, which is most of the file."""
    fields: list[Any] = [("id", str | int), ("score", Any, None)]
    rows = _read_rows(path, msgspec.defstruct("Row", fields, rename={"score": name}, gc=False))
    return Scores.of({str(row.id): row.score for row in rows if isinstance(row.score, int | float)})


def _read_rows(path: Path, row_type: Any) -> list[Any]:
    try:
        return msgspec.json.Decoder(row_type).decode_lines(path.read_bytes())
    except (OSError, ValueError) as cause:
        reason = getattr(cause, "strerror", cause)
        raise Failure(error(f"can't read the examples: {reason}", "Restore them from git.", path)) from None
