"""The object that training code is handed."""

import math
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, BinaryIO, SupportsFloat

import msgspec

from imsyn.exp.tasks.examples import EXAMPLES_FILE, ExampleLog
from imsyn.record.manifest import Params
from imsyn.record.trials import Metrics

CURVE_FILE = "curve.jsonl"  # in a trial's folder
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
        self.failure: str | None = None
        self._curve: BinaryIO | None = None
        self._examples = ExampleLog(dir / EXAMPLES_FILE)

    def log(self, step: SupportsFloat | None = None, **metrics: SupportsFloat | None) -> None:
        """Record metrics. With a `step` they also become a point on the trial's curves."""
        self.record(step, metrics)

    def log_examples(self, rows: Iterable[Mapping[str, Any]]) -> None:
        """Record how each example of an evaluation went: a dict with an `id`, numeric scores and any text.

        A score's mean over all examples so far is the trial's metric of that name, unless it gives another.
        """
        self._examples.add(rows, self.metrics)

    def record(self, step: SupportsFloat | None, metrics: Mapping[str, Any]) -> None:
        """`log`, for metrics in a mapping, whatever their names."""
        row = {name: as_number(value) for name, value in metrics.items()}
        self.metrics.update(row)
        if step is not None and row:
            if self._curve is None:
                # Unbuffered, so that a trial that is killed has kept all that it logged.
                self._curve = (self.dir / CURVE_FILE).open("wb", buffering=0)
            self._curve.write(_encode({"step": as_number(step), **row}) + b"\n")

    def close(self) -> None:
        self._examples.undo_rounding(self.metrics)
        if self._curve:
            self._curve.close()


def as_number(value: Any) -> int | float | None:
    """A plain number from a Python, numpy or torch scalar. None if it is not finite."""
    if type(value) is not float:
        if (masked := sys.modules.get("numpy.ma")) and masked.is_masked(value):
            raise TypeError("a metric must be a number, and this one is masked")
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
