"""Decides a block's `expect` conditions: supported, refuted, inconclusive, or only observed."""

import operator
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from imsyn.core.problems import Mistake
from imsyn.stats.conditions import links_of
from imsyn.stats.evaluate import Evaluation, select_all
from imsyn.stats.evidence import Evidence, caveats, evidence_for, need_text, p_text, why_untested
from imsyn.stats.inquiry import ONE_SEED, Inquiry, Need
from imsyn.stats.looks import FIRST_LEVEL, gained_points
from imsyn.stats.runs import RunFinder, unreadable_as_mistake
from imsyn.stats.selection import FUNCTIONS, NoResults, Selection
from imsyn.stats.splits import split_flag

Verdict = Literal["supported", "refuted", "inconclusive", "observed"]


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict | None  # None where the trials can't give one
    holds: bool = True  # of the values seen

    @property
    def label(self) -> str:
        if self.verdict == "observed":
            return "observed to hold" if self.holds else "observed to fail"
        return self.verdict or "no verdict"


_WORST_FIRST = [
    Outcome("refuted", holds=False),
    Outcome("observed", holds=False),
    Outcome(None),
    Outcome("inconclusive", holds=False),
    Outcome("inconclusive"),
    Outcome("observed"),
    Outcome("supported"),
]


@dataclass(frozen=True)
class Judgement:
    """Of one line of a block."""

    condition: str
    inquiry: Inquiry | None  # None where its selections couldn't be made
    obstacle: str | None  # why it has no verdict, if it has none
    lines: int = 1  # of its block, any of which would have done to refute that
    mistake: Mistake | None = None  # in the condition, for whoever knows its line to report

    @cached_property
    def outcome(self) -> Outcome:
        if self._judged is None:
            return Outcome(None)
        holds = self._judged.finding.holds
        if self.p is None:
            return Outcome("observed", holds)
        return Outcome("inconclusive" if self.p > FIRST_LEVEL else "supported" if holds else "refuted", holds)

    @property
    def verdict(self) -> Verdict | None:
        return self.outcome.verdict

    @property
    def p(self) -> float | None:
        """One-sided, for the side on which the values fell, with every allowance made."""
        if self._judged is None or self._judged.finding.tests is None:
            return None
        return min(self._chances * self._judged.p, 1)

    @cached_property
    def need(self) -> Need | None:
        return self._judged.need(self._chances) if self._judged and self.verdict == "inconclusive" else None

    @property
    def wants_seeds(self) -> bool:
        return self.obstacle == ONE_SEED or (self.need is not None and self.need.unit == "seed")

    @property
    def selections(self) -> list[Selection]:
        return list(dict.fromkeys(self.inquiry.selections.values())) if self.inquiry else []

    @cached_property
    def comparisons(self) -> list[Evidence]:
        if (inquiry := self._judged) is None:
            return []
        return [evidence_for(link, inquiry.selections, tested=self.p is not None) for link in inquiry.links]

    @property
    def evidence(self) -> str:
        """The values that decided it and how firmly, or why there is no verdict."""
        if (inquiry := self._judged) is None:
            return self.obstacle or ""
        sentences = [f"{comparison.text}." for comparison in self.comparisons]
        it = "It holds" if self.outcome.holds else "It fails"
        if self.p is None:
            sentences.append(f"{it} in these trials, and is not tested: {why_untested(inquiry.selections)}.")
        else:
            firmness = "here, but that could be luck" if self.need else "beyond noise"
            sentences.append(f"{it} {firmness} ({p_text(inquiry, self.p, self._chances)}).")
            sentences += [need_text(self.need)] if self.need else []
        return " ".join([*sentences, *caveats(inquiry.selections)])

    @property
    def _judged(self) -> Inquiry | None:
        return None if self.obstacle else self.inquiry

    @property
    def _chances(self) -> int:
        return self.lines if self._judged and not self._judged.finding.holds else 1

    def as_planned(self) -> "Judgement":
        """On the trials of its runs' first plans."""
        if self.inquiry is None or not self.inquiry.earlier:
            return self
        first = self.inquiry.earlier[0]
        return Judgement(self.condition, first, first.obstacle, self.lines)


@dataclass(frozen=True)
class BlockVerdict:
    lines: list[Judgement]

    @cached_property
    def outcome(self) -> Outcome:
        return min((line.outcome for line in self.lines), key=_WORST_FIRST.index)

    @property
    def verdict(self) -> Verdict | None:
        return self.outcome.verdict

    @property
    def selections(self) -> list[Selection]:
        return [selection for line in self.lines for selection in line.selections]

    @property
    def undecided(self) -> list[Judgement]:
        """The lines that more seeds could decide, unless another leaves the block beyond their help."""
        others = (line.outcome for line in self.lines if not line.wants_seeds)
        hopeless = any(_WORST_FIRST.index(each) <= _WORST_FIRST.index(Outcome(None)) for each in others)
        return [] if hopeless else [line for line in self.lines if line.wants_seeds]

    @property
    def split_seeds(self) -> bool:
        return self.verdict is not None and any(
            each.metric == each.results.manifest.metric and split_flag(each.results, cell)
            for each in self.selections
            for cell in each.cells()
        )

    @property
    def gained_points(self) -> bool:
        """Whether it now ranges over arms or points that it didn't when its runs began."""
        return any(line.inquiry and gained_points(line.inquiry.selections) for line in self.lines)

    @cached_property
    def as_planned(self) -> Outcome | None:
        """Its outcome on the trials first planned, if it now reads more."""
        planned = [line.as_planned() for line in self.lines]
        return None if all(map(operator.is_, planned, self.lines)) else BlockVerdict(planned).outcome


def judge(find_run: RunFinder, conditions: Sequence[str]) -> BlockVerdict:
    """A block's conditions, of which there is at least one. Nothing is raised: a line keeps its mistake."""
    return BlockVerdict([_judge_line(find_run, condition, len(conditions)) for condition in conditions])


def _judge_line(find_run: RunFinder, condition: str, lines: int) -> Judgement:
    try:
        with unreadable_as_mistake():
            links = links_of(condition)
            if not (selections := select_all(find_run, condition)):
                raise Mistake("the condition reads no trials", f"Use one of {', '.join(FUNCTIONS)}.")
            inquiry = Inquiry(links, selections)
            if inquiry.obstacle:  # its arithmetic is checked all the same, as far as there are values
                with suppress(NoResults):
                    for link in links:
                        link.holds(Evaluation(selections))
        return Judgement(condition, inquiry, inquiry.obstacle, lines)
    except Mistake as cause:
        return Judgement(
            condition, None, cause.message, mistake=None if isinstance(cause, NoResults) else cause
        )
