"""`[@key]` and `[@a; @b, p. 3]`."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from imsyn.notes.builder import Builder, Syntax, push_inline
from imsyn.notes.tree import Citation, Node

_CITATION = re.compile(
    r"\[(@[^\s,;\[\]{}]{1,200}(?:\s*[;,]\s*@[^\s,;\[\]{}]{1,200})*)(?:,\s*([^\[\]]{1,200}))?\](?![(\[])"
)


def _plugin(md: MarkdownIt) -> None:
    md.inline.ruler.before("link", "citation", _rule)


def _rule(state: StateInline, silent: bool) -> bool:
    if not (match := _CITATION.match(state.src, state.pos, state.posMax)):
        return False
    keys, locator = re.findall(r"@([^\s,;]+)", match[1]), match[2] or ""
    before = " ".join(state.src[max(state.pos - 100, 0) : state.pos].split())
    return push_inline(state, silent, match.end(), "citation", keys=keys, locator=locator, before=before)


def _convert(builder: Builder, token: Token) -> list[Node]:
    return [
        Citation(builder.by, builder.line, token.meta["keys"], token.meta["locator"], token.meta["before"])
    ]


SYNTAX = Syntax(_plugin, {"citation": _convert})
