"""Each arm against the baseline. This is the verdict on `best(arm) > best(baseline)`, so the two agree."""

from dataclasses import dataclass, replace
from typing import Literal

from imsyn.core.problems import Mistake
from imsyn.record.manifest import Params
from imsyn.record.rules import split_baseline
from imsyn.record.trials import point_key
from imsyn.stats.conditions import links_of
from imsyn.stats.evaluate import Evaluation, calls_in
from imsyn.stats.evidence import Difference, why_untested
from imsyn.stats.inquiry import Inquiry
from imsyn.stats.looks import FIRST_LEVEL
from imsyn.stats.runs import FoundRun, RunFinder
from imsyn.stats.selection import Selection, select
from imsyn.stats.syntax import parse_expression

ERROR_RATE = 0.05  # two-sided, of any wrong `better` or `worse` in the whole table

Standing = Literal["better", "leans better", "within noise", "leans worse", "worse", "can't tell"]

_CONDITION = "best() > best()"


@dataclass(frozen=True)
class Comparison:
    verdict: Standing
    difference: Difference | None = None  # the arm's reported mean less the baseline's
    p: float | None = None  # two-sided, allowing for sweeps and extensions but not for the other arms
    reason: str = ""  # why it can't tell

    def text(self) -> str:
        """`+1.2 [-0.3, +2.7]`"""
        value, *bounds = self.difference.signed() if self.difference else [""]
        return f"{value} [{', '.join(bounds)}]" if bounds else value


def compare_arms(find_run: RunFinder) -> dict[str, Comparison]:
    """Every arm of the run at hand but its baseline."""
    run = find_run(None)
    manifest = run.results.manifest
    if manifest.baseline is None:
        return {}
    other, baseline_arm = split_baseline(manifest.baseline, run.results.arms)
    arms = [arm for arm in run.results.arms if other is not None or arm != baseline_arm]
    try:
        baseline_run = run if other is None else find_run(other)
        baseline = _reported(baseline_run, baseline_arm, manifest.metric)
    except Mistake as cause:
        return dict.fromkeys(arms, Comparison("can't tell", reason=f"for the baseline, {cause.message}"))
    if _keys(run.results.across) != _keys(baseline_run.results.across):
        reason = "the two runs average across different things"
        return dict.fromkeys(arms, Comparison("can't tell", reason=reason))
    return _with_holm({arm: _compare(run, arm, baseline) for arm in arms})


def _keys(points: list[Params]) -> set[object]:
    return set(map(point_key, points))


def _reported(run: FoundRun, arm: str, metric: str) -> Selection:
    return select("best", run, [metric], {"arm": arm})


def _compare(run: FoundRun, arm: str, baseline: Selection) -> Comparison:
    """At most a lean, since only the whole table can make it more."""
    manifest, links = run.results.manifest, links_of(_CONDITION)
    try:
        sides = [_reported(run, arm, manifest.metric), baseline]
        selections = {
            call: side for (call, _), side in zip(calls_in(parse_expression(_CONDITION)), sides, strict=True)
        }
        difference = Difference.of(links[0].difference(Evaluation(selections)), ERROR_RATE / 2)
    except Mistake as cause:
        return Comparison("can't tell", reason=cause.message)
    inquiry = Inquiry(links, selections)
    if inquiry.obstacle or inquiry.finding.tests is None:
        reason = inquiry.obstacle or why_untested(selections)
        return Comparison("can't tell", replace(difference, interval=None), reason=reason)
    low, high = difference.interval or (0, 0)
    verdict: Standing = "within noise"
    if inquiry.p <= FIRST_LEVEL or low > 0 or high < 0:
        verdict = "leans better" if (difference.value > 0) == (manifest.goal == "max") else "leans worse"
    return Comparison(verdict, difference, min(2 * inquiry.p, 1))


def _with_holm(comparisons: dict[str, Comparison]) -> dict[str, Comparison]:
    ascending = sorted((each.p, arm) for arm, each in comparisons.items() if each.p is not None)
    for rank, (p, arm) in enumerate(ascending):
        if p * (len(ascending) - rank) > ERROR_RATE:
            break
        firm: Standing = "better" if comparisons[arm].verdict == "leans better" else "worse"
        comparisons[arm] = replace(comparisons[arm], verdict=firm)
    return comparisons
