"""Who refers to whom, directly and transitively."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from imsyn.core.problems import Mistake
from imsyn.site.targets import Node, Targets

MAX_TRANSITIVE = 100  # counting on would be quadratic, and one new reference would change every page
MAX_LISTED = 20


@dataclass(frozen=True)
class Referrers:
    direct: int
    transitive: int  # one above the limit stands for "more"
    nearest: list[list[Node]]  # the direct ones, then those at depth 1, and so on

    @property
    def heading(self) -> str:
        count = f"{MAX_TRANSITIVE}+" if self.transitive > MAX_TRANSITIVE else self.transitive
        return f"Referenced by ({self.direct} direct{f', {count} transitive' if self.transitive else ''})"

    @property
    def all_listed(self) -> bool:
        return self.direct + self.transitive <= MAX_LISTED


class Graph:
    def __init__(self, targets: Targets, nodes: Iterable[Node]) -> None:
        self.incoming: dict[Node, list[Node]] = defaultdict(list)
        self.dependants: dict[Node, list[Node]] = defaultdict(list)  # without those that only mention
        self.outgoing: dict[Node, list[Node]] = defaultdict(list)
        for node in nodes:
            for name, mention in node.references:
                try:
                    target = targets.resolve(name, node.page)
                except Mistake:
                    continue  # reported, with its line, when the page is rendered
                if target is node:
                    continue
                incoming = self.incoming[target]
                if not incoming or incoming[-1] is not node:
                    incoming.append(node)
                    self.outgoing[node].append(target)
                if not mention:
                    self.dependants[target].append(node)

    def referrers(self, target: Node) -> Referrers | None:
        if not (direct := self.incoming.get(target)):
            return None
        seen, levels, incoming = {target, *direct}, [direct], self.incoming
        limit = len(seen) + MAX_TRANSITIVE
        while levels[-1] and len(seen) <= limit:
            levels.append(level := [])
            for node in levels[-2]:
                for referrer in incoming.get(node, ()):
                    if referrer not in seen:
                        seen.add(referrer)
                        level.append(referrer)
                        if len(seen) > limit:
                            break
                if len(seen) > limit:
                    break
        nearest, room = [], MAX_LISTED
        for level in levels:
            if not (level and room):
                break
            nearest.append(level[:room])
            room -= len(nearest[-1])
        return Referrers(len(direct), len(seen) - 1 - len(direct), nearest)
