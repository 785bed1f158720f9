"""Gathers the examples that a trial logs, and the mean of each score."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from imsyn.core.privacy import without_secrets
from imsyn.record.trials import Metrics, encode_lines

EXAMPLES_FILE = "examples.jsonl"  # in a trial's folder


class ExampleLog:
    def __init__(self, file: Path) -> None:
        self._file = file
        file.unlink(missing_ok=True)  # what an earlier attempt left
        self._ids: set[str] = set()
        self._totals: dict[str, float] = {}
        self._counts: Counter[str] = Counter()
        self._gaps: set[str] = set()  # names that some example gave as None
        self._means: Metrics = {}

    def add(self, rows: Iterable[Mapping[str, Any]], metrics: Metrics) -> None:
        """Also keeps each mean in `metrics`, unless the trial has put a value of its own there."""
        if isinstance(rows, Mapping):
            rows = [rows]
        if lines := encode_lines(map(self._plain, rows)):
            with self._file.open("ab") as file:
                file.write(lines)
        for name in self._totals:
            if name not in metrics or (name in self._means and metrics[name] is self._means[name]):
                metrics[name] = self._means[name] = self._mean(name)

    def undo_rounding(self, metrics: Metrics) -> None:
        """Where the trial gave a score's mean rounded. Over many examples, rounding can exceed the noise."""
        for name in self._totals:
            mean = self._mean(name)
            if mean is not None and metrics.get(name) in [round(mean, digits) for digits in range(2, 17)]:
                metrics[name] = mean

    def _mean(self, name: str) -> float | None:
        total = self._totals[name]
        return total / self._counts[name] if name not in self._gaps and math.isfinite(total) else None

    def _plain(self, row: Mapping[str, Any]) -> dict[str, Any]:
        if not isinstance(row, Mapping) or row.get("id") is None:
            raise ValueError("each example is a dict with an `id`, by which arms are paired")
        plain = {str(name): _builtin(value) for name, value in row.items()}
        if not isinstance(plain["id"], int) or isinstance(plain["id"], bool):
            plain["id"] = str(plain["id"])
        if str(plain["id"]) in self._ids:
            hint = "Log each once, with its mean if it was sampled several times."
            raise ValueError(f"the example `{plain['id']}` was logged twice. {hint}")
        self._ids.add(str(plain["id"]))
        for name, value in plain.items():
            if name != "id" and isinstance(value, int | float):
                self._totals[name] = self._totals.get(name, 0) + value
                self._counts[name] += 1
            elif value is None:
                self._gaps.add(name)
        return plain


def example_from(printed: dict[str, Any]) -> dict[str, Any]:
    """The row that a command means by a line `{"example": ID, …}`."""
    return {"id": printed["example"]} | {k: v for k, v in printed.items() if k not in ("example", "id")}


def logged_examples(folder: Path, root: Path) -> bytes:
    """What a trial logged, fit to be published."""
    if not (folder / EXAMPLES_FILE).exists():
        return b""
    lines = (folder / EXAMPLES_FILE).read_bytes()
    if without_secrets(text := lines.decode(), root) == text:
        return lines
    # Value by value, since a mask may run on over the quote that ends one.
    return encode_lines(_masked(row, root) for row in msgspec.json.Decoder().decode_lines(lines))


def _masked(value: Any, root: Path) -> Any:
    if isinstance(value, dict):
        return {name: _masked(item, root) for name, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, root) for item in value]
    return without_secrets(value, root) if isinstance(value, str) else value


def _builtin(value: Any) -> Any:
    if type(value) in (str, int, float):
        return value
    return msgspec.to_builtins(
        value, enc_hook=lambda each: each.tolist() if hasattr(each, "tolist") else str(each)
    )
