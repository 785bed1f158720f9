"""How parameters and numbers are written for people, the same in the terminal, figures and pages."""

import json
import math
import statistics
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from imsyn.record.manifest import Params

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma "
    "tau upsilon phi chi psi omega"
)
_GREEK = dict(zip(_GREEK_NAMES.split(), "αβγδεζηθικλμνξοπρστυφχψω", strict=True))


def symbol(name: str) -> str:
    return _GREEK.get(name, name)


def value_text(value: Any) -> str:
    return str(value) if type(value) in (str, int, float) else json.dumps(value, ensure_ascii=False)


def values_text(values: list[Any]) -> str:
    if len(values) <= 8:
        return ", ".join(map(value_text, values))
    return f"{values_text(values[:2])}, …, {value_text(values[-1])} ({len(values):,} values)"


def point_text(point: Params) -> str:
    return ", ".join(f"{symbol(name)}={value_text(value)}" for name, value in point.items())


def trial_text(arm: str, point: Params, seed: int | None = None) -> str:
    """Names a point of an arm, or with a seed one trial."""
    return ", ".join(filter(None, [arm, point_text(point), "" if seed is None else f"seed {seed}"]))


def count_text(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration_text(seconds: float) -> str:
    for unit, size in (("h", 3600), ("min", 60)):
        if seconds >= 1.5 * size:
            return f"{seconds / size:.{1 if unit == 'h' else 0}f} {unit}"
    return f"{seconds:.0f} s"


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


@dataclass(frozen=True)
class Precision:
    """How many decimals a metric's values are written with."""

    decimals: int

    @classmethod
    def suiting(cls, means: Collection[float], spreads: Collection[float] = ()) -> "Precision":
        """Three significant digits, and up to two more to keep means apart and spreads above zero."""
        sizes = [abs(mean) for mean in means if mean and math.isfinite(mean)]
        if not sizes:
            return cls(1)
        typical = statistics.median_high(sizes)
        least = max(2 - math.floor(math.log10(typical)), int(typical < 1000))
        distinct = {round(mean, least + 2) for mean in means}
        visible = [spread for spread in spreads if round(spread, least + 2)]
        for decimals in (least, least + 1):
            apart = len({round(mean, decimals) for mean in distinct}) == len(distinct)
            # One arm whose seeds nearly agree is no reason to lengthen every row.
            if apart and (not visible or round(statistics.median_low(visible), decimals)):
                return cls(decimals)
        return cls(least + 2)

    def __call__(self, value: float, signed: bool = False) -> str:
        return self.keeping(value).fixed(value, signed)

    def keeping(self, value: float) -> "Precision":
        """This, or as much finer as leaves a small value two significant digits."""
        if not value or not abs(value) < 9.95 * 10.0**-self.decimals:
            return self
        return Precision(1 - math.floor(math.log10(abs(value))))

    def with_spread(self, mean: float, spread: float | None) -> str:
        """`88.0 ±6.0`, both to the same decimals."""
        shown = self if self.keeping(mean) is self else Precision.suiting([mean])
        return shown.fixed(mean) + ("" if spread is None else f" ±{shown.visible(spread)}")

    def visible(self, value: float, signed: bool = False) -> str:
        """To these decimals, unless it would then pass for zero."""
        return self.fixed(value, signed) if round(value, self.decimals) else self(value, signed)

    def fixed(self, value: float, signed: bool = False) -> str:
        sign = "+" if signed else ""
        if value and (self.decimals > 6 or not -1e12 < value < 1e12):
            return format(value, sign + ".2e")
        return format(value, f"{sign}z.{self.decimals if self.decimals < 6 else 6}f")
