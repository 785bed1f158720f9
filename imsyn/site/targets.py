"""What `@{…}` can name, and what each name means from a given page."""

from collections import defaultdict
from functools import cached_property

from imsyn.core.problems import Mistake, closest
from imsyn.notes.document import PAGE
from imsyn.site.outline import BlockOutline, Outline, Title


class Node:
    """A block or a whole page: something that can refer and be referred to. Compared by identity."""

    __slots__ = ("block", "index", "page")

    def __init__(self, page: Outline, index: int = PAGE) -> None:
        self.page, self.index = page, index
        self.block: BlockOutline | None = None if index == PAGE else page.blocks[index]

    @property
    def kind(self) -> str:
        return self.block.kind if self.block else self.page.source.kind

    @property
    def title(self) -> Title:
        return (self.block or self.page).title

    @property
    def references(self) -> list[tuple[str, bool]]:
        return (self.block or self.page).references


class Targets:
    def __init__(self, outlines: list[Outline]) -> None:
        # A page's own node comes last, where the index PAGE finds it.
        self.nodes = {
            page.source: [*(Node(page, index) for index in range(len(page.blocks))), Node(page)]
            for page in outlines
        }
        self.anchors: dict[str, list[Node]] = defaultdict(list)
        self.runs: dict[str, list[Node]] = defaultdict(list)
        self.investigations: dict[str, Node] = {}
        for *blocks, whole in self.nodes.values():
            for node in blocks:
                if node.block and node.block.anchored:
                    self.anchors[node.block.id].append(node)
            source, run = whole.page.source, whole.page.run
            if source.kind == "investigation":
                self.investigations[source.id] = whole
            elif source.kind == "run":
                for name in {source.id, run.name if run else source.id}:
                    self.runs[name].append(whole)

    def resolve(self, name: str, origin: Outline) -> Node:
        found = self.anchors.get(name, [])
        if name in self.runs or name in self.investigations:
            found = [*found, *self.runs.get(name, []), *filter(None, [self.investigations.get(name)])]
        elif len(found) == 1 and not found[0].page.draft:
            return found[0]
        return self._choose(name, found, origin, "nothing in the notebook")

    def resolve_run(self, name: str, origin: Outline) -> Node:
        return self._choose(name, self.runs.get(name, []), origin, "no run")

    def resolve_investigation(self, name: str, origin: Outline) -> Node:
        if name not in self.investigations:
            near = closest(name, self._visible(self.investigations))
            hint = f"Did you mean `{near}`?" if near else f"Create site_src/investigations/{name}.md."
            raise Mistake(f"there is no investigation `{name}`", hint)
        return self._choose(name, [self.investigations[name]], origin, "")

    def hint_for(self, name: str) -> str:
        """Comparing a name with every other is slow, so those that begin or end alike are tried."""
        if near := closest(name, [each for end in _ends(name) for each in self._by_ends.get(end, [])[-100:]]):
            return f"Did you mean `{near}`?"
        return "Give a block that anchor with `{#…}`, or correct the name."

    def _choose(self, name: str, found: list[Node], origin: Outline, nothing: str) -> Node:
        if not found:
            raise Mistake(f"{nothing} is called `{name}`", "")
        if origin.draft:
            for node in found:
                if node.block and node.page.source == origin.source:
                    return node
        published = [node for node in found if not node.page.draft]
        if not published:
            if origin.draft:
                return found[-1]
            hint = f"Publish {found[-1].page.source.notes}, or remove this."
            raise Mistake(f"`{name}` is in a draft, and this page is published", hint)
        # An anchor published twice is reported where it is defined, not at each reference.
        if len(published) > 1 and not all(node.block for node in published):
            meanings = [
                f"the {node.kind} {'in ' * bool(node.block)}{node.page.source.id}" for node in published
            ]
            raise Mistake(
                f"`{name}` could mean {' or '.join(meanings[:10])}",
                "Name a run by its id, or rename the anchor.",
            )
        return published[0]

    @staticmethod
    def _visible(nodes: dict[str, Node]) -> list[str]:
        return [name for name, node in nodes.items() if not node.page.draft]

    @cached_property
    def _by_ends(self) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for name in (*self.anchors, *self.runs, *self.investigations):
            for end in _ends(name):
                groups[end].append(name)
        return groups


def _ends(name: str) -> list[str]:
    return [name[:5], name[-5:], name[:2], name[-2:]]
