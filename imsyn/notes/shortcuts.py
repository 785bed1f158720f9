"""Spares markdown-it the rules that can't apply. It halves the time, and changes no page."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

# Lines that no other block could begin with, up to a blank line, a fence or the end.
_PLAIN_PARAGRAPH = re.compile(r"(?:[A-Za-z@{][^\n]*+(?:\n|\Z))++(?=\n|:::|\Z)")

_RULES_BY_FIRST_CHARACTER = {
    "\n": ["newline"],
    "\\": ["notes_reference", "escape"],
    "`": ["backticks"],
    "*": ["emphasis"],
    "_": ["emphasis"],
    "~": ["strikethrough"],
    "[": ["citation", "link", "span", "footnote_ref"],
    "]": [],
    "!": ["image", "spaced_image"],
    "<": ["autolink"],
    "&": ["entity"],
    "$": ["math_inline"],
    "@": ["notes_reference"],
    "{": ["braces"],
}
_SPECIAL = re.compile(f"[{re.escape(''.join(_RULES_BY_FIRST_CHARACTER))}]")


def add_shortcuts(md: MarkdownIt) -> MarkdownIt:
    md.block.ruler.after("block_fence", "plain_paragraph", _plain_paragraph)
    named = dict(zip(md.inline.ruler.get_active_rules(), md.inline.ruler.getRules(""), strict=True))
    rules = {first: [named[name] for name in names] for first, names in _RULES_BY_FIRST_CHARACTER.items()}
    plain_text = [named["text"]]

    def by_first_character(state: StateInline, silent: bool) -> bool:
        for rule in rules.get(state.src[state.pos], plain_text):  # noqa: SIM110 (`any` is slower)
            if rule(state, silent):
                return True
        return False

    md.inline.terminator_re = _SPECIAL
    md.inline.ruler.push("by_first_character", by_first_character)
    md.inline.ruler.enableOnly(["by_first_character"])
    return md


def _plain_paragraph(state: StateBlock, line: int, _end: int, _silent: bool) -> bool:
    if state.level or not (match := _PLAIN_PARAGRAPH.match(state.src, state.bMarks[line])):
        return False
    content = match[0].rstrip(" \t\n")
    state.line = line + content.count("\n") + 1
    state.push("paragraph_open", "p", 1).map = [line, state.line]
    inline = state.push("inline", "", 0)
    inline.content, inline.map, inline.children = content, [line, state.line], []
    state.push("paragraph_close", "p", -1)
    return True
