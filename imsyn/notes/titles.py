"""Titles as other pages quote them."""

from collections.abc import Callable, Iterable

from msgspec import structs

from imsyn.notes.text import stretches, word_ends
from imsyn.notes.tree import Block, Element, LiveNumber, Node, Parent, Reference, Text, Typeset, walk

UNTITLED_WORDS = 12

NumberText = Callable[[str], str]  # a live number's value, given its expression


def quotable(nodes: Iterable[Node], number_text: NumberText) -> list[Node]:
    """Without links or images, so that it can be the words of a link, and with its numbers filled in."""
    kept: list[Node] = []
    for node in nodes:
        match node:
            case Text() | Typeset():
                kept.append(node)
            case LiveNumber():
                kept.append(Text(node.by, node.line, number_text(node.expression)))
            case Reference():
                kept.append(Text(node.by, node.line, node.words or "…"))
            case Element(tag="input" | "span", children=[]):
                pass
            case Element():
                kept.append(
                    structs.replace(node, children=quotable(node.children, number_text), attributes={})
                )
            case _ if isinstance(node, Parent):
                kept += quotable(node.children, number_text)
    return kept


def title_of(block: Block, number_text: NumberText) -> list[Node]:
    """The opening words stand in where a block has no title."""
    if block.title:
        return quotable(block.title, number_text)
    opening = stretches(quotable(first_paragraph(block.children), number_text))
    words = word_ends("".join(stretch.text for stretch in opening))
    if not words:
        return [Text(block.by, block.line, block.kind.title())]
    title: list[Node] = []
    room = words[:UNTITLED_WORDS][-1]  # in characters
    for stretch in opening:
        text = stretch.text[:room]
        room -= len(text)
        ellipsis = "…" if not room and len(words) > UNTITLED_WORDS else ""
        title.append(Text(stretch.by, stretch.line, text.replace("\n", " ") + ellipsis))
        if not room:
            break
    return title


def first_paragraph(nodes: list[Node]) -> list[Node]:
    """Or, where there is none, all of them."""
    paragraphs = (node for node in walk(nodes) if isinstance(node, Element) and node.tag == "p")
    return next((paragraph.children for paragraph in paragraphs), nodes)
