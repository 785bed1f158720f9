"""Works out an expression from the trials. Only what is matched here can be reached."""

import ast
from collections.abc import Callable

from imsyn.core.problems import Failure, suggest
from imsyn.record.labels import is_number
from imsyn.site.claims import estimate
from imsyn.site.claims.estimate import Estimate
from imsyn.site.claims.selection import FUNCTIONS, Selection, select
from imsyn.site.claims.syntax import BadExpression, arguments_of, parse_expression
from imsyn.site.notebook import Notebook
from imsyn.site.outline import Outline
from imsyn.site.targets import Unresolved

TAIL = 0.04  # the chance that any one bound is wrong

_OPERATORS: dict[type[ast.operator], Callable[[Estimate, Estimate], Estimate]] = {
    ast.Add: estimate.add,
    ast.Sub: lambda a, b: estimate.add(a, estimate.negate(b)),
    ast.Mult: estimate.multiply,
    ast.Div: estimate.divide,
    ast.Pow: estimate.power,
}


class Evaluator:
    """Evaluates expressions as one page sees the notebook, and remembers the trials that they read."""

    def __init__(self, notebook: Notebook, page: Outline, first_seeds: bool = False) -> None:
        self.notebook, self.page, self.first_seeds = notebook, page, first_seeds
        self.selections: dict[ast.Call, tuple[Outline, Selection]] = {}

    def number(self, text: str) -> Estimate:
        return self.value(parse_expression(text), None)

    def value(self, node: ast.expr, tail: float | None) -> Estimate:
        try:
            return self._value(node, tail)
        except (ArithmeticError, ValueError) as cause:
            reason = (
                "it divides by zero" if isinstance(cause, ZeroDivisionError) else "it has no finite value"
            )
            raise BadExpression(f"the expression can't be worked out: {reason}", "") from None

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
                raise BadExpression("`round` takes a whole number of decimals, up to 12", "")
            case ast.Call(ast.Name(function)) if function in FUNCTIONS:
                return self._selection(node, function).estimate(tail)
            case ast.Call(ast.Name(function)) if function not in ("abs", "log", "round"):
                raise BadExpression(
                    f"there is no function `{function}`",
                    suggest(function, (*FUNCTIONS, "abs", "log", "round")),
                )
        hint = f"Use numbers, + - * / **, abs, log, round, and {', '.join(FUNCTIONS)}."
        raise BadExpression("this is not allowed in an expression", hint)

    def _numeric(self, node: ast.expr, tail: float | None) -> Estimate:
        if not is_number((result := self._value(node, tail)).value):
            raise BadExpression(f"`{result.text()}` is not a number", "")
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
            run = self._run(keywords.pop("run", None))
            try:
                results = self.notebook.results(run.source)
            except Failure:
                raise BadExpression(f"the results of {run.source.id} can't be read", "") from None
            results = results.first_planned if self.first_seeds else results
            self.selections[call] = run, select(function, results, arguments, keywords)
        return self.selections[call][1]

    def _run(self, name: object) -> Outline:
        if name is None:
            if self.page.source.kind != "run":
                raise BadExpression("this page is not a run's", 'Say which run to read: `run="name"`.')
            return self.page
        try:
            return self.notebook.targets.resolve_run(str(name), self.page).page
        except Unresolved as cause:
            message, hint = cause.args
            raise BadExpression(message, hint or self.notebook.targets.hint_for(str(name))) from None
