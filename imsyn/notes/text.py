"""Renders a tree as plain text, in stretches that keep their writer."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from imsyn.notes.tree import BLOCK_TAGS, By, Element, Node, Parent, Slot, Text, Typeset

# Gives the words that stand in a slot, and their writer.
Filler = Callable[[Slot], Text]


class PlainText(NamedTuple):
    text: str
    has_llm_text: bool


def plain_text(nodes: Iterable[Node], fill: Filler | None = None) -> PlainText:
    """Without the blocks among the nodes."""
    found = stretches(nodes, fill)
    has_llm_text = any(each.by == "llm" and each.text.strip() for each in found)
    return PlainText("".join([each.text for each in found]).strip(), has_llm_text)


def count_words(nodes: Iterable[Node]) -> Counter[By]:
    """A slot counts as one word."""
    found = stretches(nodes, lambda slot: Text(slot.by, slot.line, "…"))
    counts: Counter[By] = Counter()
    for by in {each.by for each in found}:
        counts[by] = len("".join([each.text if each.by == by else " " for each in found]).split())
    return counts


def stretches(nodes: Iterable[Node], fill: Filler | None = None) -> list[Text | Typeset]:
    found: list[Text | Typeset] = []
    for node in nodes:
        if type(node) is Text or type(node) is Typeset:
            found.append(node)
        elif isinstance(node, Parent):
            found += stretches(node.children, fill)
            if type(node) is Element and node.tag in BLOCK_TAGS:
                found.append(Text(node.by, node.line, "\n"))
        elif fill and isinstance(node, Slot):
            found.append(fill(node))
    return found
