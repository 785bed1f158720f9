"""Pandoc's `H~2~O` and `2^10^`, Obsidian's `==highlight==`, and GitHub's `:rocket:`.

Each is narrower than at home, so that `~5 to ~10`, `a^n+b^n` and `x==1` stay as they are typed.
"""

import re

from markdown_it.rules_inline import StateInline

from imsyn.notes.builder import Syntax, push_enclosed

_BY_FIRST_CHARACTER = {
    "~": ("sub", re.compile(r"(?<=[^\W\d])~([^\W_]{1,20})~(?!~)")),
    "^": ("sup", re.compile(r"(?<=\S)\^([-+−]?[\w.]{1,20}[-+]?)\^(?![\w{(-])")),
    "=": ("mark", re.compile(r"(?<![A-Za-z0-9=)\]])==([^\s=][^=]{0,1000}(?<!\s))==(?![A-Za-z0-9=])")),
}
_EMOJI = re.compile(r"(?<![\w\[]):(?:[a-z][a-z0-9_-]{0,40}|[-+]1):(?![\w\]])")


def _rule(state: StateInline, silent: bool) -> bool:
    tag, pattern = _BY_FIRST_CHARACTER[state.src[state.pos]]
    if silent or not (match := pattern.match(state.src, state.pos, state.posMax)):
        return False
    if match[1].count("[") != match[1].count("]"):  # it would cut a span or a link in two
        return False
    push_enclosed(state, tag, tag, *match.span(1), match.end())
    return True


def _emoji_rule(state: StateInline, silent: bool) -> bool:
    if silent or not (match := _EMOJI.match(state.src, state.pos, state.posMax)):
        return False
    from rich.emoji import Emoji  # only pages with one pay for the table

    if (emoji := Emoji.replace(match[0])) == match[0]:
        return False
    state.push("text", "", 0).content, state.pos = emoji, match.end()
    return True


SYNTAX = Syntax(inline_rules={**dict.fromkeys(_BY_FIRST_CHARACTER, _rule), ":": _emoji_rule})
