"""`[words](address)`."""

from markdown_it.token import Token

from imsyn.notes.builder import Builder, Syntax
from imsyn.notes.tree import Link, Node


def link(builder: Builder, address: str, attributes: dict[str, str]) -> Link:
    """Around the content of the token at hand."""
    if address.startswith("#"):
        builder.env["has_fragments"] = True
    return Link(builder.by, builder.line, builder.children(), address, attributes)


def _convert(builder: Builder, token: Token) -> list[Node]:
    attributes = {name: str(value) for name, value in token.attrs.items()}
    return [link(builder, attributes.pop("href"), attributes)]


SYNTAX = Syntax(converters={"link_open": _convert})
