"""A bare `https://…`, `www.…` or email address is a link.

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
_WWW = rf"(?<![A-Za-z0-9./@-])www\.(?=[\w-]+\.){_REST}"
# Not `mAP@0.5`, `logo@2x.png` or `git@example.org:lab/code`.
_EMAIL = r"(?a:(?<![\w.+/@-])\w[\w.+-]*+@(?!\dx\.)(?:[\w-]++\.)+[a-z]{2,}+(?![\w@/-]|[.:][\w/~]))"
_WITHOUT_SCHEME = re.compile(f"({_EMAIL}|{_WWW})")
_WITHIN_AN_EMAIL = re.compile(r"@(?<=\w@)\w")


def _plugin(md: MarkdownIt) -> None:
    md.core.ruler.after("inline", "addresses", _find_those_without_scheme)


def _rule(state: StateInline, silent: bool) -> bool:
    """A rule of its own, so that `__init__.py` in an address is not emphasised."""
    if silent or state.linkLevel or not (match := _AFTER_SCHEME.match(state.src, state.pos, state.posMax)):
        return False
    scheme = "https" if state.src[state.pos - 1] == "s" else "http"
    if not state.pending.endswith(scheme):
        return False
    state.pending, state.pos = state.pending.removesuffix(scheme), state.pos - len(scheme)
    return push_inline(state, silent, match.end(), "bare_address")


def _find_those_without_scheme(state: StateCore) -> None:
    for inline in state.tokens if _may_hold_one(state.src) else []:
        if inline.children and _may_hold_one(inline.content):
            inline.children = [each for token in inline.children for each in _parted(token)]


def _may_hold_one(text: str) -> bool:
    return "www." in text or ("@" in text and bool(_WITHIN_AN_EMAIL.search(text)))


def _parted(token: Token) -> list[Token]:
    if token.type != "text":
        return [token]
    pieces = enumerate(_WITHOUT_SCHEME.split(token.content))
    return [Token("bare_address" if index % 2 else "text", "", 0, content=piece) for index, piece in pieces]


def _convert(builder: Builder, token: Token) -> list[Node]:
    address = written = token.content.replace("&amp;", "&")
    if re.fullmatch(_EMAIL, written):
        address = f"mailto:{written}"
    elif written.startswith("www."):
        address = f"https://{written}"
    words = Text(builder.by, builder.line, written)
    return [Link(builder.by, builder.line, [words], builder.md.normalizeLink(address))]


SYNTAX = Syntax(_plugin, {"bare_address": _convert}, inline_rules={":": _rule})
