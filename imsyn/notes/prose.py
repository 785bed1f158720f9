"""Turns the tokens of ordinary Markdown into HTML with slots, and takes note of what they hold."""

import bisect
import re
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import cast

from markdown_it.token import Token

from imsyn.core.problems import Mistake, error, warning
from imsyn.notes.document import (
    FINDINGS,
    PAGE,
    Block,
    By,
    Condition,
    Document,
    Expectation,
    Link,
    Slot,
    TypedFigure,
)
from imsyn.notes.markdown import code_html, dialect, math_html

_NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"
_TYPED_FIGURE = re.compile(rf"(?<![\w.,])([-−]?{_NUMBER})\s*+%?\s*+(?:±|\+/?-|\\pm)\s*({_NUMBER})")
_ELSEWHERE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//|#")
_INDENTED_FENCE = re.compile(r"^\s*:::", re.MULTILINE)


@dataclass(frozen=True)
class Scope:
    """Where in the document some tokens stand."""

    block: int
    by: By


class ProseWriter:
    def __init__(self, document: Document, file: Path) -> None:
        self.document, self.file = document, file
        self.mentions: list[tuple[str, Scope]] = []  # each footnote's label and first mention
        self.footnote_numbers: dict[str, int] = {}
        self.line = 1

    def html(self, tokens: list[Token]) -> str:
        return str(dialect().renderer.render(tokens, dialect().options, {}))

    def convert(self, token: Token, scope: Scope) -> None:
        """Make one block-level token ready for `html`."""
        self.line = token.map[0] + 1 if token.map else self.line
        match token.type:
            case "inline":
                self.convert_inline(token, scope)
            case "fence" | "code_block":
                self.count(token.content, scope)
                self.convert_code(token, scope)
            case "math_block":
                self.count(token.content, scope)
                self.convert_math(token, self.line)
            case "table_open":
                raw(token, '<div class="scroll" tabindex="0"><table>')
            case "table_close":
                raw(token, "</table></div>\n")

    def convert_code(self, token: Token, scope: Scope) -> None:
        language = next(iter(token.info.lower().split()), "")
        if token.type == "code_block" and token.content.startswith(":::"):
            self.complain(Mistake("an indented `:::` is read as code", "Remove the indent."), self.line)
        if language != "expect":
            raw(token, code_html(token.content, language))
            return
        lines = enumerate(map(str.strip, token.content.split("\n")), self.line + 1)
        conditions = [Condition(text, line) for line, text in lines if text and not text.startswith("#")]
        if scope.block == PAGE or not conditions:
            hint = "Put it in a hypothesis, result or conclusion, with one condition a line."
            self.complain(Mistake("`expect` needs a block around it and a condition in it", hint), self.line)
        raw(token, self.slot(Expectation(conditions), scope, self.line))

    def convert_math(self, token: Token, line: int) -> None:
        try:
            raw(token, math_html(token.content.strip(), display=token.type != "math_inline"))
        except Mistake as cause:
            self.complain(cause, line)
            raw(token, escape(token.content))

    def convert_inline(self, inline: Token, scope: Scope) -> None:
        breaks = [match.start() for match in re.finditer("\n", inline.content)]
        line, links = self.line, 0
        spans: list[tuple[By, bool]] = [(scope.by, False)]  # who wrote it, and whether it is a quoted figure
        own_text, spanned_llm_words = [], 0
        for token in inline.children or []:
            by, quoted = spans[-1]
            match token.type:
                case "text":
                    own_text.append("\0" if quoted else token.content)
                    if by != scope.by:
                        spanned_llm_words += len(token.content.split()) * (1 if by == "llm" else -1)
                case "softbreak" | "hardbreak":
                    line += 1
                    own_text.append("\n")
                case "slot":
                    line = self.line + bisect.bisect(breaks, token.meta["offset"])
                    own_text.append("\0")
                    self.convert_slot(token, scope, line, in_link=links > 0)
                case "math_inline" | "math_inline_double":
                    own_text.append("\0" if quoted else token.content)
                    self.convert_math(token, line)
                case "span_open":
                    spans.append((cast(By, token.meta.get("by", by)), quoted or "source" in token.meta))
                    raw(token, f'<span data-by="{token.meta["by"]}">' if "by" in token.meta else "<span>")
                case "span_close":
                    spans.pop()
                case "link_open":
                    links += 1
                    token.attrs["href"] = self.address(str(token.attrs["href"]), scope, line)
                case "link_close":
                    links -= 1
                case "image":
                    self.convert_image(token, scope, line, alone=len(inline.children or []) == 1)
                case "footnote_ref":
                    self.convert_footnote_mention(token, Scope(scope.block, by))
                case "code_inline":
                    own_text.append("\0")
        self.count(inline.content, scope, spanned_llm_words)
        self.inspect("".join(own_text), scope)

    def convert_slot(self, token: Token, scope: Scope, line: int, in_link: bool) -> None:
        item = token.meta["item"]
        if isinstance(item, Mistake):
            self.complain(item, line)
            raw(token, "")
        else:
            item.in_link = in_link
            raw(token, self.slot(item, scope, line))

    def convert_image(self, token: Token, scope: Scope, line: int, alone: bool) -> None:
        address = str(token.attrs["src"])
        pieces = (child.content or " " * (not child.nesting) for child in token.children or [])
        alt = escape("".join(pieces))
        if _ELSEWHERE.match(address) and not address.startswith("data:"):
            hint = "Save it beside the notes: pages ask other hosts for nothing."
            self.document.problems.append(
                warning("an image on another site is shown as a link", hint, self.file, line)
            )
            raw(token, f'<a href="{escape(address)}">{alt or escape(address)}</a>')
            return
        source = escape(self.address(address, scope, line))
        image = f'<img src="{source}" alt="{alt}" loading="lazy">'
        if alone:
            caption = Token("inline", "", 0, children=token.children)
            self.convert_inline(caption, scope)
            link = f'<a class="enlarge" href="{source}" aria-label="Enlarge: {alt}">{image}</a>'
            image = f'<span class="figure">{link}<span class="caption">{self.html([caption])}</span></span>'
        raw(token, image)

    def convert_footnote_mention(self, token: Token, scope: Scope) -> None:
        label, target = token.meta["label"], ""
        if label not in self.footnote_numbers:
            self.mentions.append((label, scope))
            self.footnote_numbers[label] = len(self.mentions)
            target = f' id="_mention-{len(self.mentions)}"'
        number = self.footnote_numbers[label]
        raw(token, f'<sup class="note"><a href="#_note-{number}"{target}>{number}</a></sup>')

    def address(self, address: str, scope: Scope, line: int) -> str:
        return address if not address or _ELSEWHERE.match(address) else self.slot(Link(address), scope, line)

    def slot(self, slot: Slot, scope: Scope, line: int) -> str:
        slot.line, slot.block = line, scope.block
        self.document.slots.append(slot)
        return f"\0{len(self.document.slots) - 1}\0"

    def inspect(self, text: str, scope: Scope) -> None:
        """Look through a paragraph's own words, without code, slots or quoted figures."""
        if ":::" in text and (fence := _INDENTED_FENCE.search(text)):
            line = self.line + text.count("\n", 0, fence.end())
            self.complain(Mistake("this `:::` is read as text", "Put it at the start of its line."), line)
        is_finding = scope.block != PAGE and self.document.blocks[scope.block].kind in FINDINGS
        if is_finding and ("±" in text or "+" in text or "\\pm" in text):
            for match in _TYPED_FIGURE.finditer(text):
                line = self.line + text.count("\n", 0, match.start())
                self.document.typed_figures.append(TypedFigure(match[1], match[2], line, scope.block))

    def count(self, text: str, scope: Scope, spanned_llm_words: int = 0) -> None:
        holder = self.document if scope.block == PAGE else self.document.blocks[scope.block]
        words = len(text.split())
        self.document.words += words
        holder.llm_words += words * (scope.by == "llm") + spanned_llm_words
        if isinstance(holder, Block):
            holder.passages.append(text)

    def complain(self, cause: Mistake, line: int) -> None:
        message, hint = cause.args
        self.document.problems.append(error(message, hint, self.file, line))


def raw(token: Token, html: str) -> None:
    """Make a token stand for finished HTML."""
    token.type, token.content = "html_inline", html
