"""A value with its slope in each thing that it was worked out from, and arithmetic that carries those."""

import math
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

from imsyn.record.labels import Precision, value_text

RESIDUE = 1e-13  # a difference this small, relative to its terms, is an artefact of floating point


class Linear(NamedTuple):
    value: Any  # a number, unless it is a parameter's value
    slopes: Mapping[Hashable, float] = {}
    precision: Precision | None = None  # None: as it is

    def text(self) -> str:
        return self.precision(self.value) if self.precision else value_text(self.value)


def add(a: Linear, b: Linear) -> Linear:
    value = cleaned_sum(a.value, b.value)
    precisions = [each.precision for each in (a, b) if each.precision]
    finest = max(precisions, key=lambda each: each.decimals, default=None)
    return _chain(value, (a, 1), (b, 1), precision=finest)


def negate(a: Linear) -> Linear:
    return _chain(-a.value, (a, -1))._replace(precision=a.precision)


def subtract(a: Linear, b: Linear) -> Linear:
    return add(a, negate(b))


def multiply(a: Linear, b: Linear) -> Linear:
    return _chain(a.value * b.value, (a, b.value), (b, a.value))


def divide(a: Linear, b: Linear) -> Linear:
    value = a.value / b.value
    return _chain(value, (a, 1 / b.value), (b, -value / b.value))


def power(a: Linear, b: Linear) -> Linear:
    value = math.pow(a.value, b.value)  # in floats, so a huge one overflows at once
    by_base = b.value * value / a.value if a.value else float(b.value == 1)
    return _chain(value, (a, by_base), (b, value * math.log(abs(a.value) or 1)))


def logarithm(a: Linear) -> Linear:
    return _chain(math.log(a.value), (a, 1 / a.value))


def cleaned_sum(a: float, b: float) -> float:
    total = a + b
    return 0.0 if isinstance(total, float) and abs(total) < RESIDUE * abs(a) else total


def _chain(value: float, *operands: tuple[Linear, float], precision: Precision | None = None) -> Linear:
    """The chain rule, given the value's slope in each operand."""
    if not math.isfinite(value):
        raise OverflowError
    slopes: dict[Hashable, float] = {}
    for operand, outer in operands:
        for source, inner in operand.slopes.items():
            slopes[source] = slopes.get(source, 0) + outer * inner
    return Linear(
        value, slopes, precision or (None if isinstance(value, int) else Precision.suiting([value]))
    )
