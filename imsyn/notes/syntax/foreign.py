"""Other tools' syntax that has no meaning here. It stays text, with a warning that says what to write."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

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
    r"|\\(?:frac|sqrt|hat|text|math[a-z]+|operatorname)(?=\{)|\\(?:sum|prod|int)(?=_)"
    r"|\\begin\{(?:itemize|enumerate|tabular|table|figure|algorithm|theorem|lemma|proof|verbatim)\w*\*?\}"
)
_FIRST_ITEM = re.compile(r"\(?[aAiI#][.)] ")
_SECOND_ITEM = re.compile(r"\n[ \t]*+\(?(?:[bB#]|ii|II)[.)] ")
_COLUMN_RULES = re.compile(r"-{3,}+(?: ++-{3,}+)++ *\n(?=[ \t]*\S)")


def _rule(state: StateInline, silent: bool) -> bool:
    pattern, what, instead = _BY_FIRST_CHARACTER[state.src[state.pos]]
    if silent or not (match := pattern.match(state.src, state.pos, state.posMax)):
        return False
    return push_warning(state, silent, match.end(), f"{what} is shown as text", f"Write {instead}.")


def _backslash_rule(state: StateInline, silent: bool) -> bool:
    if silent or not (match := _LATEX.match(state.src, state.pos, state.posMax)):
        return _rule(state, silent)
    hint = "Write it as Markdown, or put it between dollars or backticks."
    return push_warning(state, silent, match.end(), f"LaTeX's `{match[0]}` is shown as text", hint)


def _plugin(md: MarkdownIt) -> None:
    md.core.ruler.after("inline", "lettered_lists", _find_lettered_lists)


def _find_lettered_lists(state: StateCore) -> None:
    """Pandoc's `a.`, `(i)` and `#.`, whose items run together."""
    for inline in state.tokens if _SECOND_ITEM.search(state.src) else []:
        if inline.children and _FIRST_ITEM.match(inline.content) and _SECOND_ITEM.search(inline.content):
            mistake = Mistake("a list without numbers is shown as a paragraph", "Write `1.` or `-`.")
            inline.children.insert(0, Token("warning", "", 0, meta={"mistake": mistake}))


def _simple_table_rule(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    """Pandoc's, whose line of dashes would be read as a horizontal rule."""
    if not _COLUMN_RULES.match(state.src, state.bMarks[line] + state.tShift[line]):
        return False
    if not silent:
        token = state.push("warning", "", 0)
        token.meta["mistake"] = Mistake("a table without bars is shown as text", "Write one with bars.")
        token.map, state.line = [line, line + 1], line + 1
    return True


SYNTAX = Syntax(
    _plugin,
    inline_rules=dict.fromkeys(_BY_FIRST_CHARACTER, _rule) | {"\\": _backslash_rule},
    block_rules={"-": _simple_table_rule},
)
