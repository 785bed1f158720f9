"""Turns markdown-it's tokens into the tree. What is particular to one syntax is in that syntax's module."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

from imsyn.core.problems import Failure, Mistake, error
from imsyn.notes.attributes import ANCHOR
from imsyn.notes.document import Document
from imsyn.notes.settings import Settings, Writer
from imsyn.notes.tree import Block, By, Element, Node, Text, Typeset, Wrapped

MAX_DEPTH = 100
_TEXT = {"text", "text_special", "softbreak"}

# Given a token that opens something, a converter also takes its content, with `Builder.children`.
Converter = Callable[["Builder", Token], list[Node]]
InlineRule = Callable[[StateInline, bool], bool]
BlockRule = Callable[[StateBlock, int, int, bool], bool]


@dataclass(frozen=True)
class Syntax:
    plugin: Callable[[MarkdownIt], object] | None = None
    converters: Mapping[str, Converter] = field(default_factory=dict)  # by the type of token
    finish: Callable[["Builder"], None] | None = None  # called once the whole file has been read
    # markdown-it's rules, by the character that each may begin at.
    inline_rules: Mapping[str, InlineRule] = field(default_factory=dict)
    last_inline_rules: Mapping[str, InlineRule] = field(default_factory=dict)  # after every syntax's others
    block_rules: Mapping[str, BlockRule] = field(default_factory=dict)


def push_inline(state: StateInline, silent: bool, end: int, kind: str, **meta: Any) -> bool:
    """For an inline rule that has matched up to `end`."""
    if not silent:
        token = state.push(kind, "", 0)
        token.content, token.meta = state.src[state.pos : end], meta | {"offset": state.pos}
    state.pos = end
    return True


def push_mistake(state: StateInline, silent: bool, end: int, message: str, hint: str) -> bool:
    return push_inline(state, silent, end, "mistake", mistake=Mistake(message, hint))


def push_warning(state: StateInline, silent: bool, end: int, message: str, hint: str) -> bool:
    """What was matched stays as text."""
    return push_inline(state, silent, end, "warning", mistake=Mistake(message, hint))


def push_enclosed(state: StateInline, kind: str, tag: str, start: int, stop: int, end: int) -> Token:
    """Markdown from `start` to `stop`, between a pair of tokens of which this gives the first."""
    opening, limit = state.push(f"{kind}_open", tag, 1), state.posMax
    state.pos, state.posMax = start, stop
    state.md.inline.tokenize(state)
    state.pos, state.posMax = end, limit
    state.push(f"{kind}_close", tag, -1)
    return opening


class Builder:
    def __init__(
        self,
        document: Document,
        file: Path,
        md: MarkdownIt,
        converters: Mapping[str, Converter],
        settings: Settings,
        lines: Sequence[int],
    ) -> None:
        """`lines` tells where each line of the text stood in the file, before comments were taken out."""
        assert isinstance(md.renderer, RendererHTML)
        self.document, self.file, self.md, self.converters = document, file, md, converters
        self.renderer, self.settings, self._lines = md.renderer, settings, lines
        # markdown-it's, where each syntax keeps what it needs of this file
        self.env: dict[str, Any] = {"settings": settings, "ids": set(), "anchors": set()}
        # Where the token at hand stands.
        self.writer = document.front.writer
        self.by: By = self.writer.by
        self.is_marked = False  # whether anything within the file names that writer
        self.block: Block | None = None
        self.line = 1
        self.depth = 0
        self.outermost_depth = 0  # that of the page's own content, or the block's: where a block may stand
        self._row = 0
        self._tokens: list[Token] = []
        self._index = 0
        self._rest: Iterator[tuple[int, Token]] = iter(())
        self._paragraph = _Paragraph("", 0)

    def convert(self, tokens: list[Token], writer: Writer | None = None) -> list[Node]:
        """The nodes of a whole list of tokens."""
        outer = self._tokens, self._rest
        self._tokens, self._rest = tokens, enumerate(tokens)
        nodes = self.children(writer)
        self._tokens, self._rest = outer
        return nodes

    def children(self, writer: Writer | None = None) -> list[Node]:
        """The nodes up to the token that closes the one at hand."""
        if self.depth > MAX_DEPTH:
            raise Failure(error(f"this is nested more than {MAX_DEPTH} deep", "", self.file, self.line))
        outer = self.writer, self.by, self.is_marked
        if writer:
            self.writer, self.by, self.is_marked = writer, writer.by, True
        self.depth += 1
        nodes: list[Node] = []
        words: list[str] = []  # of the last node, which is text
        for self._index, token in self._rest:  # noqa: B020
            if (kind := token.type) in _TEXT:
                if text := "\n" if kind == "softbreak" else token.content:
                    if not words:
                        nodes.append(last := Text(self.by, self.line, ""))
                    words.append(text)
                if kind == "softbreak":
                    self._go_to(self._row + 1)
                continue
            if token.nesting < 0:
                break
            if words:
                last.text, words = "".join(words), []
            if token.map:
                self._go_to(token.map[0])
            elif "offset" in token.meta:
                self._go_to(self._paragraph.row_at(token.meta["offset"]))
            nodes += self.converters.get(kind, Builder._ordinary)(self, token)
            if not (token.block or token.map or token.children) and "\n" in token.content:
                self._go_to(self._row + token.content.count("\n"))  # as where a live number wraps
        if words:
            last.text = "".join(words)
        self.writer, self.by, self.is_marked = outer
        self.depth -= 1
        return nodes

    def writer_called(self, key: str | None) -> Writer:
        """`key` has been checked. Without one, the writer stays the same."""
        return self.settings.writer(key) if key else self.writer

    def take_inline(self, writer: Writer | None = None) -> list[Node]:
        """The nodes of the next token alone, which holds a title."""
        return self.convert([next(self._rest)[1]], writer)

    def stands_alone(self) -> bool:
        """Whether the token at hand is all that its paragraph holds."""
        return len(self._tokens) == 1

    def set_aside(self) -> list[Token]:
        """The tokens within the one at hand, to convert later."""
        tokens, depth = [], 1
        for _, token in self._rest:
            if not (depth := depth + token.nesting):
                break
            tokens.append(token)
        return tokens

    def keep_source(self, text: str) -> None:
        """Registration and review compare a block's words as they were written."""
        if text:
            self.document.credit(self.writer)
        if self.block:
            self.block.source.append(text)

    def unused_id(self, stem: str) -> str:
        ids: set[str] = self.env["ids"]
        ids.add(name := stem if stem not in ids else f"{stem}_{len(ids)}")
        return name

    def anchor(self, name: str | None) -> list[Node]:
        """An id of the writer's choice. These are kept apart, so that adding one changes no other id."""
        if not (name and ANCHOR.fullmatch(name)) or name in self.env["ids"] or name in self.env["anchors"]:
            return []
        self.env["anchors"].add(name)
        return [Element(self.by, self.line, [], "span", {"id": name})]

    def complain(self, mistake: Mistake, line: int | None = None) -> None:
        self.document.problems.append(mistake.at(self.file, line or self.line))

    def warn(self, mistake: Mistake, line: int | None = None) -> None:
        self.document.problems.append(mistake.at(self.file, line or self.line).softened())

    def _go_to(self, row: int) -> None:
        self._row, self.line = row, self._lines[min(row, len(self._lines) - 1)]

    def _ordinary(self, token: Token) -> list[Node]:
        """Markdown's own tokens, and those of any plugin that has no converter."""
        by, line = self.by, self.line
        match token.type:
            case "inline":
                self.keep_source(token.content)
                self._paragraph = _Paragraph(token.content, self._row)
                return self.convert(token.children or [])
            case "mistake":
                self.complain(token.meta["mistake"])
                return []
            case "warning":
                self.warn(token.meta["mistake"])
                return [Text(by, line, token.content)]
            case "hardbreak":
                self._go_to(self._row + 1)
                return [Element(by, line, [], "br")]
        if token.type in self.renderer.rules:
            return [self._rendered_by_plugin(token)]
        children = self.children() if token.nesting else []
        if token.hidden or not token.tag:
            return children
        attributes = {name: str(value) for name, value in token.attrs.items()} if token.attrs else {}
        return [Element(by, line, children, token.tag, attributes)]

    def _rendered_by_plugin(self, token: Token) -> Node:
        by, line, html = self.by, self.line, self._render_last()
        if not token.nesting:
            if token.block:
                self.keep_source(token.content)
            return Typeset(by, line, html, Markup(html).striptags())
        children = self.children()
        return Wrapped(by, line, children, html, self._render_last())

    def _render_last(self) -> str:
        rule = self.renderer.rules.get(self._tokens[self._index].type, self.renderer.renderToken)
        return str(rule(self._tokens, self._index, self.md.options, self.env))


class _Paragraph:
    """Tells the row of a place in a paragraph. Places come in order, so it counts on from the last."""

    def __init__(self, text: str, row: int) -> None:
        self.text, self.offset, self.row = text, 0, row

    def row_at(self, offset: int) -> int:
        if offset > self.offset:
            self.row += self.text.count("\n", self.offset, offset)
            self.offset = offset
        return self.row
