"""`## Heading`, with an id to link to, at a level under the page's title or its block's."""

import re

from markdown_it.token import Token

from imsyn.notes.builder import Builder, Syntax
from imsyn.notes.tree import Element, Node


def _convert(builder: Builder, token: Token) -> list[Node]:
    line, words = builder.line, re.findall(r"[^\W_]+", builder.upcoming().content.lower())
    slug = builder.unused_id("-".join(words)[:80] or "section")
    level = max(int(token.tag[1]), 3 if builder.block else 2)
    return [Element(builder.by, line, builder.children(), f"h{level}", {"id": slug})]


SYNTAX = Syntax(converters={"heading_open": _convert})
