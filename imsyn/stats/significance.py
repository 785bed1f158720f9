"""One-sided tests that a margin is above zero. SciPy is slow to import, so that waits for the first p."""

import math
from dataclasses import dataclass, replace
from functools import partial

from imsyn.stats.noise import Noise, Weights, examples_of, seeds_of


@dataclass(frozen=True, slots=True)
class Spread:
    """A standard deviation in a margin."""

    term: float  # its value times its slope
    degrees: int

    def risk(self, tail: float, growth: float) -> float:
        """How far the margin falls if the term is at its chi-squared bound."""
        from scipy.special import chdtri

        degrees = (self.degrees + 1) * growth - 1
        ratio = math.sqrt(degrees / chdtri(degrees, tail if self.term > 0 else 1 - tail))
        return max(self.term * (1 - ratio), 0)


@dataclass(frozen=True, slots=True)
class Binomial:
    """Units that scored 0 or 1, where the claim is that they succeed at more than some rate."""

    successes: int
    units: int
    rate: float

    def p(self, growth: float) -> float:
        from scipy.special import betainc

        failures = (self.units - self.successes) * growth
        return float(betainc(self.successes * growth, failures + 1, self.rate))


@dataclass(frozen=True, slots=True)
class Test:
    margin: float
    weights: Weights
    noise: Noise
    spreads: tuple[Spread, ...] = ()
    binomial: Binomial | None = None
    chances: int = 1  # how many tests, of which any would have done
    ties_pass: bool = False

    @property
    def varies(self) -> bool:
        return bool(self.noise.variance or self.binomial or any(spread.term for spread in self.spreads))

    def among(self, chances: int) -> "Test":
        return replace(self, chances=self.chances * chances)

    def p(self, growth: float = 1) -> float:
        """With `growth`, what it would be on that many times the data, were all else as seen."""
        return min(self.chances * self._plain_p(growth), 1)

    def _plain_p(self, growth: float) -> float:
        from scipy.special import stdtr

        if not self.varies:
            return 0 if self.margin > 0 or (self.margin == 0 and self.ties_pass) else 1
        if self.binomial:
            return self.binomial.p(growth)
        if self.spreads:
            return self._p_with_spreads(growth)
        noise = self.noise.grown(growth)
        return float(stdtr(noise.degrees, -self.margin / noise.error))

    def _p_with_spreads(self, growth: float) -> float:
        """The least tail at which the margin outlasts its terms' bounds, which add as variances do.

        A standard deviation is too skewed for a t test. For one alone, this is the chi-squared test.
        """
        passes = partial(self._outlasts, growth=growth)
        low, high = 1e-12, 0.5
        for _ in range(32):
            middle = math.sqrt(low * high)
            low, high = (low, middle) if passes(middle) else (middle, high)
        return high

    def _outlasts(self, tail: float, growth: float) -> bool:
        risks = [spread.risk(tail, growth) for spread in self.spreads]
        return self.margin > math.hypot(half_width(self.noise.grown(growth), tail), *risks)

    def interval(self, tail: float) -> tuple[float, float] | None:
        """The margin's plain bounds, each wrong with probability `tail`."""
        if self.spreads or not self.noise.variance:
            return None
        width = half_width(self.noise, tail)
        return self.margin - width, self.margin + width


def half_width(noise: Noise, tail: float) -> float:
    from scipy.special import stdtrit

    return -float(stdtrit(noise.degrees, tail)) * noise.error if noise.variance else 0


def binomial_for(margin: float, weights: Weights, noise: Noise) -> Binomial | None:
    """An exact test for scores that are all 0 or 1, where a t test would take their luck for certainty."""
    if margin <= 0 or not weights or (noise.variance and len(weights) > 1):
        return None
    all_draws = [examples_of(mean) or seeds_of(mean) for mean in weights]
    worst_fall, units = 0.0, []
    for draws, weight in zip(all_draws, weights.values(), strict=True):
        if draws is None or not all(value in (0, 1) for value in draws.values.values()):
            return None
        worst_fall += abs(weight) * (success_rate := draws.mean if weight > 0 else 1 - draws.mean)
        units.append(len(draws.values))
    if margin >= worst_fall:
        return None  # no score of 0 or 1 could undo it, so these must be counts that happen to be small
    if noise.variance:  # one mean, against a constant
        return Binomial(round(success_rate * units[0]), units[0], success_rate - margin / abs(weight))
    # Every unit came out alike. For the margin to be truly zero, at least this share must come out otherwise.
    return Binomial(min(units), min(units), 1 - margin / worst_fall)
