"""A bare `https://…` or `www.…` is a link.

markdown-it's plugins for this slow every paragraph, and take `train.py` for a host in Paraguay.
"""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from imsyn.notes.builder import Builder, Syntax, push_inline
from imsyn.notes.tree import Link, Node, Text

_CHARACTER = r"""[^\s<>()\[\]{}"`\\|\u2013-\u2026\u3000-\u303f\uff00-\uff65]"""
# Brackets belong to it only in pairs, and it ends before the sentence's punctuation.
_REST = rf"\w(?:{_CHARACTER}|\({_CHARACTER}*+\))*(?<![?!.,:;*_~'])"
_AFTER_SCHEME = re.compile(rf"(?:(?<=http)|(?<=https))://{_REST}")
_WWW = re.compile(rf"((?<![A-Za-z0-9./@-])www\.(?=[\w-]+\.){_REST})")


def _plugin(md: MarkdownIt) -> None:
    md.core.ruler.after("inline", "www", _find_www)


def _rule(state: StateInline, silent: bool) -> bool:
    """A rule of its own, so that `__init__.py` in an address is not emphasised."""
    if silent or state.linkLevel or not (match := _AFTER_SCHEME.match(state.src, state.pos, state.posMax)):
        return False
    scheme = "https" if state.src[state.pos - 1] == "s" else "http"
    if not state.pending.endswith(scheme):
        return False
    state.pending, state.pos = state.pending.removesuffix(scheme), state.pos - len(scheme)
    return push_inline(state, silent, match.end(), "bare_address")


def _find_www(state: StateCore) -> None:
    for inline in state.tokens if "www." in state.src else []:
        if inline.children and "www." in inline.content:
            inline.children = [each for token in inline.children for each in _parted_at_www(token)]


def _parted_at_www(token: Token) -> list[Token]:
    if token.type != "text":
        return [token]
    pieces = enumerate(_WWW.split(token.content))
    return [Token("bare_address" if index % 2 else "text", "", 0, content=piece) for index, piece in pieces]


def _convert(builder: Builder, token: Token) -> list[Node]:
    address = "https://" * token.content.startswith("www.") + token.content
    words = Text(builder.by, builder.line, token.content)
    return [Link(builder.by, builder.line, [words], builder.md.normalizeLink(address))]


SYNTAX = Syntax(_plugin, {"bare_address": _convert}, inline_rules={":": _rule})
