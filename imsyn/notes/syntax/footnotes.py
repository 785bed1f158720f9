"""`[^label]` with `[^label]: words`, and `^[words]`. Footnotes are numbered as they are first mentioned."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from imsyn.core.problems import Mistake
from imsyn.notes.builder import Builder, Syntax, push_enclosed, push_warning
from imsyn.notes.document import Footnote
from imsyn.notes.settings import Writer
from imsyn.notes.signatures import signature
from imsyn.notes.tree import Block, FootnoteMark, Node

_MARK = re.compile(r"\[\^([^\s\[\]]{1,200})\](?![(\[{])")


class _Note(NamedTuple):
    tokens: list[Token]
    line: int
    writer: Writer | None  # unless nothing around it says
    block: Block | None


class _Mention(NamedTuple):
    writer: Writer
    block: Block | None


@dataclass
class _Footnotes:
    written: dict[str, _Note] = field(default_factory=dict)
    mentions: dict[str, list[_Mention]] = field(default_factory=dict)
    in_order: list[str] = field(default_factory=list)
    numbers: dict[str, int] = field(default_factory=dict)


def _plugin(md: MarkdownIt) -> None:
    md.use(footnote_plugin, inline=False, move_to_end=False)


def _undefined_rule(state: StateInline, silent: bool) -> bool:
    mark = None if silent else _MARK.match(state.src, state.pos, state.posMax)
    if not mark or f":{mark[1]}" in state.env.get("footnotes", {}).get("refs", ()):
        return False
    hint = f"Add a line `{mark[0]}: its words`."
    return push_warning(state, silent, mark.end(), f"there is no footnote `{mark[1]}`", hint)


def _in_place_rule(state: StateInline, silent: bool) -> bool:
    start = state.pos
    if silent or not state.src.startswith("^[", start):
        return False
    end = state.md.helpers.parseLinkLabel(state, start + 1, False)
    if end < 0 or " " not in state.src[start:end] or state.src.startswith(("(", "{"), end + 1):
        return False  # as in `2^[n]`
    push_enclosed(state, "footnote_in_place", "", start + 2, end, end + 1)
    return True


def _footnotes(builder: Builder) -> _Footnotes:
    footnotes: _Footnotes = builder.env.setdefault(__name__, _Footnotes())
    return footnotes


def _set_aside(builder: Builder, opening: Token) -> list[Node]:
    tokens, label = builder.set_aside(), opening.meta["label"]
    if any(token.type in ("block_open", "footnote_reference_open") for token in tokens):
        builder.complain(Mistake("a footnote can't hold `:::` or another footnote", "Remove the indent."))
        return []
    if label in (written := _footnotes(builder).written):
        builder.warn(Mistake(f"the footnote `{label}` is written twice", "Only this one is shown."))
    written[label] = _Note(tokens, builder.line, builder.writer if builder.is_marked else None, builder.block)
    return []


def _in_place(builder: Builder, _: Token) -> list[Node]:
    written = _footnotes(builder).written
    label = f"in place {len(written)}"
    written[label] = _Note(builder.set_aside(), builder.line, builder.writer, builder.block)
    return _mention(builder, label)


def _mention(builder: Builder, label: str) -> list[Node]:
    footnotes = _footnotes(builder)
    if is_first := label not in footnotes.numbers:
        footnotes.in_order.append(label)
        footnotes.numbers[label] = len(footnotes.in_order)
    footnotes.mentions.setdefault(label, []).append(_Mention(builder.writer, builder.block))
    return [FootnoteMark(builder.by, builder.line, footnotes.numbers[label], is_first)]


def _gather(builder: Builder) -> None:
    footnotes = _footnotes(builder)
    for label in footnotes.in_order:  # which grows, as one footnote may mention another
        note, mentions = footnotes.written.get(label, _Note([], 1, None, None)), footnotes.mentions[label]
        writer = note.writer or _unmarked_writer(builder.writer, [mention.writer for mention in mentions])
        block = builder.block = note.block or mentions[0].block
        builder.line = note.line
        words = signature(writer, builder.writer, note.line) + builder.convert(note.tokens, writer)
        builder.document.footnotes.append(Footnote(writer.by, block.id if block else "", words))
    for label, note in footnotes.written.items():
        if label not in footnotes.numbers:
            hint = f"Put `[^{label}]` in the text."
            builder.warn(
                Mistake(f"nothing mentions the footnote `{label}`, so it is not shown", hint), note.line
            )


def _unmarked_writer(of_file: Writer, mentioning: list[Writer]) -> Writer:
    """Footnotes gather at the end of a file, outside the mark of the text that they belong to."""
    is_shared = len({writer.llm for writer in mentioning}) > 1
    return of_file if of_file.llm or is_shared else mentioning[0]


SYNTAX = Syntax(
    _plugin,
    {
        "footnote_reference_open": _set_aside,
        "footnote_in_place_open": _in_place,
        "footnote_ref": lambda builder, token: _mention(builder, token.meta["label"]),
    },
    finish=_gather,
    inline_rules={"[": _undefined_rule, "^": _in_place_rule},
)
