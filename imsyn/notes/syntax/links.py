"""`[words](address)`."""

import re

from markdown_it import rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from imsyn.notes.builder import Builder, InlineRule, Syntax
from imsyn.notes.tree import Link, Node

_STYLING = re.compile(r"""\{:?(?:\s*(?:\.(?!llm)[\w-]+|(?:target|rel)=["']?\w+["']?))+\s*\}""")


def _placed(rule: InlineRule) -> InlineRule:
    """markdown-it keeps no place for a link or an image, and code that wraps hides a line's end."""

    def placing(state: StateInline, silent: bool) -> bool:
        offset, before = state.pos, len(state.tokens)
        if (has_matched := rule(state, silent)) and not silent:
            is_after_text = state.tokens[before].type == "text"  # which was pending
            state.tokens[before + is_after_text].meta["offset"] = offset
        return has_matched

    return placing


def _styling_rule(state: StateInline, silent: bool) -> bool:
    """Pandoc's `{.external target=_blank}`, after a link or code, is for another site's theme."""
    if (
        silent
        or state.pending
        or not state.tokens
        or state.tokens[-1].type not in ("link_close", "code_inline")
    ):
        return False
    if braces := _STYLING.match(state.src, state.pos, state.posMax):
        state.pos = braces.end()
    return bool(braces)


def link(builder: Builder, address: str, attributes: dict[str, str]) -> Link:
    """Around the content of the token at hand."""
    if address.startswith("#"):
        builder.env["has_fragments"] = True
    return Link(builder.by, builder.line, builder.children(), address, attributes)


def _convert(builder: Builder, token: Token) -> list[Node]:
    attributes = {name: str(value) for name, value in token.attrs.items()}
    return [link(builder, attributes.pop("href"), attributes)]


SYNTAX = Syntax(
    lambda md: md.disable(["link", "image", "autolink"]),
    {"link_open": _convert},
    inline_rules={"{": _styling_rule},
    last_inline_rules={
        "[": _placed(rules_inline.link),
        "!": _placed(rules_inline.image),
        "<": _placed(rules_inline.autolink),
    },
)
