"""The Markdown of notes: CommonMark, and each syntax that is listed here."""

import functools
from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from imsyn.notes.builder import BlockRule, InlineRule, Syntax
from imsyn.notes.syntax import (
    addresses,
    blocks,
    callouts,
    citations,
    code,
    comments,
    footnotes,
    foreign,
    headings,
    images,
    languages,
    links,
    lists,
    marks,
    math,
    numbers,
    references,
    spans,
    tables,
    tags,
)

# What a trial's own Markdown may use too: none of it can claim anything, or name a writer.
ORDINARY = (
    tables.SYNTAX,
    code.SYNTAX,
    math.SYNTAX,
    lists.SYNTAX,
    callouts.SYNTAX,
    links.SYNTAX,
    addresses.SYNTAX,
    images.SYNTAX,
    marks.SYNTAX,
)
# A stock plugin needs no module: `Syntax(its_plugin)` will do.
SYNTAXES = (
    blocks.SYNTAX,
    footnotes.SYNTAX,  # first to finish, so that the others find its nodes
    references.SYNTAX,
    numbers.SYNTAX,
    *ORDINARY,
    spans.SYNTAX,
    citations.SYNTAX,
    comments.SYNTAX,
    tags.SYNTAX,
    headings.SYNTAX,
    languages.SYNTAX,
    foreign.SYNTAX,
)


class Dialect:
    def __init__(self, syntaxes: Sequence[Syntax] = SYNTAXES) -> None:
        self.md = MarkdownIt("commonmark", {"html": False, "xhtmlOut": False, "maxNesting": 50})
        self.md.enable("strikethrough").disable(["html_block", "html_inline"])
        self._inline_rules: dict[str, list[InlineRule]] = {}
        self._block_rules: dict[str, list[BlockRule]] = {}
        for syntax in syntaxes:
            if syntax.plugin:
                syntax.plugin(self.md)
            for first, inline_rule in syntax.inline_rules.items():
                self._inline_rules.setdefault(first, []).append(inline_rule)
            for first, block_rule in syntax.block_rules.items():
                self._block_rules.setdefault(first, []).append(block_rule)
        for syntax in syntaxes:
            for first, inline_rule in syntax.last_inline_rules.items():
                self._inline_rules.setdefault(first, []).append(inline_rule)
        # markdown-it tries each of its rules in turn, so ours stand among them as one.
        self.md.inline.ruler.after("text", "notes", self._inline)
        interrupts = ["paragraph", "reference", "blockquote", "list"]
        self.md.block.ruler.before("table", "notes", self._block, {"alt": interrupts})
        self.converters = {
            kind: convert for syntax in syntaxes for kind, convert in syntax.converters.items()
        }
        self.finishers = [syntax.finish for syntax in syntaxes if syntax.finish]

    def _inline(self, state: StateInline, silent: bool) -> bool:
        for rule in self._inline_rules.get(state.src[state.pos], ()):  # noqa: SIM110 (`any` is slower)
            if rule(state, silent):
                return True
        return False

    def _block(self, state: StateBlock, line: int, end: int, silent: bool) -> bool:
        start = state.bMarks[line] + state.tShift[line]
        rules = self._block_rules.get(state.src[start : start + 1])
        if rules is None or state.is_code_block(line):
            return False
        return any(rule(state, line, end, silent) for rule in rules)


@functools.cache
def first_release() -> Dialect:
    """It parted a block's words from its markup differently, and its review stamps are stored in notes."""
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    def stock(md: MarkdownIt) -> None:
        md.enable("table").use(dollarmath_plugin, allow_labels=False, allow_blank_lines=False)
        md.disable("math_inline")

    return Dialect([blocks.SYNTAX, footnotes.SYNTAX, code.SYNTAX, Syntax(stock)])
