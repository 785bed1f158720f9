"""Comments are gone before notes are parsed. One that is left would be published, so it is an error."""

from markdown_it.rules_inline import StateInline

from imsyn.notes.builder import Syntax, push_mistake
from imsyn.notes.comments import PERCENT_SIGNS


def _html_rule(state: StateInline, silent: bool) -> bool:
    if not state.src.startswith("<!--", state.pos):
        return False
    hint = "Close the code above it."
    return push_mistake(state, silent, state.pos + 4, "this comment can't be told from code", hint)


def _percent_rule(state: StateInline, silent: bool) -> bool:
    if not (state.src.startswith("%%", state.pos) and PERCENT_SIGNS.match(state.src, state.pos)):
        return False
    hint = "End the comment with another, or write `\\%%` to show the signs."
    return push_mistake(state, silent, state.pos + 2, "this `%%` pairs with no other", hint)


SYNTAX = Syntax(inline_rules={"<": _html_rule, "%": _percent_rule})
