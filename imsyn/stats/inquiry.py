"""One condition against the trials, over every look at them. Verdicts and tables both start here."""

import bisect
import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from imsyn.core.problems import Mistake
from imsyn.record.labels import trial_text
from imsyn.record.results import Results
from imsyn.stats.conditions import Finding, Link, examine
from imsyn.stats.coverage import shortfalls
from imsyn.stats.evaluate import Selections
from imsyn.stats.looks import FIRST_LEVEL, earlier_looks, later_level, trials_read
from imsyn.stats.noise import Mean, examples_of, seeds_of, weights_of
from imsyn.stats.selection import NoResults, Selection

ONE_SEED = "one seed can't show the noise"
MOST_GROWTH = 200  # times the data at hand, beyond which no forecast is made


@dataclass(frozen=True)
class Need:
    """What would settle a condition, were everything as seen."""

    unit: Literal["seed", "example"]
    count: int | None  # in all. None where no likely number would


class Inquiry:
    def __init__(self, links: list[Link], selections: Selections, is_earlier: bool = False) -> None:
        self.links, self.selections, self.is_earlier = links, selections, is_earlier

    @cached_property
    def obstacle(self) -> str | None:
        """Why nothing can be said, if so."""
        selections = self.selections.values()
        if not all(selection.points for selection in selections):
            return "it reads an arm that the run didn't have"
        if any(_may_lack_trials(selection.results) for selection in selections):
            return "the run is unfinished"
        if gap := next(filter(None, (selection.gap() for selection in selections)), None):
            return gap
        describes = any(selection.function in ("min", "max", "n") for selection in selections)
        if not describes and not all(map(_shows_noise, selections)):
            return ONE_SEED
        if not describes and (mismatch := _mismatched_examples(selections)):
            return mismatch
        try:
            self.finding  # noqa: B018
        except Mistake as cause:
            # To have divided by what was zero at an earlier look is no fault of the condition.
            if not (self.is_earlier or isinstance(cause, NoResults)):
                raise
            return cause.message
        return None

    @cached_property
    def finding(self) -> Finding:
        return examine(self.links, self.selections)

    @cached_property
    def earlier(self) -> list["Inquiry"]:
        looks = [] if self.is_earlier else earlier_looks(self.selections)
        return [Inquiry(self.links, selections, is_earlier=True) for selections in looks]

    @cached_property
    def _looks(self) -> list[tuple[int, float]]:
        """The trials read and the p of today's finding, at each look that could have given a verdict."""
        return [
            (
                trials_read(look.selections),
                look.finding.p() if look.finding.holds == self.finding.holds else 1,
            )
            for look in [*self.earlier, self]
            if look.obstacle is None
        ]

    @property
    def look_count(self) -> int:
        return len(self._looks)

    @cached_property
    def _best_look(self) -> float:
        """The least p of any look, each scaled as if it had been tested at the first level."""
        (first, p), *later = self._looks
        befores = (count for count, _ in self._looks)
        scaled = (
            p * FIRST_LEVEL / later_level(first, before, now)
            for before, (now, p) in zip(befores, later, strict=False)
        )
        return min([p, *scaled])

    @property
    def p(self) -> float:
        """The finding stands if this is within the first level: it passed at some look, and passes now."""
        return min(max(self._best_look, self._looks[-1][1]), 1)

    def need(self, chances: int = 1) -> Need:
        samples = [
            part.sample(each.metric) for each in self.selections.values() for part in each.chosen.parts
        ]
        noises = [test.noise for test in self.finding.tests or ()]
        seeds = min((sample.n for sample in samples if sample and sample.n > 1), default=0)
        if seeds and not (noises and all(noise.is_of_examples_alone for noise in noises)):
            return Need("seed", self._least_passing(seeds, chances, same_run=True))
        examples = max((noise.examples for noise in noises), default=1)
        return Need("example", self._least_passing(examples, chances, same_run=False))

    def _least_passing(self, have: int, chances: int, same_run: bool) -> int | None:
        first, now = self._looks[0][0], self._looks[-1][0]
        needs_new_look = same_run and chances * self._best_look > FIRST_LEVEL

        def passes(count: int) -> bool:
            level = later_level(first, now, now * count / have) if needs_new_look else FIRST_LEVEL
            return chances * self.finding.p(growth=count / have) <= level

        counts = range(have + 1, have * MOST_GROWTH + 1)
        index = bisect.bisect_left(counts, True, key=passes)
        return _roughly(counts[index]) if index < len(counts) else None


def _may_lack_trials(results: Results) -> bool:
    """A plan shows which trials an interruption cost, and conditions on the rest can be judged."""
    if results.finished:
        return False
    unrun = any("not run" in cell.gaps(results.manifest.metric) for cell in results.planned)
    return results.status == "running" or not unrun


def _shows_noise(selection: Selection) -> bool:
    cells = (
        selection.eligible if selection.is_maximum or selection.function == "argbest" else [selection.leader]
    )
    metric = selection.ranked_by if selection.function == "argbest" else selection.metric
    means = (mean for cell in cells for mean in weights_of(selection.results, selection.points[cell], metric))
    return all(seeds_of(mean) or examples_of(mean) for mean in means)


def _mismatched_examples(selections: Iterable[Selection]) -> str | None:
    def named(mean: Mean) -> str:
        return f"{mean.results.manifest.name}, arm {trial_text(mean.cell.arm, mean.cell.point)}"

    means = (
        mean
        for selection in selections
        for cell, metric in selection.needed()
        for mean in weights_of(selection.results, cell, metric)
    )
    for short, lacking, fullest, total in shortfalls(means):
        return (
            f"{named(short)} has no {short.metric} for {lacking} of the {total} examples of {named(fullest)}"
        )
    return None


def _roughly(count: int) -> int:
    """Upward, since it is only a forecast."""
    step = 1 if count <= 20 else 5 if count <= 100 else 10 ** (len(str(count)) - 2)
    return int(math.ceil(count / step) * step)
