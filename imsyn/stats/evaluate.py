"""Works out an expression from the trials. Only what is matched here can be reached."""

import ast
import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from imsyn.core.problems import Mistake, suggest
from imsyn.record.labels import Precision, is_number
from imsyn.stats import linear
from imsyn.stats.linear import Linear
from imsyn.stats.runs import RunFinder, unreadable_as_mistake
from imsyn.stats.selection import FUNCTIONS, Selection, select
from imsyn.stats.syntax import WORDS, arguments_of, parse_expression

Selections = dict[ast.Call, Selection]

_OPERATORS: dict[type[ast.operator], Callable[[Linear, Linear], Linear]] = {
    ast.Add: linear.add,
    ast.Sub: linear.subtract,
    ast.Mult: linear.multiply,
    ast.Div: linear.divide,
    ast.Pow: linear.power,
}
_ARITHMETIC = ("abs", "log", "round")


def live_number(find_run: RunFinder, expression: str) -> tuple[Linear, list[Selection]]:
    with unreadable_as_mistake():
        selections = select_all(find_run, expression)
    return Evaluation(selections).value(parse_expression(expression)), list(
        dict.fromkeys(selections.values())
    )


def select_all(find_run: RunFinder, expression: str) -> Selections:
    """What each call in an expression or a condition reads. Calls written alike share a selection."""
    by_call: Selections = {}
    by_text: dict[str, Selection] = {}
    for call, function in calls_in(parse_expression(expression)):
        arguments, keywords = arguments_of(call)
        if (text := repr((function, arguments, keywords))) not in by_text:
            name = keywords.pop("run", None)
            by_text[text] = select(
                function, find_run(None if name is None else str(name)), arguments, keywords
            )
        by_call[call] = by_text[text]
    return by_call


@functools.lru_cache(maxsize=4096)
def calls_in(tree: ast.expr) -> list[tuple[ast.Call, str]]:
    return [
        (node, node.func.id)
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in FUNCTIONS
    ]


@dataclass
class Evaluation:
    """One pass over an expression. Slopes are by selection, and by each `abs` or `round` of something noisy.

    Those two have no one slope, so a test takes them a branch at a time: `abs(x)` as x or −x, and `round(x)`
    as x with half a last digit more or less.
    """

    selections: Selections
    branches: Mapping[ast.Call, int] = field(default_factory=dict)  # 1 or −1
    supposed: Mapping[Selection, Any] = field(default_factory=dict)  # in place of the values seen
    divisors: list[Linear] = field(default_factory=list)
    curved: list[Linear] = field(default_factory=list)  # operands whose slopes mislead if they may be zero

    def value(self, node: ast.expr) -> Linear:
        try:
            return self._value(node)
        except (ArithmeticError, ValueError) as cause:
            reason = (
                "it divides by zero" if isinstance(cause, ZeroDivisionError) else "it has no finite value"
            )
            raise Mistake(f"the expression can't be worked out: {reason}") from None

    def number(self, node: ast.expr) -> Linear:
        if not is_number((result := self.value(node)).value):
            raise Mistake(f"`{result.text()}` is not a number")
        return result

    def _value(self, node: ast.expr) -> Linear:
        match node:
            case ast.Call() if node in self.selections:
                selection = self.selections[node]
                value = self.supposed.get(selection, selection.value)
                return Linear(value, {selection: 1}, selection.precision)
            case ast.Constant(str() | int() | float() | None as constant):
                return Linear(constant)
            case ast.Name(word) if word in WORDS:
                return Linear(WORDS[word])
            case ast.UnaryOp(ast.USub(), operand):
                return linear.negate(self.number(operand))
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return self._operation(self.number(left), operator, self.number(right))
            case ast.Call(ast.Name("abs"), [operand], []):
                return self._absolute(node, self.number(operand))
            case ast.Call(ast.Name("log"), [operand], []):
                self.curved.append(argument := self.number(operand))
                return linear.logarithm(argument)
            case ast.Call(ast.Name("round"), [operand], []):
                return self._rounded(node, self.number(operand), 0)
            case ast.Call(ast.Name("round"), [operand, digits], []):
                return self._rounded(node, self.number(operand), self.number(digits).value)
            case ast.Call(ast.Name(function)) if function not in _ARITHMETIC:
                hint = suggest(function, (*FUNCTIONS, *_ARITHMETIC))
                raise Mistake(f"there is no function `{function}`", hint)
        hint = f"Use numbers, + - * / **, abs, log, round, and {', '.join(FUNCTIONS)}."
        raise Mistake("this is not allowed in an expression", hint)

    def _operation(self, a: Linear, operator: ast.operator, b: Linear) -> Linear:
        match operator:
            case ast.Div() if b.slopes and b not in self.divisors:
                self.divisors.append(b)
                self.curved.append(b)
            case ast.Mult() if a.slopes and b.slopes:
                self.curved += [a, b]
            case ast.Pow():
                self.curved.append(a)
        return _OPERATORS[type(operator)](a, b)

    def _absolute(self, node: ast.Call, operand: Linear) -> Linear:
        sign = self.branches.get(node, 1 if operand.value >= 0 else -1)
        return _branching(node, operand if sign == 1 else linear.negate(operand))

    def _rounded(self, node: ast.Call, operand: Linear, digits: float) -> Linear:
        if not isinstance(digits, int) or abs(digits) > 12:
            raise Mistake("`round` takes a whole number of decimals, up to 12")
        if node in self.branches:
            value = operand.value + self.branches[node] * 0.5 * 10.0**-digits
        else:
            value = round(float(operand.value), digits)
        return _branching(node, Linear(value, operand.slopes, _Rounded(max(digits, 0))))


class _Rounded(Precision):
    """Decimals that the writer asked for, so none are added."""

    def keeping(self, value: float) -> Precision:
        return self


def _branching(node: ast.Call, result: Linear) -> Linear:
    return result._replace(slopes={node: 1, **result.slopes}) if result.slopes else result
