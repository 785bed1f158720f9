"""What a condition says of the trials as they are, and the tests that it must pass to say it of others."""

import ast
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, product
from typing import Any

from imsyn.core.problems import Mistake
from imsyn.record.trials import value_key
from imsyn.stats import linear
from imsyn.stats.evaluate import Evaluation, Selections
from imsyn.stats.linear import Linear
from imsyn.stats.selection import Selection
from imsyn.stats.significance import Test
from imsyn.stats.sweeps import Margin
from imsyn.stats.syntax import parse_expression

MAX_BRANCHINGS = 6

_RELATIONS: dict[type[ast.cmpop], Callable[[Any, Any], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


@dataclass(frozen=True)
class Link:
    """One comparison. `a < b < c` has two."""

    left: ast.expr
    relation: Callable[[Any, Any], bool]
    right: ast.expr

    @property
    def is_equality(self) -> bool:
        return self.relation in (operator.eq, operator.ne)

    def holds(self, evaluation: Evaluation) -> bool:
        if self.is_equality:
            sides = [evaluation.value(side).value for side in (self.left, self.right)]
            if not all(isinstance(side, float) for side in sides):
                return self.relation(*map(value_key, sides))
        return self.relation(self.difference(evaluation).value, 0)

    def difference(self, evaluation: Evaluation) -> Linear:
        return linear.subtract(evaluation.number(self.left), evaluation.number(self.right))


@dataclass(frozen=True)
class Finding:
    holds: bool  # of the values seen
    tests: list[Test] | None  # all must pass for that to be more than luck. None where nothing varies

    def p(self, growth: float = 1) -> float:
        return max((test.p(growth) for test in self.tests or ()), default=1)


def links_of(condition: str) -> list[Link]:
    tree = parse_expression(condition)
    if not isinstance(tree, ast.Compare) or not all(type(each) in _RELATIONS for each in tree.ops):
        raise Mistake("a condition is a comparison", 'For example `mean(arm="a") > mean(arm="b")`.')
    sides = pairwise([tree.left, *tree.comparators])
    return [
        Link(left, _RELATIONS[type(each)], right) for (left, right), each in zip(sides, tree.ops, strict=True)
    ]


def examine(links: list[Link], selections: Selections) -> Finding:
    evaluation = Evaluation(selections)
    failing = [link for link in links if not link.holds(evaluation)]
    functions = {selection.function for selection in selections.values()}
    if functions == {"argbest"}:
        return Finding(not failing, _varying(_argbest_tests(links, selections, holds=not failing)))
    if not functions <= {"mean", "best", "sd"}:
        return Finding(not failing, None)
    if failing:  # any link would do to refute it
        findings = [Finding(False, _link_tests(link, selections, len(links))) for link in failing]
        return findings[0] if len(findings) == 1 else min(findings, key=Finding.p)
    each_link = [_link_tests(link, selections) for link in links if _reads_trials(link, selections)]
    return Finding(True, None if None in each_link else [test for tests in each_link for test in tests or ()])


def _reads_trials(link: Link, selections: Selections) -> bool:
    return any(node in selections for side in (link.left, link.right) for node in ast.walk(side))


def _link_tests(link: Link, selections: Selections, chances: int = 1) -> list[Test] | None:
    """Tests that the link's difference truly lies on the side where it was seen."""
    evaluation = Evaluation(selections)
    difference = link.difference(evaluation)
    if link.is_equality:
        tests = _varying(
            list(_branch_tests(link, selections, -1 if difference.value < 0 else 1, {}, 2 * chances))
        )
        return tests and (tests if difference.value else [])  # no amount of noisy data shows an exact tie
    upward = link.relation(1, 0) == link.holds(evaluation)
    return _varying(list(_branch_tests(link, selections, 1 if upward else -1, {}, chances)))


def _branch_tests(
    link: Link, selections: Selections, sign: int, branches: dict[ast.Call, int], chances: int
) -> Iterator[Test]:
    evaluation = Evaluation(selections, branches)
    margin = linear.multiply(link.difference(evaluation), Linear(sign))
    if call := next(
        (each for each in margin.slopes if isinstance(each, ast.Call) and each not in branches), None
    ):
        if len(branches) == MAX_BRANCHINGS:
            raise Mistake(
                f"the condition is over the limit of {MAX_BRANCHINGS} uses of `abs` and `round`", "Split it."
            )
        if isinstance(call.func, ast.Name) and call.func.id == "abs" and margin.slopes[call] > 0:
            seen = 1 if evaluation.number(call.args[0]).value >= 0 else -1  # either side would have done
            yield from _branch_tests(link, selections, sign, branches | {call: seen}, 2 * chances)
        else:
            for branch in (1, -1):
                yield from _branch_tests(link, selections, sign, branches | {call: branch}, chances)
        return
    # `a / b > c` is tested as `a > c × b`, which is linear and so exact.
    for divisor in evaluation.divisors:
        margin = linear.multiply(margin, _unsigned(divisor))
    ties_pass = not link.is_equality and link.relation(0, 0) == link.relation(sign, 0)
    yield from (test.among(chances) for test in Margin(margin, ties_pass).tests())
    for operand in evaluation.curved:
        yield from (test for test in Margin(_unsigned(operand)).tests() if test.varies)


def _unsigned(value: Linear) -> Linear:
    return value if value.value >= 0 else linear.negate(value)


def _varying(tests: list[Test]) -> list[Test] | None:
    return tests if any(test.varies for test in tests) else None


def _argbest_tests(links: list[Link], selections: Selections, holds: bool) -> list[Test]:
    """The best of the points that give this outcome must beat the best of those that don't."""
    agreeing = _agreeing_values(links, selections, holds)
    tests = []
    for selection, values in agreeing.items():
        sides = [
            replace(
                selection,
                function="best",
                metric=selection.ranked_by,
                points={
                    c: c
                    for c in selection.eligible
                    if (value_key(selection.parameter_at(c)) in values) == agrees
                },
            )
            for agrees in (True, False)
        ]
        if sides[1].points:
            sign = 1 if selection.goal == "max" else -1
            lead = Linear(sign * (sides[0].value - sides[1].value), {sides[0]: sign, sides[1]: -sign})
            tests += [test.among(len(agreeing)) for test in Margin(lead).tests()]
    return tests


def _agreeing_values(
    links: list[Link], selections: Selections, holds: bool
) -> dict[Selection, dict[Any, Any]]:
    """For each `argbest`, by their keys, values that give the same outcome in any combination."""
    agreeing = {each: {value_key(each.value): each.value} for each in selections.values()}
    rivals = [
        (abs(sample.mean - leading.mean), selection, selection.parameter_at(cell))
        for selection in agreeing
        for cell in selection.eligible
        if (sample := cell.sample(selection.ranked_by))
        and (leading := selection.leader.sample(selection.ranked_by))
    ]
    for _, selection, value in sorted(rivals, key=lambda rival: rival[0]):
        options = [[value] if each is selection else values.values() for each, values in agreeing.items()]
        supposed = (
            Evaluation(selections, supposed=dict(zip(agreeing, at, strict=True))) for at in product(*options)
        )
        if all(_outcome(links, evaluation) == holds for evaluation in supposed):
            agreeing[selection][value_key(value)] = value
    return agreeing


def _outcome(links: list[Link], evaluation: Evaluation) -> bool | None:
    try:
        return all(link.holds(evaluation) for link in links)
    except Mistake:  # such as the logarithm of a rival's zero
        return None
