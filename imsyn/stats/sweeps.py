"""The tests that a margin must pass, allowing for each point that was chosen as the best of a sweep."""

import math

from imsyn.record.cells import Cell
from imsyn.stats.linear import Linear, cleaned_sum
from imsyn.stats.noise import Noise, Weights, noise_of, summed, weights_of
from imsyn.stats.pooling import floored, pool_of
from imsyn.stats.selection import Selection
from imsyn.stats.significance import Spread, Test, binomial_for


class Margin:
    """A linear function of selections, which a claim says is above zero."""

    def __init__(self, linear: Linear, ties_pass: bool = False) -> None:
        self.value, self.ties_pass = linear.value, ties_pass
        slopes = {
            each: slope for each, slope in linear.slopes.items() if isinstance(each, Selection) and slope
        }
        self.slopes = {each: slope for each, slope in slopes.items() if each.function != "sd"}
        self.spreads = tuple(
            Spread(slope * each.value, each.sample.n - 1)
            for each, slope in slopes.items()
            if each.function == "sd"
        )
        self.plain = self._test({})
        """At the points chosen, as if there had been no others."""

    def tests(self) -> list[Test]:
        """All of them must pass.

        Where any point of a sweep would have done, its leader is tested as one of that many chances. Where
        the claim must beat the best, it is tested against every point.
        """
        sweeps = [each for each in self.slopes if len(each.eligible) > 1]
        flattering = [each for each in sweeps if self._flatters(each)]
        tests, hardest = [self.plain], dict[Selection, Cell]()
        for selection in sweeps:
            if selection.is_maximum and selection not in flattering:
                against = {cell: self._test(hardest | {selection: cell}) for cell in selection.eligible}
                hardest[selection] = min(against, key=lambda cell: _t(against[cell]))
                tests += self._with_some_spread(selection, against)
        for selection in flattering:
            pool = pool_of(selection, self._noises(selection))
            tests = [floored(test, pool, self._stands_alone(selection)) for test in tests]
        chances = math.prod(len(selection.eligible) for selection in flattering)
        return [test.among(chances) for test in tests]

    def _flatters(self, selection: Selection) -> bool:
        """Whether a point's luck in the ranking is also luck for the claim."""
        upward = self.slopes[selection] * (1 if selection.goal == "max" else -1)
        return upward * (1 if selection.is_maximum else _covariance(selection)) > 0

    def _test(self, moved: dict[Selection, Cell]) -> Test:
        """With some selections at other points than their leaders."""
        margin = self.value
        for selection, cell in moved.items():
            sample = selection.points[cell].sample(selection.metric)
            assert sample
            margin = cleaned_sum(margin, self.slopes[selection] * (sample.mean - selection.sample.mean))
        noise = noise_of(weights := self._weights(moved))
        binomial = None if self.spreads else binomial_for(margin, weights, noise)
        return Test(margin, weights, noise, self.spreads, binomial, ties_pass=self.ties_pass)

    def _weights(self, moved: dict[Selection, Cell]) -> Weights:
        return summed(
            weights_of(each.results, each.points[moved.get(each, each.leader)], each.metric, slope)
            for each, slope in self.slopes.items()
        )

    def _noises(self, selection: Selection) -> dict[Cell, Noise]:
        """The margin's noise with each point in the leader's place, but for one that would cancel."""
        noises = {cell: noise_of(self._weights({selection: cell})) for cell in selection.eligible}
        return {cell: noise for cell, noise in noises.items() if noise.degrees}

    def _stands_alone(self, selection: Selection) -> bool:
        return list(self.slopes) == [selection]

    def _with_some_spread(self, selection: Selection, against: dict[Cell, Test]) -> list[Test]:
        """A point whose seeds happen to agree is no surer than the others of its sweep."""
        tests = list(against.values())
        if all(test.varies or not test.noise.degrees for test in tests):
            return tests
        pool = pool_of(selection, {cell: test.noise for cell, test in against.items() if test.noise.degrees})
        return [test if test.varies else floored(test, pool, self._stands_alone(selection)) for test in tests]


def _covariance(selection: Selection) -> float:
    """Between the mean that is ranked and the mean that is read, over the points. Only its sign matters."""
    results, total = selection.results, 0.0
    for cell in selection.eligible:
        ranked = weights_of(results, cell, selection.ranked_by)
        read = (weights_of(results, selection.points[cell], selection.metric, sign) for sign in (1, -1))
        together, opposed = (noise_of(summed([ranked, each])).variance for each in read)
        # As a share, so that no wild point outweighs the rest.
        total += (together - opposed) / ((together + opposed) or 1)
    return total


def _t(test: Test) -> float:
    return test.margin / test.noise.error if test.noise.variance else math.copysign(math.inf, test.margin)
