"""Confidence intervals over seeds."""

import functools
import math

from imsyn.record.results import Sample


@functools.cache
def _t_quantile(degrees: int, tail: float) -> float:
    from scipy.special import stdtrit  # slow to import, and most runs never need it

    return -float(stdtrit(degrees, tail))


def t_bounds(sample: Sample | None, tail: float) -> tuple[float, float]:
    """Student's bounds on a mean, each wrong with probability `tail`. Unbounded below two seeds."""
    if sample is None or (spread := sample.sd) is None:
        return -math.inf, math.inf
    margin = _t_quantile(sample.n - 1, tail) * spread / math.sqrt(sample.n)
    return sample.mean - margin, sample.mean + margin


def sd_bounds(sample: Sample, tail: float) -> tuple[float, float]:
    """Chi-squared bounds on a standard deviation, each wrong with probability `tail`."""
    from scipy.special import chdtri

    degrees = sample.n - 1
    low, high = ((sample.sd or 0) * math.sqrt(degrees / chdtri(degrees, p)) for p in (tail, 1 - tail))
    return low, high
