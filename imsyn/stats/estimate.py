"""A value with the range that seed noise leaves open, and arithmetic that carries the range along."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

from imsyn.record.labels import Precision, is_number, value_text


@dataclass(frozen=True)
class Estimate:
    value: Any  # a number, unless it is a parameter's value
    low: float = -math.inf
    high: float = math.inf
    precision: Precision | None = None  # None: as it is
    options: frozenset[Hashable] | None = None  # all that it could be, where those are few

    @classmethod
    def exact(cls, value: Any, precision: Precision | None = None) -> "Estimate":
        if is_number(value):
            return cls(value, value, value, precision, frozenset([value]))
        return cls(value, options=frozenset([value]))

    def text(self) -> str:
        return self.precision(self.value) if self.precision else value_text(self.value)

    def range_text(self) -> str:
        if self.options is not None:
            return (
                ""
                if len(self.options) == 1
                else " or ".join(sorted(map(str, self.options), key=lambda s: (len(s), s)))
            )
        show = self.precision or Precision.suiting([self.value])
        return f"{show(self.low)} to {show(self.high)}"


def add(a: Estimate, b: Estimate) -> Estimate:
    value = a.value + b.value
    precisions = [each.precision for each in (a, b) if each.precision]
    precision = max(precisions, key=lambda each: each.decimals, default=_suiting(value))
    return _estimate(value, [a.low + b.low, a.high + b.high], precision)


def negate(a: Estimate) -> Estimate:
    return _estimate(-a.value, [-a.low, -a.high], a.precision)


def multiply(a: Estimate, b: Estimate) -> Estimate:
    corners = [x * y for x in (a.low, a.high) for y in (b.low, b.high)]
    return _estimate(a.value * b.value, corners, _suiting(a.value * b.value))


def divide(a: Estimate, b: Estimate) -> Estimate:
    value = a.value / b.value
    corners = (
        [math.nan] if b.low <= 0 <= b.high else [x / y for x in (a.low, a.high) for y in (b.low, b.high)]
    )
    return _estimate(value, corners, _suiting(value))


def power(a: Estimate, b: Estimate) -> Estimate:
    value = math.pow(a.value, b.value)  # in floats, so a huge one overflows at once
    corners = [math.nan]
    if a.low > 0 or (a.low == 0 and b.low > 0) or (b.low == b.high and b.value > 0 and b.value % 2 == 1):
        corners = [math.pow(x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
    elif b.low == b.high and b.value > 0 and b.value % 2 == 0:
        return power(absolute(a), b)
    return _estimate(value, corners, _suiting(value))


def absolute(a: Estimate) -> Estimate:
    ends = [abs(a.low), abs(a.high), *([0.0] if a.low < 0 < a.high else [])]
    return _estimate(abs(a.value), ends, a.precision)


def logarithm(a: Estimate) -> Estimate:
    value = math.log(a.value)
    return _estimate(
        value, [math.log(end) if end > 0 else -math.inf for end in (a.low, a.high)], _suiting(value)
    )


def rounded(a: Estimate, digits: int) -> Estimate:
    ends = [round(float(end), digits) for end in (a.low, a.high)]
    return _estimate(round(float(a.value), digits), ends, Precision(max(digits, 0)))


def holds(a: Estimate, relation: str, b: Estimate) -> bool | None:
    """True if it holds throughout both ranges, False if it fails throughout, and otherwise None."""
    if relation in ("==", "!="):
        equal = _equal(a, b)
        return equal if relation == "==" or equal is None else not equal
    if relation in ("<", "<="):
        a, b = b, a
    above: Callable[[float, float], bool] = (lambda x, y: x >= y) if "=" in relation else (lambda x, y: x > y)
    return True if above(a.low, b.high) else None if above(a.high, b.low) else False


def _equal(a: Estimate, b: Estimate) -> bool | None:
    if a.options is not None and b.options is not None:
        return False if not a.options & b.options else True if len(a.options | b.options) == 1 else None
    return False if a.high < b.low or b.high < a.low else True if a.low == a.high == b.low == b.high else None


def _estimate(value: float, corners: list[float], precision: Precision | None) -> Estimate:
    if not math.isfinite(value):
        raise OverflowError
    if any(map(math.isnan, corners)):
        return Estimate(value, precision=precision)
    if min(corners) == max(corners):
        return Estimate.exact(value, precision)
    return Estimate(value, min(corners), max(corners), precision)


def _suiting(value: float) -> Precision | None:
    return None if isinstance(value, int) else Precision.suiting([value])
