"""The object that training code is handed."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO, SupportsFloat

import msgspec

from imsyn.record.manifest import Params
from imsyn.record.trials import Metrics

_encode = msgspec.json.Encoder().encode


class Trial:
    """One arm, one point of its sweep and one seed."""

    def __init__(self, params: Params, seed: int, device: str, dir: Path) -> None:
        self.params = params
        self.seed = seed
        self.device = device
        self.dir = dir
        """A folder for this trial alone. What it leaves in `show/` there appears on the page."""
        self.metrics: Metrics = {}
        """The last value logged of each metric."""
        self._curve: BinaryIO | None = None

    def log(self, step: SupportsFloat | None = None, **metrics: SupportsFloat | None) -> None:
        """Record metrics. With a `step` they also become a point on the trial's curves."""
        self.record(step, metrics)

    def record(self, step: SupportsFloat | None, metrics: Mapping[str, Any]) -> None:
        """`log`, for metrics in a mapping, whatever their names."""
        row = {name: as_number(value) for name, value in metrics.items()}
        self.metrics.update(row)
        if step is not None and row:
            if self._curve is None:
                self._curve = (self.dir / "curve.jsonl").open("wb")
            self._curve.write(_encode({"step": as_number(step), **row}) + b"\n")

    def take_curve(self) -> bytes:
        """Stop logging, and return what was logged by step."""
        if self._curve is None:
            return b""
        self._curve.close()
        self._curve = None
        return (self.dir / "curve.jsonl").read_bytes()


def as_number(value: Any) -> int | float | None:
    """A plain number from a Python, numpy or torch scalar. None if it is not finite."""
    if type(value) is not float:
        if hasattr(value, "item"):
            value = value.item()
        if value is None:
            return None
        if isinstance(value, int) and abs(value) < 2**63:
            return int(value)
        if not isinstance(value, SupportsFloat):
            raise TypeError(f"a metric must be a number, not {type(value).__name__}")
        value = float(value)
    return value if math.isfinite(value) else None


def numbers_in(mapping: Mapping[Any, Any], prefix: str = "") -> Metrics:
    """The entries that are numbers. Those of nested mappings are named `outer.inner`."""
    found: Metrics = {}
    for name, value in mapping.items():
        if isinstance(value, Mapping):
            found |= numbers_in(value, f"{prefix}{name}.")
            continue
        try:
            found[f"{prefix}{name}"] = as_number(value)
        except (TypeError, ValueError, RuntimeError, OverflowError):  # text, lists, whole arrays
            continue
    return found
