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
    "\\": (re.compile(r"\\(?:paren|text|auto)?cite[a-z]*(?=[{\[])"), "LaTeX's citation", "`[@key]`"),
}
_LATEX = re.compile(
    r"\\(?:text(?:bf|it|tt|sc)|emph|underline|(?:sub)*section|paragraph|footnote|url|href|[cC]ref|autoref)\*?(?=\{)"
    r"|\\begin\{(?:itemize|enumerate|tabular|table|figure|algorithm|theorem|lemma|proof|verbatim)\w*\*?\}"
)
_LETTERED_LIST = re.compile(r"\(?[ai#][.)] .*+(?:\n[ \t].*+){0,20}?\n[ \t]*\(?(?:b|ii|#)[.)] ")
_COLUMN_RULES = re.compile(r"-{3,}+(?: ++-{3,}+)++ *\n(?=[ \t]*\S)")


def _rule(state: StateInline, silent: bool) -> bool:
    pattern, what, instead = _BY_FIRST_CHARACTER[state.src[state.pos]]
    if silent or not (match := pattern.match(state.src, state.pos, state.posMax)):
        return False
    return push_warning(state, silent, match.end(), f"{what} is shown as text", f"Write {instead}.")


def _backslash_rule(state: StateInline, silent: bool) -> bool:
    if silent or not (match := _LATEX.match(state.src, state.pos, state.posMax)):
        return _rule(state, silent)
    hint = "Write it as Markdown, or put it in backticks."
    return push_warning(state, silent, match.end(), f"LaTeX's `{match[0]}` is shown as text", hint)


def _lettered_list_rule(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    """Pandoc's `a.`, `(i)` and `#.`. It only warns, and leaves the lines to be read as a paragraph."""
    if not silent and _LETTERED_LIST.match(state.src, state.bMarks[line] + state.tShift[line]):
        _warn_at(state, line, Mistake("a list without numbers is shown as a paragraph", "Write `1.` or `-`."))
    return False


def _warn_at(state: StateBlock, line: int, mistake: Mistake) -> None:
    token = state.push("warning", "", 0)
    token.meta["mistake"], token.map = mistake, [line, line + 1]


def _simple_table_rule(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    """Pandoc's, whose line of dashes would be read as a horizontal rule."""
    if not _COLUMN_RULES.match(state.src, state.bMarks[line] + state.tShift[line]):
        return False
    if not silent:
        _warn_at(state, line, Mistake("a table without bars is shown as text", "Write one with bars."))
        state.line = line + 1
    return True


SYNTAX = Syntax(
    inline_rules=dict.fromkeys(_BY_FIRST_CHARACTER, _rule) | {"\\": _backslash_rule},
    block_rules=dict.fromkeys("ai(#", _lettered_list_rule) | {"-": _simple_table_rule},
)
