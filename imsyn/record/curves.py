"""curves/: what each trial logged as it trained, a line for each step."""

from pathlib import Path

import msgspec

from imsyn.core.files import read_text
from imsyn.core.problems import Failure, error
from imsyn.record.trials import Metrics

_decoder = msgspec.json.Decoder(Metrics)


def read_curve(path: Path) -> list[Metrics]:
    try:
        return _decoder.decode_lines(read_text(path, limit=1_000_000_000))
    except msgspec.DecodeError as cause:
        raise Failure(error(f"the curve is damaged: {cause}", "Restore it from git.", path)) from None


def decode_curve(lines: bytes) -> list[Metrics]:
    return _decoder.decode_lines(lines)


def logged_at(curve: list[Metrics], step: float) -> Metrics:
    """All that was logged at one step, which may have taken several lines."""
    rows = (row for row in curve if row.get("step") == step)
    return {name: value for row in rows for name, value in row.items() if name != "step"}
