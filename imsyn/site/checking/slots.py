"""Works out what stands in each slot and link of a page's notes, and reports those that are wrong."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from urllib.parse import unquote

from imsyn.core.problems import Mistake, Problem, suggest
from imsyn.notes.media import medium_of
from imsyn.notes.tree import (
    Borrowed,
    Citation,
    Condition,
    Expectation,
    Image,
    Link,
    LiveNumber,
    Node,
    Reference,
    is_local,
    walk,
)
from imsyn.site.checking.data_files import read_table
from imsyn.site.checking.findings import Number, Resolved
from imsyn.site.checking.links import follow_link, linked_file
from imsyn.site.checking.names import Names
from imsyn.site.checking.verdicts import shown_judgement
from imsyn.site.engine.step import Step
from imsyn.site.reading.bibliography import WORK_KEYS, WORKS
from imsyn.site.reading.outline import Outline, Target
from imsyn.stats.evaluate import live_number
from imsyn.stats.selection import Selection
from imsyn.stats.verdicts import BlockVerdict, judge

_RESOLVED_TYPES = {Reference, LiveNumber, Expectation, Citation, Borrowed, Link, Image}


@dataclass
class Uses:
    """What one block, or the page outside its blocks, draws on."""

    targets: list[tuple[Target, bool]] = field(default_factory=list)  # each, and whether it is only mentioned
    quoted: list[Target] = field(default_factory=list)  # those whose titles it shows
    numbers: list[str] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)
    verdict: BlockVerdict | None = None
    selections: list[Selection] = field(default_factory=list)  # of its numbers and its conditions


class Resolver:
    def __init__(self, step: Step, page: Outline) -> None:
        self.step, self.page, self.names = step, page, Names(step, page)
        self.resolved = Resolved()
        self.problems: list[Problem] = []
        self._selections: dict[str, list[Selection]] = {}  # by live number

    def resolve(self, nodes: Iterable[Node]) -> Uses:
        uses = Uses()
        for node in walk(nodes):
            if type(node) in _RESOLVED_TYPES:
                try:
                    self._resolve(node, uses)
                except Mistake as mistake:
                    self._complain(mistake, node.line)
        if uses.conditions:
            self._judge(uses)
        return uses

    def _resolve(self, node: Node, uses: Uses) -> None:
        match node:
            case Reference():
                target = self.names.resolve(node.target)
                self.resolved.references[node.target] = target.place
                uses.targets.append((target, node.mention))
                uses.quoted += [] if node.words else [target]
            case LiveNumber():
                uses.numbers.append(node.expression)
                uses.selections += self._evaluate(node.expression)
            case Expectation():
                uses.conditions += node.conditions
            case Citation():
                for work in node.works:
                    self._cite(work.key, node.line)
            case Borrowed():
                self._cite(node.key, node.line)
            case Link() | Image() if is_local(node.address):
                self._follow(node)

    def _evaluate(self, expression: str) -> list[Selection]:
        if expression not in self._selections:
            value, selections = live_number(self.names.find_run, expression)
            sources = [f"{selection.run.id}: {selection.describe()}" for selection in selections]
            caveats = dict.fromkeys(caveat for selection in selections for caveat in selection.caveats())
            self.resolved.numbers[expression] = Number(
                text=value.text(),
                sources="\n".join([expression, *sources]),
                caveat="; ".join(caveats),
                fixed=value.precision.fixed(value.value) if value.precision else value.text(),
            )
            self._selections[expression] = selections
        return self._selections[expression]

    def _judge(self, uses: Uses) -> None:
        """All of a block's conditions together, since they share one error rate."""
        uses.verdict = judge(self.names.find_run, [condition.expression for condition in uses.conditions])
        uses.selections += uses.verdict.selections
        for condition, line in zip(uses.conditions, uses.verdict.lines, strict=True):
            self.resolved.judgements[condition.line] = shown_judgement(line)
            if line.mistake:
                self._complain(line.mistake, condition.line)

    def _cite(self, key: str, line: int) -> None:
        if work := self.step.find(WORKS, key):
            self.resolved.works[key] = work
        else:
            hint = suggest(key, self.step.find(WORK_KEYS) or []) or "Add it to site_src/references.bib."
            self._complain(Mistake(f"the bibliography has no `{key}`", hint), line)

    def _follow(self, node: Link | Image) -> None:
        address = node.address
        try:
            if address not in self.resolved.addresses:
                self.resolved.addresses[address] = follow_link(self.step, self.page, address)
            if isinstance(node, Image) and medium_of(address) == "table":
                self.resolved.tables[address] = read_table(linked_file(self.step, self.page, address))
        except Mistake as mistake:
            raise Mistake(f"can't link to {unquote(address)}: {mistake.message}", mistake.hint) from None

    def _complain(self, mistake: Mistake, line: int) -> None:
        self.problems.append(mistake.at(self.step.root / self.page.source.notes, line))
