"""Decides `expect` conditions: supported, refuted or inconclusive."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from imsyn.core.problems import Mistake
from imsyn.stats.estimate import Estimate, holds
from imsyn.stats.evaluate import TAIL, Evaluator
from imsyn.stats.runs import RunFinder
from imsyn.stats.selection import FUNCTIONS, NoResults
from imsyn.stats.splits import split_flag
from imsyn.stats.syntax import parse_expression

_RELATIONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
_VERDICTS = {True: "supported", False: "refuted", None: "inconclusive"}


@dataclass(frozen=True)
class Judgement:
    verdict: str | None  # None where the run can't give one
    evidence: str  # the values that decided it, or why there is no verdict
    split_seeds: bool = False
    extended: bool = False  # whether a run that it reads has gained seeds


def judge(find_run: RunFinder, condition: str, first_seeds: bool = False) -> Judgement:
    tree = parse_expression(condition)
    if not isinstance(tree, ast.Compare) or not all(type(operator) in _RELATIONS for operator in tree.ops):
        raise Mistake("a condition is a comparison", 'For example `mean(arm="a") > mean(arm="b")`.')
    evaluator = Evaluator(find_run, first_seeds)
    try:
        evaluator.select_all(condition)  # each is checked, even while there is nothing to judge
    except NoResults as cause:
        return Judgement(None, cause.message)
    selections = [selection for _, selection in evaluator.selections.values()]
    if not selections:
        raise Mistake("the condition reads no trials", f"Use one of {', '.join(FUNCTIONS)}.")
    relations = [_RELATIONS[type(operator)] for operator in tree.ops]
    try:
        tail = TAIL / 2 if "!=" in relations else TAIL  # which can be wrong on either side
        sides = [evaluator.value(side, tail) for side in (tree.left, *tree.comparators)]
    except NoResults as cause:
        return Judgement(None, cause.message)
    extended = any(each.results.first_planned is not each.results for each in selections)
    if not all(each.results.finished for each in selections):
        return Judgement(None, "the run is unfinished", extended=extended)
    if any(each.results.missing(cell, each.metric) for each in selections for cell in each.cells):
        return Judgement(None, "it reads a point that lacks trials", extended=extended)
    if any(len(each.results.seeds) < 2 for each in selections):
        return Judgement(None, "one seed can't show the noise")
    outcomes = [holds(a, relation, b) for (a, b), relation in zip(pairwise(sides), relations, strict=True)]
    split = any(
        each.metric == each.results.manifest.metric and split_flag(each.results, cell)
        for each in selections
        for cell in each.cells
    )
    verdict = combined(_VERDICTS[outcome] for outcome in outcomes)
    return Judgement(verdict, " against ".join(map(_shown, sides)), split, extended)


def combined(verdicts: Iterable[str | None]) -> str | None:
    found = set(verdicts)
    return next((verdict for verdict in ("refuted", None, "inconclusive") if verdict in found), "supported")


@dataclass(frozen=True)
class BlockVerdict:
    verdict: str | None
    split_seeds: bool
    extended: bool
    at_first_seeds: str | None  # adding seeds until a claim passes is cheating, so this shows too


def judge_block(find_run: RunFinder, conditions: list[str]) -> BlockVerdict | None:
    """None for a block without conditions. One with a bad condition gets no verdict."""
    if not conditions:
        return None
    try:
        now = [judge(find_run, condition) for condition in conditions]
        extended = any(each.extended for each in now)
        first = [judge(find_run, condition, first_seeds=True) for condition in conditions if extended]
    except Mistake:
        return BlockVerdict(None, False, False, None)
    verdict, split = combined(each.verdict for each in now), any(each.split_seeds for each in now)
    return BlockVerdict(
        verdict, split, extended, combined(each.verdict for each in first) if extended else None
    )


def _shown(side: Estimate) -> str:
    return f"{side.text()} ({spread})" if (spread := side.range_text()) else side.text()
