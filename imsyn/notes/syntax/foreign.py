"""Other tools' syntax that has no meaning here. It stays text, with a warning that says what to write."""

import re

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from imsyn.core.problems import Mistake
from imsyn.notes.builder import Syntax, push_warning

_BY_FIRST_CHARACTER = {
    "[": (re.compile(r"(?<![\w\]])\[\[[^\W\d][^\[\],\n]{0,200}\]\](?![({])"), "a wiki link", "`@{anchor}`"),
    "!": (re.compile(r"\A!!! +[a-z]+"), "MkDocs's admonition", "`> [!NOTE]`"),
    "+": (re.compile(r"\A\+[-=:]{3,}\+"), "a grid table", "a table with bars"),
    "@": (re.compile(r"(?<!\w)@(?:fig|tbl|sec)[-:]\w"), "Quarto's cross-reference", "`[words](#its-id)`"),
    "\\": (re.compile(r"\\cite[pt]?(?=[{\[])"), "LaTeX's citation", "`[@key]`"),
}
_COLUMN_RULES = re.compile(r"-{3,}+(?: ++-{3,}+)++ *\n(?=[ \t]*\S)")


def _rule(state: StateInline, silent: bool) -> bool:
    pattern, what, instead = _BY_FIRST_CHARACTER[state.src[state.pos]]
    if silent or not (match := pattern.match(state.src, state.pos, state.posMax)):
        return False
    return push_warning(state, silent, match.end(), f"{what} is shown as text", f"Write {instead}.")


def _simple_table_rule(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    """Pandoc's, whose line of dashes would be read as a horizontal rule."""
    if not _COLUMN_RULES.match(state.src, state.bMarks[line] + state.tShift[line]):
        return False
    if not silent:
        token = state.push("warning", "", 0)
        token.meta["mistake"] = Mistake("a table without bars is shown as text", "Write one with bars.")
        token.map, state.line = [line, line + 1], line + 1
    return True


SYNTAX = Syntax(inline_rules=dict.fromkeys(_BY_FIRST_CHARACTER, _rule), block_rules={"-": _simple_table_rule})
