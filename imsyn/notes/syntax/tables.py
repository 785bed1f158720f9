"""Tables, which scroll sideways where they are too wide. A bar within math or code parts no cells."""

import re
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, table
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from imsyn.core.problems import Mistake
from imsyn.notes.builder import Builder, Syntax
from imsyn.notes.syntax.math import backslash_math_at, dollar_math_at
from imsyn.notes.tree import Element, Node

_HIDDEN_BAR = "\0"  # markdown-it has replaced any that the file had
_RULE = re.compile(r"[ \t>]*+(?=.*-)(?=.*\|)[-:| \t]++")
_ENDS_A_TABLE = re.compile(r"[ \t>]*+(?:$|#+ |:::|```)")
_BAR = re.compile(r"(?<!\\)\|")
_WORDS_OF_A_SPAN_OR_LINK = r"\[[^\[\]$\\`]*+\](?=[({])"
_MAY_HOLD_A_BAR = re.compile(
    rf"(?P<other>(?<!`)(`++)[^`]++\2|@\{{[^{{}}]*+\}}|\{{\{{[^{{}}]*+\}}\}}|{_WORDS_OF_A_SPAN_OR_LINK})|\\.|\$"
)
_CAPTION = re.compile(r"(?:[Tt]able)?:\s+(?P<words>\S.*?)(?:\s\{#(?P<id>[\w.:-]+)\})?", re.DOTALL)  # Pandoc's


class _Rows(NamedTuple):
    text: str  # the file's, with those bars hidden that part no cells
    cells: dict[int, int]  # by line, up to the last that holds anything


def _plugin(md: MarkdownIt) -> None:
    md.enable("table").block.ruler.at("table", _rule, {"alt": ["paragraph", "reference"]})
    md.core.ruler.before("inline", "table_captions", _take_captions)


def _take_captions(state: StateCore) -> None:
    """The paragraph after a table, or else the one before it, moves into the table if it is a caption."""
    if __name__ not in state.env:
        return
    tokens: list[Token] = []
    start = skip_to = 0
    for index, token in enumerate(state.tokens):
        if index >= skip_to:
            tokens.append(token)
        if token.type == "table_open":
            start = len(tokens) - 1
        elif token.type == "table_close":
            if caption := _as_caption(state.tokens[index + 1 : index + 4]):
                tokens[start + 1 : start + 1], skip_to = caption, index + 4
            elif caption := _as_caption(tokens[max(start - 3, 0) : start]):
                tokens[start - 3 : start + 1] = [tokens[start], *caption]
    state.tokens = tokens


def _as_caption(tokens: list[Token]) -> list[Token]:
    if not (
        tokens and tokens[0].type == "paragraph_open" and (match := _CAPTION.fullmatch(tokens[1].content))
    ):
        return []
    tokens[1].content = match["words"]
    opening = Token("caption_open", "caption", 1, meta={"id": match["id"]}, block=True)
    return [opening, tokens[1], Token("caption_close", "caption", -1, block=True)]


def _rule(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    if state.src.find("|", state.bMarks[line], state.eMarks[line]) < 0:
        return False
    if __name__ not in state.env:
        state.env[__name__] = _read_rows(state.src)
    text, state.src, before = state.src, state.env[__name__].text, len(state.tokens)
    is_table = table(state, line, end, silent)
    state.src = text
    for token in state.tokens[before:]:
        token.content = token.content.replace(_HIDDEN_BAR, "|")
    return is_table


def _read_rows(text: str) -> _Rows:
    lines, cells, columns = text.split("\n"), {}, 0
    for index, line in enumerate(lines):
        if _ENDS_A_TABLE.match(line):
            columns = 0
        elif not columns and index + 1 < len(lines) and _RULE.fullmatch(lines[index + 1]):
            columns = _count_cells(lines[index + 1])
        if columns:
            # In `| cost, $|$x$ |` the bar is meant, and only the count of cells can tell.
            lines[index] = _with_bars_hidden(line, plain_ones_too=_count_cells(line) > columns)
            cells[index] = _count_cells(lines[index].rstrip("| \t"))
    return _Rows("\n".join(lines), cells)


def _count_cells(line: str) -> int:
    return len(_BAR.findall(line.strip(" \t").lstrip(" \t>").removeprefix("|").removesuffix("|"))) + 1


def _with_bars_hidden(line: str, plain_ones_too: bool) -> str:
    pieces, position = [], 0
    while found := _MAY_HOLD_A_BAR.search(line, position):
        start = found.start()
        math = dollar_math_at(line, start, len(line)) or backslash_math_at(line, start, len(line))
        text = (math or found)[0]
        if plain_ones_too and (math or found["other"]):
            text = _BAR.sub(_HIDDEN_BAR, text)
        pieces += [line[position:start], text.replace("\\|", "\\" + _HIDDEN_BAR) if math else text]
        position = start + len(text)
    return "".join([*pieces, line[position:]])


def scrolling(table: Element) -> Element:
    return Element(table.by, table.line, [table], "div", {"class": "scroll", "tabindex": "0"})


def _convert(builder: Builder, _: Token) -> list[Node]:
    return [scrolling(Element(builder.by, builder.line, builder.children(), "table"))]


def _convert_caption(builder: Builder, token: Token) -> list[Node]:
    return [
        Element(builder.by, builder.line, builder.anchor(token.meta["id"]) + builder.children(), "caption")
    ]


def _convert_row(builder: Builder, token: Token) -> list[Node]:
    row = Element(builder.by, builder.line, builder.children(), "tr")
    is_body = any(isinstance(cell, Element) and cell.tag == "td" for cell in row.children)
    if is_body and token.map and builder.env[__name__].cells.get(token.map[0], 0) > len(row.children):
        hint = "Write `\\|` for a bar within a cell, or add a column."
        builder.complain(Mistake("this row has more cells than the table has columns", hint), row.line)
    return [row]


SYNTAX = Syntax(_plugin, {"table_open": _convert, "caption_open": _convert_caption, "tr_open": _convert_row})
