"""Tables, which scroll sideways where they are too wide. A bar within math or code parts no cells."""

import re
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, table
from markdown_it.token import Token

from imsyn.core.problems import Mistake
from imsyn.notes.builder import Builder, Syntax
from imsyn.notes.syntax.math import backslash_math_at, dollar_math_at
from imsyn.notes.tree import Element, Node

_HIDDEN_BAR = "\0"  # markdown-it has replaced any that the file had
_RULE = re.compile(r"[ \t>]*+(?=.*-)(?=.*\|)[-:| \t]++")
_ENDS_A_TABLE = re.compile(r"[ \t>]*+(?:$|#+ |:::|```)")
_BAR = re.compile(r"(?<!\\)\|")
_MAY_HOLD_A_BAR = re.compile(r"(?P<other>(?<!`)(`++)[^`]++\2|@\{[^{}]*+\}|\{\{[^{}]*+\}\})|\\.|\$")


class _Rows(NamedTuple):
    text: str  # the file's, with those bars hidden that part no cells
    cells: dict[int, int]  # by line, up to the last that holds anything


def _plugin(md: MarkdownIt) -> None:
    md.enable("table").block.ruler.at("table", _rule, {"alt": ["paragraph", "reference"]})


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


def _convert_row(builder: Builder, token: Token) -> list[Node]:
    row = Element(builder.by, builder.line, builder.children(), "tr")
    is_body = any(isinstance(cell, Element) and cell.tag == "td" for cell in row.children)
    if is_body and token.map and builder.env[__name__].cells.get(token.map[0], 0) > len(row.children):
        hint = "Write `\\|` for a bar within a cell, or add a column."
        builder.complain(Mistake("this row has more cells than the table has columns", hint), row.line)
    return [row]


SYNTAX = Syntax(_plugin, {"table_open": _convert, "tr_open": _convert_row})
