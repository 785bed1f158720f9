"""`[words]{by=llm}`, `[93.1 ±9.1]{source=key}` for another work's figure, and Pandoc's `{.smallcaps}`."""

import re

from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from imsyn.core.problems import Mistake
from imsyn.notes.attributes import read_attributes
from imsyn.notes.builder import Builder, Syntax, push_enclosed, push_mistake
from imsyn.notes.signatures import signature
from imsyn.notes.tree import Borrowed, Element, Node

_CLASSES = (".smallcaps", ".underline", ".mark")
_ATTRIBUTES = re.compile(r"\{(?=[^{}]*[#=]|\W{0,9}(?:by|llm)\b|\.[a-z])([^{}]*)\}", re.IGNORECASE)
# In `[it lies in [0, 1) here]{by=llm}` and `> [!NOTE]{by=llm}`, more is meant than Markdown would mark.
_NOT_A_START = re.compile(r"\[(?:[-−]?[\w.∞]+, ?[-−+]?[\w.∞]+\)|![A-Za-z]+\])")
_STRAY_PROVENANCE = re.compile(r"\{\s*by\s*[=:]", re.IGNORECASE)


def _rule(state: StateInline, silent: bool) -> bool:
    # Never when silent: markdown-it would take a span within a link's words for a nested link.
    if silent or "]{" not in state.env["text"]:
        return False
    start = state.pos
    end = state.md.helpers.parseLinkLabel(state, start, False)
    if end < 0 and not _NOT_A_START.match(state.src, start):
        state.env["unpaired_bracket_in"] = state.src  # a span further on may be meant to begin here
    if end < 0 or not (braces := _ATTRIBUTES.match(state.src, end + 1, state.posMax)):
        return False
    allowed = ("by", "source", "lang", "dir", *_CLASSES)
    attributes, mistakes = read_attributes(braces[1], allowed, state.env["settings"])
    is_unclear = _NOT_A_START.match(state.src, start) or state.env.get("unpaired_bracket_in") is state.src
    if "by" in attributes and is_unclear:
        hint = "Write `\\[` for a bracket within a span, or put `::: llm` around a passage."
        mistakes.append(Mistake("it is unclear where this span begins", hint))
    opening = push_enclosed(state, "span", "span", start + 1, end, braces.end())
    opening.meta = {"offset": start, "mistakes": mistakes, **attributes}
    return True


def _stray_provenance(state: StateInline, silent: bool) -> bool:
    if not _STRAY_PROVENANCE.match(state.src, state.pos):
        return False
    hint = "Write `[the words]{by=llm}` with no space between, or put `::: llm` around a passage."
    return push_mistake(state, silent, state.pos + 1, "this `by` applies to nothing", hint)


def _convert(builder: Builder, token: Token) -> list[Node]:
    meta, line = token.meta, builder.line
    for mistake in meta["mistakes"]:
        builder.complain(mistake)
    writer = builder.writer_called(meta.get("by"))
    builder.document.credit(writer)
    children = builder.children(writer) + signature(writer, builder.writer, line)
    if "source" in meta:
        return [Borrowed(writer.by, line, children, meta["source"].lstrip("@"))]
    attributes = {name: meta[name] for name in ("lang", "dir") if name in meta}
    if classes := [name[1:] for name in _CLASSES if name in meta]:
        attributes["class"] = " ".join(classes)
    return [Element(writer.by, line, children, "span", attributes)]


SYNTAX = Syntax(converters={"span_open": _convert}, inline_rules={"[": _rule, "{": _stray_provenance})
