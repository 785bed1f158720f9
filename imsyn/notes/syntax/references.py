"""`@{anchor}`, `@{anchor|words}`, and the mention `@{~anchor}`."""

import re

from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from imsyn.notes.builder import Builder, Syntax, push_inline, push_mistake
from imsyn.notes.tree import Node, Reference

_REFERENCE = re.compile(r"\\?@\{\s*(?P<mention>~?)(?P<target>[^{}|]{0,300})(?:\|(?P<words>[^{}]{0,1000}))?\}")


def _rule(state: StateInline, silent: bool) -> bool:
    if not state.src.startswith(("@{", "\\@{"), state.pos):
        return False
    if match := _REFERENCE.match(state.src, state.pos, state.posMax):
        return push_inline(state, silent, match.end(), "notes_reference", **match.groupdict(""))
    hint = "Close it with `}`. In a table, write the `|` before its words as `\\|`."
    return push_mistake(
        state, silent, state.src.index("{", state.pos) + 1, "this reference is never closed", hint
    )


def _convert(builder: Builder, token: Token) -> list[Node]:
    target, words = token.meta["target"].strip(), " ".join(token.meta["words"].split())
    return [Reference(builder.by, builder.line, target, words, bool(token.meta["mention"]))]


SYNTAX = Syntax(converters={"notes_reference": _convert}, inline_rules={"@": _rule, "\\": _rule})
