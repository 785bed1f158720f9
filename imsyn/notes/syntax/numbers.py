"""Live numbers: `{{ expression }}`."""

import re

from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from imsyn.notes.builder import Builder, Syntax, push_inline, push_mistake
from imsyn.notes.tree import LiveNumber, Node

LIVE_NUMBER = re.compile(r"\{\{([^{}]*)\}\}")


def _rule(state: StateInline, silent: bool) -> bool:
    if not state.src.startswith("{{", state.pos):
        return False
    if match := LIVE_NUMBER.match(state.src, state.pos, state.posMax):
        return push_inline(state, silent, match.end(), "live_number", expression=" ".join(match[1].split()))
    hint = "Close it with `}}`, or write `\\{{` for plain braces."
    return push_mistake(state, silent, state.pos + 2, "this live number is never closed", hint)


def _convert(builder: Builder, token: Token) -> list[Node]:
    return [LiveNumber(builder.by, builder.line, token.meta["expression"])]


SYNTAX = Syntax(converters={"live_number": _convert}, inline_rules={"{": _rule})
