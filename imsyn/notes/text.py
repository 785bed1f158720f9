"""Renders a tree as plain text, in stretches that keep their writer."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from imsyn.notes.tree import BLOCK_TAGS, By, Element, Node, Parent, Slot, Text, Typeset

UNSPACED = (
    r"\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"  # Chinese and Japanese
)
_SOUTHEAST_ASIAN = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
# Where no spaces part words, so many characters stand for one.
_WORD = rf"[{UNSPACED}]{{1,2}}[^\w\s]*|[{_SOUTHEAST_ASIAN}]{{1,5}}|[^\s{UNSPACED}{_SOUTHEAST_ASIAN}]+"
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # XML forbids them
_TERMINAL_CODE = re.compile(r"\x1b\[[0-?]*+[ -/]*+[@-~]|\x1b\][^\x07\x1b\n]*+(?:\x07|\x1b\\)")

# Gives the words that stand in a slot, and their writer.
Filler = Callable[[Slot], Text]


class PlainText(NamedTuple):
    text: str
    has_llm_text: bool


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", _TERMINAL_CODE.sub("", text))


def plain_text(nodes: Iterable[Node], fill: Filler | None = None) -> PlainText:
    """Without the blocks among the nodes."""
    found = stretches(nodes, fill)
    has_llm_text = any(each.by == "llm" and each.text.strip() for each in found)
    return PlainText("".join([each.text for each in found]).strip(), has_llm_text)


def word_ends(text: str) -> list[int]:
    return [word.end() for word in re.finditer(_WORD if _has_unspaced_script(text) else r"\S+", text)]


def _has_unspaced_script(text: str) -> bool:
    return not text.isascii() and bool(re.search(f"[{UNSPACED}{_SOUTHEAST_ASIAN}]", text))


def count_words(nodes: Iterable[Node]) -> Counter[By]:
    """A slot counts as one word."""
    found = stretches(nodes, lambda slot: Text(slot.by, slot.line, "slot"))
    counts: Counter[By] = Counter()
    for by in {each.by for each in found}:
        text = "".join([each.text if each.by == by else " " for each in found])
        counts[by] = len(word_ends(text) if _has_unspaced_script(text) else text.split())
    return counts


def stretches(nodes: Iterable[Node], fill: Filler | None = None) -> list[Text | Typeset]:
    found: list[Text | Typeset] = []
    for node in nodes:
        if type(node) is Text or type(node) is Typeset:
            found.append(node)
        elif isinstance(node, Parent):
            if type(node) is Element and node.tag == "sup":  # or 2¹⁰ would read as 210
                found.append(Text(node.by, node.line, "^"))
            found += stretches(node.children, fill)
            if type(node) is Element and node.tag in BLOCK_TAGS:
                found.append(Text(node.by, node.line, "\n"))
        elif fill and isinstance(node, Slot):
            found.append(fill(node))
    return found
