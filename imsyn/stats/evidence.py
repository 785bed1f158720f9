"""A condition's evidence, as numbers for a picture and as words."""

import ast
from dataclasses import dataclass

from imsyn.record.labels import Precision, count_text, is_number, symbol, trial_text, value_text
from imsyn.stats.conditions import Link
from imsyn.stats.evaluate import Evaluation, Selections
from imsyn.stats.inquiry import Inquiry, Need
from imsyn.stats.linear import Linear
from imsyn.stats.looks import FIRST_LEVEL
from imsyn.stats.noise import Noise
from imsyn.stats.sweeps import Margin

LEAST_P_SHOWN = 0.001


@dataclass(frozen=True)
class Difference:
    value: float
    interval: tuple[float, float] | None  # the plain one, between the points chosen
    noise: Noise
    precision: Precision

    @classmethod
    def of(cls, linear: Linear, tail: float) -> "Difference":
        test = Margin(linear).plain
        interval = test.interval(tail)
        # As fine as the interval needs, or else as the value does.
        size = interval[1] - interval[0] if interval else linear.value
        precision = (linear.precision or Precision.suiting([linear.value])).keeping(size)
        return cls(linear.value, interval, test.noise, Precision(precision.decimals))

    def signed(self) -> list[str]:
        """The value, then its bounds if it has any."""
        return [self.precision.visible(each, signed=True) for each in (self.value, *(self.interval or ()))]

    def text(self) -> str:
        value, *bounds = self.signed()
        interval = f" ({1 - 2 * FIRST_LEVEL:.0%} interval {' to '.join(bounds)})" if bounds else ""
        counts = [(self.noise.seeds, "seed"), (self.noise.examples, "example")]
        units = " and ".join(count_text(count, unit) for count, unit in counts if count)
        return f"{value}{interval}{f' over {units}' if units else ''}"


@dataclass(frozen=True)
class Evidence:
    """Of one comparison."""

    text: str
    difference: Difference | None = None  # None where its sides are not tested as numbers
    lines: tuple[float, ...] = ()  # what the difference is held against: zero, or a margin on either side


def evidence_for(link: Link, selections: Selections, tested: bool) -> Evidence:
    evaluation = Evaluation(selections)
    left, right = evaluation.value(link.left), evaluation.value(link.right)
    sides = f"{left.text()} against {right.text()}"
    if best := [each for each in dict.fromkeys(selections.values()) if each.function == "argbest"]:
        found = " and ".join(f"{symbol(each.parameter)}={value_text(each.value)}" for each in best)
        return Evidence(f"The best {'point is' if len(best) == 1 else 'points are'} at {found}")
    if not tested:
        return Evidence(sides)
    for node, other in ((link.left, right), (link.right, left)):
        match node:
            case ast.Call(ast.Name("abs"), [operand]) if not other.slopes and is_number(other.value):
                within = Difference.of(evaluation.number(operand), FIRST_LEVEL)
                text = f"A difference of {within.text()}, against a margin of ±{other.text()}"
                return Evidence(text, within, (-other.value, other.value))
    difference = Difference.of(link.difference(evaluation), FIRST_LEVEL)
    return Evidence(f"{sides}: a difference of {difference.text()}", difference, (0,))


def p_text(inquiry: Inquiry, p: float, lines: int) -> str:
    """`p = 0.012`, and all that it allows for."""
    points = [len(each.eligible) for each in set(inquiry.selections.values()) if len(each.eligible) > 1]
    chosen = any(test.chances > 1 for test in inquiry.finding.tests or ())
    choice = f"the choice among {points[0]} points" if len(points) == 1 else "the choice of best points"
    allowances = [
        choice if points and chosen else "",
        f"{inquiry.look_count} looks at a growing run" if inquiry.look_count > 1 else "",
        f"the block's {lines} lines" if lines > 1 else "",
    ]
    allowed = " and ".join(filter(None, allowances))
    shown = f"p < {LEAST_P_SHOWN}" if p < LEAST_P_SHOWN else "p > 0.5" if p > 0.5 else f"p = {p:.2g}"
    return f"{shown}, allowing for {allowed}" if allowed else shown


def need_text(need: Need) -> str:
    if need.count is None:
        return f"No likely number of {need.unit}s would settle it, were the difference as seen."
    return f"About {count_text(need.count, need.unit)} would settle it, were the difference as seen."


def why_untested(selections: Selections) -> str:
    """For a condition that is only observed."""
    if any(each.function in ("min", "max", "n") for each in selections.values()):
        return "a minimum, maximum or count says nothing of other seeds"
    if any(each.function == "argbest" for each in selections.values()):
        return "there is no rival or no spread to test the best point against"
    if all(each.sample.sd == 0 for each in selections.values()):
        return "every seed gave the same value, so the seed may not be reaching the code"
    return "the difference is the same at every seed, so there is no spread to test it against"


def caveats(selections: Selections) -> list[str]:
    """What a reader couldn't tell from the condition about how its points were chosen."""
    found = []
    for selection in dict.fromkeys(selections.values()):
        if choice := selection.choice():
            found.append(f"The point of arm {selection.leader.arm} was {choice}.")
        if out := selection.points.keys() - set(selection.eligible):
            first = next(cell for cell in selection.points if cell in out)
            which = trial_text(first.arm, first.point) + (f" and {len(out) - 1} more" if len(out) > 1 else "")
            found.append(f"Left out, with a seed that gave no finite {selection.ranked_by}: arm {which}.")
    return found
