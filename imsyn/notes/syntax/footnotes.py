"""`[^label]` and `[^label]: words`. Footnotes are numbered as they are first mentioned."""

from dataclasses import dataclass, field
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from imsyn.core.problems import Mistake
from imsyn.notes.builder import Builder, Syntax
from imsyn.notes.document import Footnote
from imsyn.notes.tree import Block, By, FootnoteMark, Node


class _Place(NamedTuple):
    by: By
    block: Block | None


@dataclass
class _Footnotes:
    written: dict[str, tuple[list[Token], _Place]] = field(default_factory=dict)
    mentioned: list[tuple[str, _Place]] = field(default_factory=list)
    numbers: dict[str, int] = field(default_factory=dict)


def _plugin(md: MarkdownIt) -> None:
    md.use(footnote_plugin, inline=False, move_to_end=False)


def _footnotes(builder: Builder) -> _Footnotes:
    footnotes: _Footnotes = builder.env.setdefault(__name__, _Footnotes())
    return footnotes


def _set_aside(builder: Builder, opening: Token) -> list[Node]:
    tokens = builder.set_aside(opening)
    if any(token.type in ("block_open", "mistake", "footnote_reference_open") for token in tokens):
        builder.complain(Mistake("a footnote can't hold `:::` or another footnote", "Remove the indent."))
    else:
        _footnotes(builder).written[opening.meta["label"]] = tokens, _Place(builder.by, builder.block)
    return []


def _mark(builder: Builder, token: Token) -> list[Node]:
    footnotes, label = _footnotes(builder), token.meta["label"]
    if is_first := label not in footnotes.numbers:
        footnotes.mentioned.append((label, _Place(builder.by, builder.block)))
        footnotes.numbers[label] = len(footnotes.mentioned)
    return [FootnoteMark(builder.by, builder.line, footnotes.numbers[label], is_first)]


def _gather(builder: Builder) -> None:
    """A footnote is the LLM's if it is either written or first mentioned in the LLM's text."""
    footnotes = _footnotes(builder)
    for label, mention in footnotes.mentioned:  # which grows, as one footnote may mention another
        tokens, written = footnotes.written.get(label, ([], mention))
        by: By = "llm" if "llm" in (written.by, mention.by) else "author"
        block = builder.block = written.block or mention.block
        builder.document.footnotes.append(
            Footnote(by, block.id if block else "", builder.convert(tokens, by))
        )


SYNTAX = Syntax(_plugin, {"footnote_reference_open": _set_aside, "footnote_ref": _mark}, finish=_gather)
