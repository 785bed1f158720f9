"""Verdicts as plain facts, for the phases that show them."""

from msgspec import Struct

from imsyn.stats.evidence import Evidence
from imsyn.stats.verdicts import BlockVerdict, Judgement, Outcome, Verdict


class ShownJudgement(Struct, array_like=True, gc=False):
    """Of one condition."""

    verdict: Verdict | None
    label: str | None  # which also says whether what was observed held
    evidence: str
    comparisons: list[Evidence]  # the same in numbers


class ShownVerdict(Struct, array_like=True, gc=False):
    """Of a block."""

    verdict: Verdict | None
    label: str | None
    split_seeds: bool
    extended: bool  # whether it reads trials that its runs did not begin with
    gained_points: bool  # whether some of those are of new arms or points, and not only new seeds
    at_first_seeds: str | None  # its label without them


def shown_judgement(line: Judgement) -> ShownJudgement:
    return ShownJudgement(line.verdict, _label(line.outcome), line.evidence, line.comparisons)


def shown_verdict(block: BlockVerdict) -> ShownVerdict:
    planned = block.as_planned
    return ShownVerdict(
        block.verdict,
        _label(block.outcome),
        block.split_seeds,
        planned is not None,
        block.gained_points,
        _label(planned) if planned else None,
    )


def _label(outcome: Outcome) -> str | None:
    return outcome.label if outcome.verdict else None
