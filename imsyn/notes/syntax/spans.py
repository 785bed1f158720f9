"""`[words]{by=llm}`, and `[93.1 ±9.1]{source=key}` for a figure from another work."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from imsyn.notes.attributes import read_attributes
from imsyn.notes.builder import Builder, Syntax, push_mistake
from imsyn.notes.tree import Borrowed, Element, Node

_ATTRIBUTES = re.compile(r"\{(?=[^{}]*[#=]|\W{0,9}(?:by|llm)\b)([^{}]*)\}", re.IGNORECASE)
_STRAY_PROVENANCE = re.compile(r"\{\s*by\s*[=:]", re.IGNORECASE)


def _plugin(md: MarkdownIt) -> None:
    md.inline.ruler.after("link", "span", _rule)
    md.inline.ruler.push("stray_provenance", _stray_provenance)


def _rule(state: StateInline, silent: bool) -> bool:
    # Never when silent: markdown-it would take a span within a link's words for a nested link.
    if silent or state.src[state.pos] != "[":
        return False
    start, limit = state.pos, state.posMax
    end = state.md.helpers.parseLinkLabel(state, start, False)
    if end < 0 or not (braces := _ATTRIBUTES.match(state.src, end + 1, limit)):
        return False
    attributes, mistakes = read_attributes(braces[1], ("by", "source"))
    state.push("span_open", "span", 1).meta = {"offset": start, "mistakes": mistakes, **attributes}
    state.pos, state.posMax = start + 1, end
    state.md.inline.tokenize(state)
    state.pos, state.posMax = braces.end(), limit
    state.push("span_close", "span", -1)
    return True


def _stray_provenance(state: StateInline, silent: bool) -> bool:
    if not _STRAY_PROVENANCE.match(state.src, state.pos):
        return False
    hint = "Write `[the words]{by=llm}` with no space between, or put `::: llm` around a passage."
    return push_mistake(state, silent, state.pos + 1, "this `by` applies to nothing", hint)


def _convert(builder: Builder, token: Token) -> list[Node]:
    for mistake in token.meta["mistakes"]:
        builder.complain(mistake)
    by, line = token.meta.get("by", builder.by), builder.line
    children = builder.children(by)
    if "source" in token.meta:
        return [Borrowed(by, line, children, token.meta["source"].lstrip("@"))]
    return [Element(by, line, children, "span")]


SYNTAX = Syntax(_plugin, {"span_open": _convert})
