"""Turns markdown-it's tokens into the tree. What is particular to one syntax is in that syntax's module."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

from imsyn.core.problems import Failure, Mistake, error
from imsyn.notes.document import Document
from imsyn.notes.tree import Block, By, Element, Node, Text, Typeset, Wrapped

MAX_DEPTH = 100
_TEXT = {"text", "text_special", "softbreak"}

# Given a token that opens something, a converter also takes its content, with `Builder.children`.
Converter = Callable[["Builder", Token], list[Node]]


@dataclass(frozen=True)
class Syntax:
    plugin: Callable[[MarkdownIt], object] | None = None
    converters: Mapping[str, Converter] = field(default_factory=dict)  # by the type of token
    finish: Callable[["Builder"], None] | None = None  # called once the whole file has been read


def push_inline(state: StateInline, silent: bool, end: int, kind: str, **meta: Any) -> bool:
    """For an inline rule that has matched up to `end`."""
    if not silent:
        token = state.push(kind, "", 0)
        token.content, token.meta = state.src[state.pos : end], meta | {"offset": state.pos}
    state.pos = end
    return True


def push_mistake(state: StateInline, silent: bool, end: int, message: str, hint: str) -> bool:
    return push_inline(state, silent, end, "mistake", mistake=Mistake(message, hint))


class Builder:
    def __init__(
        self, document: Document, file: Path, md: MarkdownIt, converters: Mapping[str, Converter]
    ) -> None:
        assert isinstance(md.renderer, RendererHTML)
        self.document, self.file, self.md, self.converters = document, file, md, converters
        self.renderer = md.renderer
        self.env: dict[str, Any] = {}  # markdown-it's, where each syntax keeps what it needs of this file
        # Where the token at hand stands.
        self.by: By = document.front.by
        self.block: Block | None = None
        self.line = 1
        self.depth = 0
        self._tokens: list[Token] = []
        self._index = 0
        self._rest: Iterator[tuple[int, Token]] = iter(())
        self._paragraph = _Paragraph("", 1)

    def convert(self, tokens: list[Token], by: By | None = None) -> list[Node]:
        """The nodes of a whole list of tokens."""
        outer = self._tokens, self._rest
        self._tokens, self._rest = tokens, enumerate(tokens)
        nodes = self.children(by)
        self._tokens, self._rest = outer
        return nodes

    def children(self, by: By | None = None) -> list[Node]:
        """The nodes up to the token that closes the one at hand."""
        if self.depth > MAX_DEPTH:
            raise Failure(error(f"this is nested more than {MAX_DEPTH} deep", "", self.file, self.line))
        outer, self.by = self.by, by or self.by
        self.depth += 1
        nodes: list[Node] = []
        for index, token in self._rest:
            self._index, kind = index, token.type
            if kind in _TEXT:
                text = "\n" if kind == "softbreak" else token.content
                if nodes and type(last := nodes[-1]) is Text and last.by == self.by:
                    last.text += text
                elif text:
                    nodes.append(Text(self.by, self.line, text))
                self.line += kind == "softbreak"
            elif token.nesting < 0:
                break
            else:
                if token.map:
                    self.line = token.map[0] + 1
                elif "offset" in token.meta:
                    self.line = self._paragraph.line_at(token.meta["offset"])
                nodes += self.converters.get(kind, Builder._ordinary)(self, token)
                if not (token.block or token.map or token.children):
                    self.line += token.content.count("\n")  # as where a live number wraps
        self.by = outer
        self.depth -= 1
        return nodes

    def take_inline(self, by: By) -> list[Node]:
        """The nodes of the next token alone, which holds a title."""
        return self.convert([next(self._rest)[1]], by)

    def upcoming(self) -> Token:
        return self._tokens[self._index + 1]

    def stands_alone(self) -> bool:
        """Whether the token at hand is all that its paragraph holds."""
        return len(self._tokens) == 1

    def set_aside(self, opening: Token) -> list[Token]:
        """The tokens within the one at hand, to convert later."""
        rest = (token for _, token in self._rest)
        return list(itertools.takewhile(lambda token: token.level > opening.level, rest))

    def keep_source(self, text: str) -> None:
        """Registration and review compare a block's words as they were written."""
        if self.block:
            self.block.source.append(text)

    def unused_id(self, stem: str) -> str:
        ids: set[str] = self.env["ids"]
        ids.add(name := stem if stem not in ids else f"{stem}_{len(ids)}")
        return name

    def complain(self, mistake: Mistake, line: int | None = None) -> None:
        self.document.problems.append(mistake.at(self.file, line or self.line))

    def _ordinary(self, token: Token) -> list[Node]:
        """Markdown's own tokens, and those of any plugin that has no converter."""
        by, line = self.by, self.line
        match token.type:
            case "inline":
                self.keep_source(token.content)
                self._paragraph = _Paragraph(token.content, line)
                return self.convert(token.children or [])
            case "mistake":
                self.complain(token.meta["mistake"])
                return []
            case "hardbreak":
                self.line += 1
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
    """Tells the line of a place in a paragraph. Places come in order, so it counts on from the last."""

    def __init__(self, text: str, line: int) -> None:
        self.text, self.offset, self.line = text, 0, line

    def line_at(self, offset: int) -> int:
        if offset > self.offset:
            self.line += self.text.count("\n", self.offset, offset)
            self.offset = offset
        return self.line
