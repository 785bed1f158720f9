"""A floor under the noise of a sweep's best point, so that a lucky tight sample can't win."""

import math
from dataclasses import dataclass, replace
from statistics import fmean

from imsyn.record.cells import Cell
from imsyn.stats.noise import Noise, noise_of, weights_of
from imsyn.stats.selection import Selection
from imsyn.stats.significance import Test, half_width

# A point that can't be the best stays out of the pool if it has over so many times the contenders' variance.
# Otherwise one wild learning rate would drown a clear win. The surer its loss, the less it need stand out.
TRAILING_TAIL, WILD = 0.04, 25
FAR_BEHIND_TAIL, NOISIER = 0.001, 2
SEEDS_TO_SEPARATE = 4  # with this many each, one of two equal points loses at every seed one time in seventy


@dataclass(frozen=True)
class Pool:
    seed_variance: float
    example_variance: float
    points: float  # how many it is worth


def pool_of(selection: Selection, noises: dict[Cell, Noise]) -> Pool | None:
    """`noises` has a margin's noise with each point in the leader's place."""
    if not noises:
        return None
    contenders = {cell for cell in noises if _contends(selection, cell)} or noises.keys()
    usual = fmean(noise.variance for cell, noise in noises.items() if cell in contenders)

    def belongs(cell: Cell, variance: float) -> bool:
        if cell in contenders or variance <= NOISIER * usual:
            return True
        return variance <= WILD * usual and not _trails(selection, cell, FAR_BEHIND_TAIL)

    pooled = [noise for cell, noise in noises.items() if belongs(cell, noise.variance)]
    by_seed, by_example = (fmean(n.seed_variance for n in pooled), fmean(n.example_variance for n in pooled))
    return Pool(by_seed, by_example, _worth(pooled))


def floored(test: Test, pool: Pool | None, against_constant: bool) -> Test:
    noise = test.noise
    if pool is None or not noise.degrees or test.binomial:
        return test
    # Differences from one other mean have its noise in common, so they are worth fewer than their number.
    worth = pool.points if against_constant else 4 * pool.points / (pool.points + 3)
    raised = replace(
        noise,
        seed_variance=max(noise.seed_variance, pool.seed_variance),
        example_variance=max(noise.example_variance, pool.example_variance),
        degrees=noise.degrees * worth,
    )
    return replace(test, noise=raised)


def _worth(noises: list[Noise]) -> float:
    """Where a few points have most of the variance, the pool knows no more than those few do."""
    if not 0 < (total := sum(noise.variance for noise in noises)) < math.inf:
        return 1
    degrees = 1 / sum((noise.variance / total) ** 2 / (noise.degrees + 2) for noise in noises) - 2
    return min(max(degrees / fmean(noise.degrees for noise in noises), 1), len(noises))


def _contends(selection: Selection, cell: Cell) -> bool:
    ours, theirs = cell.sample(selection.ranked_by), selection.leader.sample(selection.ranked_by)
    assert ours and theirs
    low, high = (ours, theirs) if selection.goal == "max" else (theirs, ours)
    if max(low.values) < min(high.values) and min(ours.n, theirs.n) >= SEEDS_TO_SEPARATE:
        return False
    return not _trails(selection, cell, TRAILING_TAIL)


def _trails(selection: Selection, cell: Cell, tail: float) -> bool:
    """By its own noise. The leader's is what is in doubt."""
    ours, theirs = cell.sample(selection.ranked_by), selection.leader.sample(selection.ranked_by)
    assert ours and theirs
    noise = noise_of(weights_of(selection.results, cell, selection.ranked_by))
    return abs(theirs.mean - ours.mean) > half_width(noise, tail)
