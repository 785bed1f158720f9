"""Works out what stands in each slot and link of a page's notes, and reports those that are wrong."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from urllib.parse import unquote

from imsyn.core.problems import Mistake, Problem, suggest
from imsyn.notes.tree import (
    Borrowed,
    Citation,
    Expectation,
    Image,
    Link,
    LiveNumber,
    Node,
    Reference,
    is_local,
    walk,
)
from imsyn.site.checking.findings import Number, Resolved
from imsyn.site.checking.links import follow_link
from imsyn.site.checking.names import Names
from imsyn.site.engine.step import Step
from imsyn.site.reading.bibliography import WORK_KEYS, WORKS
from imsyn.site.reading.outline import Outline, Target
from imsyn.stats.evaluate import Evaluator
from imsyn.stats.verdicts import Judgement, judge

_RESOLVED_TYPES = {Reference, LiveNumber, Expectation, Citation, Borrowed, Link, Image}


@dataclass
class Uses:
    """What one block, or the page outside its blocks, draws on."""

    targets: list[tuple[Target, bool]] = field(default_factory=list)  # each, and whether it is only mentioned
    numbers: list[str] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)


class Resolver:
    def __init__(self, step: Step, page: Outline) -> None:
        self.step, self.page, self.names = step, page, Names(step, page)
        self.resolved = Resolved()
        self.problems: list[Problem] = []

    def resolve(self, nodes: Iterable[Node]) -> Uses:
        uses = Uses()
        for node in walk(nodes):
            if type(node) in _RESOLVED_TYPES:
                try:
                    self._resolve(node, uses)
                except Mistake as mistake:
                    self._complain(mistake, node.line)
        return uses

    def _resolve(self, node: Node, uses: Uses) -> None:
        match node:
            case Reference():
                target = self.names.resolve(node.target)
                self.resolved.references[node.target] = target.place
                uses.targets.append((target, node.mention))
            case LiveNumber():
                uses.numbers.append(node.expression)
                self._evaluate(node.expression)
            case Expectation():
                for condition in node.conditions:
                    uses.conditions.append(condition.expression)
                    self._judge(condition.expression, condition.line)
            case Citation():
                for key in node.keys:
                    self._cite(key, node.line)
            case Borrowed():
                self._cite(node.key, node.line)
            case Link() | Image() if is_local(node.address):
                self._follow(node.address)

    def _evaluate(self, expression: str) -> None:
        if expression not in self.resolved.numbers:
            evaluator = Evaluator(self.names.find_run)
            text = evaluator.number(expression).text()
            sources = [f"{run}: {selection.describe()}" for run, selection in evaluator.selections.values()]
            self.resolved.numbers[expression] = Number(text, "\n".join([expression, *sources]))

    def _judge(self, condition: str, line: int) -> None:
        try:
            self.resolved.judgements[condition] = judge(self.names.find_run, condition)
        except Mistake as mistake:
            self._complain(mistake, line)
            self.resolved.judgements[condition] = Judgement(None, mistake.message)

    def _cite(self, key: str, line: int) -> None:
        if work := self.step.find(WORKS, key):
            self.resolved.works[key] = work
        else:
            hint = suggest(key, self.step.find(WORK_KEYS) or []) or "Add it to site_src/references.bib."
            self._complain(Mistake(f"the bibliography has no `{key}`", hint), line)

    def _follow(self, address: str) -> None:
        try:
            if address not in self.resolved.addresses:
                self.resolved.addresses[address] = follow_link(self.step, self.page, address)
        except Mistake as mistake:
            raise Mistake(f"can't link to {unquote(address)}: {mistake.message}", mistake.hint) from None

    def _complain(self, mistake: Mistake, line: int) -> None:
        self.problems.append(mistake.at(self.step.root / self.page.source.notes, line))
