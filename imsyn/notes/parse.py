"""Parses a notes file: pairs its fences into a tree of blocks, and settles who wrote each part."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import cast

from markdown_it.token import Token

from imsyn.core.problems import Mistake
from imsyn.notes.document import PAGE, Block, By, Document, Heading, Nested, Prose
from imsyn.notes.fences import PASSAGES, Opening
from imsyn.notes.front_matter import split_front_matter
from imsyn.notes.markdown import dialect
from imsyn.notes.prose import ProseWriter, Scope, raw

MAX_NESTING = 20


def parse_notes(text: str, file: Path, default_by: By = "author") -> Document:
    """Never raises: what is wrong is in the document's `problems`."""
    front, body, problems = split_front_matter(text, file, default_by)
    document = Document(front, escape(front.title).replace("\0", ""), problems=problems)
    _Tree(document, file).build(dialect().parse(body))
    return document


@dataclass
class _Open:
    """A fence that has not been closed yet."""

    scope: Scope
    kind: str
    line: int
    level: int  # of Markdown's own nesting, in lists and quotes


class _Tree:
    def __init__(self, document: Document, file: Path) -> None:
        self.document = document
        self.writer = ProseWriter(document, file)
        self.stack = [_Open(Scope(PAGE, document.front.by), "", 0, 0)]
        self.pending: list[Token] = []
        self.footnotes: dict[str, tuple[list[Token], Scope]] = {}
        self.ids: set[str] = set()

    @property
    def scope(self) -> Scope:
        return self.stack[-1].scope

    def build(self, tokens: list[Token]) -> None:
        self.ids = {t.meta["opening"].attributes.get("id", "") for t in tokens if t.type == "block_open"}
        if tokens and tokens[0].tag == "h1" and not self.document.title:
            self.document.title, tokens = self.inline_html(tokens[1]), tokens[3:]
        stream = iter(tokens)
        for token in stream:
            line = token.map[0] + 1 if token.map else 0
            match token.type:
                case "block_open" if len(self.stack) > MAX_NESTING:
                    self.complain(
                        f"blocks are nested more than {MAX_NESTING} deep", "Close some with `:::`.", line
                    )
                    return
                case "block_open":
                    self.open(token, next(stream), line)
                case "block_close":
                    self.close(token, line)
                case "heading_open":
                    self.add_heading(token, next(stream), next(stream), line)
                case "footnote_reference_open":
                    self.set_footnote_aside(token, stream)
                case _:
                    self.writer.convert(token, self.scope)
                    self.pending.append(token)
        self.flush()
        for unclosed in self.stack[1:]:
            self.complain(
                f"this `{unclosed.kind}` is never closed", "End it with a line of `:::`.", unclosed.line
            )
        self.add_footnotes()

    def open(self, token: Token, title: Token, line: int) -> None:
        opening: Opening = token.meta["opening"]
        for cause in opening.errors:
            self.writer.complain(cause, line)
        is_passage = opening.kind in PASSAGES
        by = cast(By, opening.attributes.get("by", opening.kind if is_passage else self.scope.by))
        block = self.scope.block
        if token.level:  # prose can't be cut in two within a list, so the passage is marked inside it
            if not is_passage:
                self.complain(
                    "a block can't stand in a list or a quote", "Remove the indent or the `>`.", line
                )
            raw(token, f'<div class="prose" data-by="{by}">')
            self.pending.append(token)
        else:
            self.flush()
            if not is_passage:
                block = self.add_block(opening, by, line)
        self.stack.append(_Open(Scope(block, by), opening.kind, line, token.level))
        if not (is_passage or token.level):
            self.document.blocks[block].title = self.inline_html(title)

    def add_block(self, opening: Opening, by: By, line: int) -> int:
        attributes, blocks = opening.attributes, self.document.blocks
        anchor = attributes.get("id")
        block = Block(
            opening.kind, line, by, self.scope.block, anchor, anchor or self.unused_id(opening.kind)
        )
        block.retracted, block.stamp = "status" in attributes, attributes.get("reviewed")
        self.body().append(Nested(len(blocks)))
        blocks.append(block)
        return len(blocks) - 1

    def close(self, token: Token, line: int) -> None:
        if len(self.stack) == 1:
            self.complain("this `:::` closes nothing", "Remove it, or open a block above.", line)
            return
        if token.level != self.stack[-1].level:
            self.complain(
                "this `:::` is indented differently from the one that it closes", "Line them up.", line
            )
        if self.stack[-1].level:
            raw(token, "</div>")
            self.pending.append(token)
        else:
            self.flush()
        self.stack.pop()

    def add_heading(self, opening: Token, inline: Token, closing: Token, line: int) -> None:
        html = self.inline_html(inline)
        slug = self.unused_id("-".join(re.findall(r"[^\W_]+", inline.content.lower()))[:80] or "section")
        level = max(int(opening.tag[1]), 2 if self.scope.block == PAGE else 3)  # under the page's own
        if level == 2 and not opening.level:
            self.flush()  # so that a run's record can be set between sections
            self.document.headings.append(Heading(slug, html, self.scope.by, line))
        raw(closing, f'<h{level} id="{escape(slug)}">{html}</h{level}>\n')
        self.pending.append(closing)

    def set_footnote_aside(self, opening: Token, stream: Iterator[Token]) -> None:
        tokens = list(itertools.takewhile(lambda token: token.level > opening.level, stream))
        if any(token.type in ("block_open", "block_close", "footnote_reference_open") for token in tokens):
            line = opening.map[0] + 1 if opening.map else 1
            self.complain("a footnote can't hold `:::` or another footnote", "Remove the indent.", line)
        else:
            self.footnotes[opening.meta["label"]] = tokens, self.scope

    def add_footnotes(self) -> None:
        """A footnote is the LLM's if it is either written or first mentioned in the LLM's text."""
        for label, mention in self.writer.mentions:  # which grows, as one footnote may mention another
            tokens, written = self.footnotes.get(label, ([], mention))
            by: By = "llm" if "llm" in (written.by, mention.by) else "author"
            scope = Scope(mention.block if written.block == PAGE else written.block, by)
            for token in tokens:
                self.writer.convert(token, scope)
            self.document.footnotes.append(Prose(self.writer.html(tokens), by))

    def flush(self) -> None:
        if self.pending:
            self.body().append(Prose(self.writer.html(self.pending), self.scope.by))
            self.pending = []

    def body(self) -> list[Prose | Nested]:
        return self.document.body if self.scope.block == PAGE else self.document.blocks[self.scope.block].body

    def inline_html(self, inline: Token) -> str:
        self.writer.convert(inline, self.scope)
        return self.writer.html([inline])

    def unused_id(self, stem: str) -> str:
        self.ids.add(name := stem if stem not in self.ids else f"{stem}_{len(self.ids)}")
        return name

    def complain(self, message: str, hint: str, line: int) -> None:
        self.writer.complain(Mistake(message, hint), line)
