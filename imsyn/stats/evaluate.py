"""Works out an expression from the trials. Only what is matched here can be reached."""

import ast
from collections.abc import Callable

from imsyn.core.problems import Mistake, suggest
from imsyn.record.labels import is_number
from imsyn.stats import estimate
from imsyn.stats.estimate import Estimate
from imsyn.stats.runs import RunFinder
from imsyn.stats.selection import FUNCTIONS, Selection, select
from imsyn.stats.syntax import arguments_of, parse_expression

TAIL = 0.04  # the chance that any one bound is wrong

_OPERATORS: dict[type[ast.operator], Callable[[Estimate, Estimate], Estimate]] = {
    ast.Add: estimate.add,
    ast.Sub: lambda a, b: estimate.add(a, estimate.negate(b)),
    ast.Mult: estimate.multiply,
    ast.Div: estimate.divide,
    ast.Pow: estimate.power,
}


class Evaluator:
    """Evaluates expressions and remembers the trials that they read."""

    def __init__(self, find_run: RunFinder, first_seeds: bool = False) -> None:
        self.find_run, self.first_seeds = find_run, first_seeds
        self.selections: dict[ast.Call, tuple[str, Selection]] = {}  # each with its run's id

    def number(self, text: str) -> Estimate:
        return self.value(parse_expression(text), None)

    def value(self, node: ast.expr, tail: float | None) -> Estimate:
        try:
            return self._value(node, tail)
        except (ArithmeticError, ValueError) as cause:
            reason = (
                "it divides by zero" if isinstance(cause, ZeroDivisionError) else "it has no finite value"
            )
            raise Mistake(f"the expression can't be worked out: {reason}") from None

    def _value(self, node: ast.expr, tail: float | None) -> Estimate:
        match node:
            case ast.Constant(str() | int() | float() as constant):
                return Estimate.exact(constant)
            case ast.UnaryOp(ast.USub(), operand):
                return estimate.negate(self._numeric(operand, tail))
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return _OPERATORS[type(operator)](self._numeric(left, tail), self._numeric(right, tail))
            case ast.Call(ast.Name("abs"), [operand], []):
                return self._absolute(operand, tail)
            case ast.Call(ast.Name("log"), [operand], []):
                return estimate.logarithm(self._numeric(operand, tail))
            case ast.Call(ast.Name("round"), [operand], []):
                return estimate.rounded(self._numeric(operand, tail), 0)
            case ast.Call(ast.Name("round"), [operand, digits], []):
                places = self._numeric(digits, None).value
                if isinstance(places, int) and abs(places) <= 12:
                    return estimate.rounded(self._numeric(operand, tail), places)
                raise Mistake("`round` takes a whole number of decimals, up to 12")
            case ast.Call(ast.Name(function)) if function in FUNCTIONS:
                return self._selection(node, function).estimate(tail)
            case ast.Call(ast.Name(function)) if function not in ("abs", "log", "round"):
                raise Mistake(
                    f"there is no function `{function}`",
                    suggest(function, (*FUNCTIONS, "abs", "log", "round")),
                )
        hint = f"Use numbers, + - * / **, abs, log, round, and {', '.join(FUNCTIONS)}."
        raise Mistake("this is not allowed in an expression", hint)

    def _numeric(self, node: ast.expr, tail: float | None) -> Estimate:
        if not is_number((result := self._value(node, tail)).value):
            raise Mistake(f"`{result.text()}` is not a number")
        return result

    def _absolute(self, operand: ast.expr, tail: float | None) -> Estimate:
        result = estimate.absolute(self._numeric(operand, tail))
        if tail != TAIL or result.options:
            return result
        # "Away from zero" can be wrong on either side, so its bound gets half the error rate on each.
        low = estimate.absolute(self._numeric(operand, TAIL / 2)).low
        return Estimate(result.value, low, result.high, result.precision)

    def select_all(self, text: str) -> None:
        for node in ast.walk(parse_expression(text)):
            match node:
                case ast.Call(ast.Name(function)) if function in FUNCTIONS:
                    self._selection(node, function)

    def _selection(self, call: ast.Call, function: str) -> Selection:
        if call not in self.selections:
            arguments, keywords = arguments_of(call)
            name = keywords.pop("run", None)
            run = self.find_run(None if name is None else str(name))
            results = run.results.first_planned if self.first_seeds else run.results
            self.selections[call] = run.id, select(function, results, arguments, keywords)
        return self.selections[call][1]
