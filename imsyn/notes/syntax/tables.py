"""Tables, which scroll sideways where they are too wide."""

from markdown_it.token import Token

from imsyn.notes.builder import Builder, Syntax
from imsyn.notes.tree import Element, Node


def _convert(builder: Builder, _: Token) -> list[Node]:
    by, line = builder.by, builder.line
    table = Element(by, line, builder.children(), "table")
    return [Element(by, line, [table], "div", {"class": "scroll", "tabindex": "0"})]


SYNTAX = Syntax(lambda md: md.enable("table"), {"table_open": _convert})
