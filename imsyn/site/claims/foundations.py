"""Finds the blocks that rest on something weak, and the way from each to it."""

from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from imsyn.core.problems import Mistake
from imsyn.notes.document import FINDINGS, PAGE
from imsyn.record.labels import count_text, trial_text
from imsyn.site.notebook import Notebook
from imsyn.site.sources import Source
from imsyn.site.targets import Node
from imsyn.stats.evaluate import Evaluator
from imsyn.stats.selection import Selection

STEPS_SHOWN = 5


@dataclass(frozen=True)
class Notice:
    reason: str  # what is wrong with the last of the path
    path: list[Node]  # from what the block rests on directly
    skipped: int  # steps left out before the last


@dataclass(frozen=True, slots=True)
class _Step:
    towards: Node | None
    origin: Node
    reason: str
    distance: int


class Foundations:
    """One search outward for each kind of weakness: linear, and it finds each block's nearest."""

    def __init__(self, notebook: Notebook) -> None:
        self.notebook = notebook
        retracted = [
            _Step(None, node, "is retracted", 0)
            for node in notebook.nodes()
            if node.block and node.block.retracted
        ]
        differing = [
            _Step(None, notebook.node(page), "gave other results when it was run again", 0)
            for page in notebook.shown
            if page.run and page.run.verification_differs
        ]
        self.quoting: dict[Node, list[Node]] = defaultdict(list)
        gaps = []
        if differing or any(page.run and page.run.has_gaps for page in notebook.shown):
            for node in notebook.nodes():
                for run, selection in self._quoted(node):
                    self.quoting[notebook.targets.nodes[Source("run", f"runs/{run}")][PAGE]].append(node)
                    if gap := _gap(selection):
                        gaps.append(_Step(None, node, gap, 0))
        self.searches = [self._spread(origins) for origins in (retracted, differing, gaps) if origins]

    def notices(self, node: Node) -> list[Notice]:
        notices = []
        for steps in self.searches:
            if (step := steps.get(node)) is None or (step.origin is node and step.reason == "is retracted"):
                continue
            path: list[Node] = []
            here = step
            while here.towards and len(path) < STEPS_SHOWN:
                path.append(here.towards)
                here = steps[here.towards]
            if here.towards:
                path.append(step.origin)
            notices.append(Notice(step.reason, path, step.distance - len(path)))
        return notices

    def _spread(self, origins: list[_Step]) -> dict[Node, _Step]:
        steps = {step.origin: step for step in reversed(origins)}
        queue = deque(dict.fromkeys(step.origin for step in origins))
        while queue:
            step = steps[node := queue.popleft()]
            for dependant in self._resting_on(node):
                if dependant not in steps:
                    steps[dependant] = _Step(node, step.origin, step.reason, step.distance + 1)
                    queue.append(dependant)
        return steps

    def _resting_on(self, node: Node) -> Iterator[Node]:
        # A page is only a place: that its prose refers to something weak says nothing of its trials.
        yield from (each for each in self.notebook.graph.dependants.get(node, []) if each.block)
        if node.block is None:
            yield from self.quoting.get(node, [])
            yield from (each for each in self.notebook.blocks(node.page) if each.kind in FINDINGS)
        elif node.kind == "result":
            parent = node.block.parent
            while parent != PAGE:
                yield self.notebook.node(node.page, parent)
                parent = node.page.blocks[parent].parent

    def _quoted(self, node: Node) -> Iterator[tuple[str, Selection]]:
        if node.block and (expressions := node.block.numbers + node.block.conditions):
            evaluator = Evaluator(self.notebook.run_finder(node.page))
            for expression in expressions:
                with suppress(Mistake):
                    evaluator.select_all(expression)
            yield from evaluator.selections.values()


def _gap(selection: Selection) -> str | None:
    results = selection.results
    for cell in selection.cells:
        if missing := results.missing(cell, results.manifest.metric):
            where = f"{results.manifest.name}, arm {trial_text(cell.arm, cell.point)}"
            return f"quotes a point that lacks {count_text(missing, 'trial')} ({where})"
    return None
