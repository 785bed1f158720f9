"""`[words](address)`."""

from markdown_it.token import Token

from imsyn.notes.builder import Builder, Syntax
from imsyn.notes.tree import Link, Node


def _convert(builder: Builder, token: Token) -> list[Node]:
    line, attributes = builder.line, {name: str(value) for name, value in token.attrs.items()}
    return [Link(builder.by, line, builder.children(), attributes.pop("href"), attributes)]


SYNTAX = Syntax(converters={"link_open": _convert})
