"""Each arm against the baseline: is the difference more than seed noise?"""

import math
from dataclasses import dataclass
from typing import Literal

from imsyn.record.results import Results, Sample
from imsyn.stats.intervals import t_bounds

ERROR_RATE = 0.05  # of any wrong interval in the whole table


@dataclass(frozen=True)
class Comparison:
    difference: float
    interval: tuple[float, float] | None
    verdict: Literal["better", "worse", "within noise", "can't tell"]


def compare(results: Results, arm: str) -> Comparison | None:
    """The arm's best mean less the baseline's.

    Every point of the arm is paired by seed with every point of the baseline, and all those t intervals
    are made to hold at once, in all arms (Bonferroni). They then bound the difference of the two bests
    whichever points are truly best, so picking the luckiest point of a sweep can't manufacture a win.
    """
    baseline = results.manifest.baseline
    if baseline is None or baseline == arm:
        return None
    # Mirrored where less is better, so that the best is always the largest.
    sign = 1 if results.manifest.goal == "max" else -1
    ours, theirs = _samples(results, arm), _samples(results, baseline)
    if not ours or not theirs:
        return None
    gain = max(sign * sample.mean for sample in ours) - max(sign * sample.mean for sample in theirs)
    tail = ERROR_RATE / 2 / (len(results.arms) - 1) / len(ours) / len(theirs)
    low, high = _bound_gain(ours, theirs, sign, tail)
    if math.isinf(low) or math.isinf(high):
        return Comparison(sign * gain, None, "can't tell")
    if len(ours) == len(theirs) == 1 and (paired := _paired(ours[0], theirs[0], sign)):
        gain = paired.mean  # where a seed is missing, stay with the pairs that the interval is about
    interval = (low, high) if sign == 1 else (-high, -low)
    return Comparison(sign * gain, interval, "better" if low > 0 else "worse" if high < 0 else "within noise")


def _bound_gain(ours: list[Sample], theirs: list[Sample], sign: int, tail: float) -> tuple[float, float]:
    lows = [-math.inf] * len(theirs)  # for each of their points, the most that one of ours surely gains on it
    high = -math.inf
    for our in ours:
        bounds = [t_bounds(_paired(our, their, sign), tail) for their in theirs]
        lows = [max(low, bound[0]) for low, bound in zip(lows, bounds, strict=True)]
        high = max(high, min(bound[1] for bound in bounds))
    return min(lows), high


def _samples(results: Results, arm: str) -> list[Sample]:
    return [sample for cell in results.arms.get(arm, []) if (sample := cell.sample(results.manifest.metric))]


def _paired(ours: Sample, theirs: Sample, sign: int) -> Sample | None:
    other = theirs.by_seed
    return Sample.of({seed: sign * (v - other[seed]) for seed, v in ours.by_seed.items() if seed in other})
