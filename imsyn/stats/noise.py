"""How much a weighted sum of means would vary, were its seeds and examples drawn again.

Each unit of noise adds `weight × (its value − the mean) / √(n(n−1))` for every mean that has it, and the
variance is the sum of the squares. That is the paired t test where all units are shared, and Welch's where
none are.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from imsyn.record.cells import Cell
from imsyn.record.results import Results
from imsyn.record.trials import point_key
from imsyn.stats.linear import RESIDUE


class Mean(NamedTuple):
    """Of one metric, over the trials of one cell."""

    results: Results
    cell: Cell
    metric: str


Weights = dict[Mean, float]


class Draws(NamedTuple):
    """A mean's values by unit. Units of the same name and scope are one unit."""

    scope: Hashable
    values: Mapping[Any, float]
    mean: float


@dataclass(frozen=True, slots=True)
class Noise:
    seed_variance: float
    example_variance: float
    degrees: float  # of freedom
    seeds: int  # the fewest that a mean has, among those with several; or 0
    examples: int  # in all

    @property
    def variance(self) -> float:
        return self.seed_variance + self.example_variance

    @property
    def error(self) -> float:
        return math.sqrt(self.variance)

    @property
    def is_of_examples_alone(self) -> bool:
        return bool(self.example_variance and not self.seed_variance)

    def grown(self, factor: float) -> "Noise":
        """With that many times the seeds, or the examples if only those vary."""
        if not self.seeds or self.is_of_examples_alone:
            return Noise(0, self.example_variance / factor, self.degrees * factor, 0, self.examples)
        degrees = self.degrees * (self.seeds * factor - 1) / (self.seeds - 1)
        return Noise(self.seed_variance / factor, self.example_variance, degrees, self.seeds, self.examples)


@dataclass(slots=True)
class _Group:
    """Means that share units. It is independent of every other group."""

    least: int  # units of any of its means
    size: float  # of its terms, against which a spread can be told from rounding
    contributions: dict[Hashable, float] = field(default_factory=dict)

    def variance(self) -> float:
        error = math.hypot(*self.contributions.values())
        return error * error if error > RESIDUE * self.size else 0


def weights_of(results: Results, cell: Cell, metric: str, weight: float = 1) -> Weights:
    return {Mean(results, part, metric): weight / len(cell.parts) for part in cell.parts}


def summed(several: Iterable[Weights]) -> Weights:
    """A mean that cancels is left out."""
    total: Weights = defaultdict(float)
    for weights in several:
        for mean, weight in weights.items():
            total[mean] += weight
    return {mean: weight for mean, weight in total.items() if weight}


def noise_of(weights: Weights) -> Noise:
    by_seed = _groups((draws, weight) for mean, weight in weights.items() if (draws := seeds_of(mean)))
    examples = [(draws, weight) for mean, weight in weights.items() if (draws := examples_of(mean))]
    by_example = _groups(_with_repeated_sets_joined(examples))
    groups = by_seed + by_example
    variances = [group.variance() for group in groups]
    if 0 < (total := sum(variances)) < math.inf:  # Satterthwaite's rule
        degrees = 1 / sum((v / total) ** 2 / (g.least - 1) for v, g in zip(variances, groups, strict=True))
    else:
        degrees = min((group.least - 1 for group in groups), default=0)
    return Noise(
        seed_variance=sum(variances[: len(by_seed)]),
        example_variance=sum(variances[len(by_seed) :]),
        degrees=degrees,
        seeds=min((group.least for group in by_seed), default=0),
        examples=sum({draws.scope: len(draws.values) for draws, _ in examples}.values()),
    )


def seeds_of(mean: Mean) -> Draws | None:
    """A seed of the same number is the same unit in any run. A repeat with no seed is its own point's."""
    results, cell, metric = mean
    if (sample := cell.sample(metric)) is None or sample.n < 2:
        return None
    if all(trial.seeded for trial in cell.trials.values()):
        return Draws(None, sample.by_seed, sample.mean)
    point = {name: value for name, value in cell.point.items() if name not in results.manifest.across}
    return Draws((results, cell.arm, point_key(point)), sample.by_seed, sample.mean)


def examples_of(mean: Mean) -> Draws | None:
    """An example of the same id is the same unit, within one value of each `across` key."""
    results, cell, metric = mean
    if (scores := results.scores(cell, metric)) is None or len(scores.by_id) < 2:
        return None
    across = {name: value for name, value in results.params(cell).items() if name in results.manifest.across}
    return Draws(point_key(across), scores.by_id, scores.mean)


def _with_repeated_sets_joined(weighted: list[tuple[Draws, float]]) -> list[tuple[Draws, float]]:
    """`across` values with mostly the same ids may be one set of questions, asked under several prompts.

    Those are no more evidence than one set. If the ids agree only by chance, pairing them does no harm.
    """
    by_scope = {draws.scope: draws for draws, _ in weighted}
    if len(by_scope) < 2:
        return weighted
    joined: dict[Hashable, Hashable] = {}
    firsts: list[Draws] = []
    for scope, draws in by_scope.items():
        if (first := next((each for each in firsts if _share_most_ids(each, draws)), None)) is None:
            firsts.append(first := draws)
        joined[scope] = first.scope
    return [(draws._replace(scope=joined[draws.scope]), weight) for draws, weight in weighted]


def _share_most_ids(one: Draws, other: Draws) -> bool:
    """Of the larger set: benchmarks of unlike sizes may both number their examples from zero."""
    return len(one.values.keys() & other.values.keys()) > 0.75 * max(len(one.values), len(other.values))


def _groups(weighted: Iterable[tuple[Draws, float]]) -> list[_Group]:
    by_scope: dict[Hashable, list[_Group]] = defaultdict(list)
    for (scope, values, mean), weight in weighted:
        n = len(values)
        scale = weight / math.sqrt(n * (n - 1))
        merged = _Group(
            n, abs(weight * mean), {unit: scale * (value - mean) for unit, value in values.items()}
        )
        apart = []
        for group in by_scope[scope]:
            if group.contributions.keys().isdisjoint(values):
                apart.append(group)
                continue
            merged.least, merged.size = min(merged.least, group.least), max(merged.size, group.size)
            totals = merged.contributions
            for unit, contribution in group.contributions.items():
                totals[unit] = totals.get(unit, 0) + contribution
        by_scope[scope] = [*apart, merged]
    return [group for groups in by_scope.values() for group in groups]
