"""`::: result Title {#anchor}` to `:::`, passages between `::: llm` and `:::`, and fenced callouts."""

import itertools
import re
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from imsyn.core.problems import Mistake, suggest
from imsyn.notes.attributes import read_attributes
from imsyn.notes.builder import Builder, Syntax
from imsyn.notes.settings import Settings, Writer
from imsyn.notes.signatures import signature
from imsyn.notes.syntax.callouts import TONES, callout
from imsyn.notes.tree import KINDS, Block, Element, Node, is_section_heading

MAX_NESTING = 20
_CODE = re.compile(r"`[^`]*`")
_FENCE_IN_TEXT = re.compile(r"^\s*:::", re.MULTILINE)
# Braces that end the line, unless they belong to a reference, to math or to a span.
TRAILING_ATTRIBUTES = re.compile(
    r"(?<![@{^_])(?!(?<=\])\{[^{}#]*\})\{(?=[^{}]*[#=]|\W{0,9}(?:by|llm)\b|\.[a-z])([^{}]*)\}"
    r"(?=[\s:]*(?:$|<!--|%%))"
)
_KIND = re.compile(r"([^\s{:]*):?\s*(.*)", re.DOTALL)
_CLASS = re.compile(r"(?<!\S)\.([\w-]+)")
_CALLOUT_KEYS = ("id", "by", "title", "collapse", "appearance", "icon")  # Quarto's


@dataclass
class Opening:
    kind: str  # a block's, or else "passage" or "callout"
    word: str  # as it was written
    title: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    errors: list[Mistake] = field(default_factory=list)


def _plugin(md: MarkdownIt) -> None:
    md.core.ruler.after("block", "pair_fences", _pair_fences)


def _fence(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    """Each fence is a token of its own. They are paired once all are known, so any bare one closes."""
    start = state.bMarks[line] + state.tShift[line]
    if not state.src.startswith(":::", start):
        return False
    if not silent:
        text = state.src[start : state.eMarks[line]].strip(": \t")
        opening = _read_opening(text, state.env["settings"]) if text else None
        token = state.push("block_open" if opening else "block_close", "", 0)
        token.map, token.meta = [line, line + 1], {"opening": opening}
        if opening and opening.kind != "passage":
            title = state.push("inline", "", 0)
            title.content, title.map, title.children = opening.title, token.map, []
        state.line = line + 1
    return True


def _read_opening(text: str, settings: Settings) -> Opening:
    braces = TRAILING_ATTRIBUTES.search(text)
    words = _KIND.fullmatch(text[: braces.start() if braces else None].strip())
    assert words
    word, title, attributes = words[1], words[2], braces[1] if braces else ""
    if not word and (pandoc_class := _CLASS.search(attributes)):
        word, attributes = pandoc_class[1], _CLASS.sub("", attributes, count=1)
    name, writers = word.lower(), settings.all_writers

    if name in writers or (not word and re.fullmatch(r"\s*by\s*=\s*\S+\s*", attributes)):
        opening = Opening("passage", name, "", *read_attributes(attributes, ["by"] * (not word), settings))
        opening.attributes.setdefault("by", name)
        if title:
            opening.errors.append(Mistake(f"`::: {name}` takes no title", "Begin the text on the next line."))
    elif name.removeprefix("callout-") in (*TONES, "callout"):
        opening = Opening("callout", name, title, *read_attributes(attributes, _CALLOUT_KEYS, settings))
        opening.title = title or opening.attributes.get("title", "")
    else:
        allowed = ("id", "by", "status", "reviewed", "reviewer")
        opening = Opening(name, name, title, *read_attributes(attributes, allowed, settings))
        if name not in KINDS:
            message = f"`{word}` is not a kind of block" if word else "the block has no kind"
            opening.errors.append(Mistake(message, suggest(name, [*KINDS, *writers, "note", "warning"])))
            opening.kind = "background" if title or attributes else "passage"  # or a misspelt writer
    if _has_loose_attribute(opening.title, writers):
        opening.errors.append(Mistake("attributes stand in one pair of braces that ends the line", ""))
    if opening.errors:
        opening.attributes["by"] = "llm"
    return opening


def _has_loose_attribute(title: str, writers: dict[str, Writer]) -> bool:
    if "=" not in title and "{" not in title:
        return False
    loose = rf"\b(by\s*=\s*\W?({'|'.join(map(re.escape, writers))})|status\s*=\s*\W?retracted)|(?<!\\)\{{#"
    return bool(re.search(loose, re.sub(r"`[^`]*`|\]\{[^{}]*\}", "", title), re.IGNORECASE))


def _pair_fences(state: StateCore) -> None:
    """Leaves the tokens well nested, whatever is wrong with the fences."""
    tokens: list[Token] = []
    unclosed: list[Token] = []
    ids = state.env["ids"]  # so that none is made up twice

    def close_those_deeper_than(level: int) -> None:
        while unclosed and unclosed[-1].level > level:
            token = unclosed.pop()
            if "misplaced_close" not in token.meta:
                message = f"this `{token.meta['opening'].word}` is never closed"
                tokens.append(_mistake(token, message, "End it with a line of `:::`."))
            tokens.append(Token("block_close", "", -1, level=token.level, block=True))

    for token in state.tokens:
        if token.nesting < 0:  # a list item or a quote ends
            close_those_deeper_than(token.level)
        elif token.type == "block_open":
            if len(unclosed) == MAX_NESTING:
                message = f"blocks are nested more than {MAX_NESTING} deep"
                state.tokens = [_mistake(token, message, "Close some with `:::`.")]
                return
            token.nesting = 1
            unclosed.append(token)
            ids.add(token.meta["opening"].attributes.get("id", ""))
        elif token.type == "block_close":
            if not unclosed:
                token = _mistake(token, "this `:::` closes nothing", "Remove it, or open a block above.")
            elif unclosed[-1].level != token.level:
                unclosed[-1].meta["misplaced_close"] = True
                message = "this `:::` is indented differently from the one that it closes"
                token = _mistake(token, message, "Line them up.")
            else:
                token.nesting = -1
                unclosed.pop()
        elif token.type == "inline" and ":::" in token.content:
            _refuse_fence_in_text(token, tokens)
        tokens.append(token)
    close_those_deeper_than(-1)
    state.tokens = tokens


def _refuse_fence_in_text(inline: Token, tokens: list[Token]) -> None:
    text = _CODE.sub(lambda code: "`" + "\n`" * code[0].count("\n"), inline.content)
    if inline.map and (fence := _FENCE_IN_TEXT.search(text)):
        mistake = _mistake(inline, "this `:::` is read as text", "Put it at the start of its line.")
        mistake.map = [inline.map[0] + text.count("\n", 0, fence.end()), inline.map[1]]
        tokens.insert(-1, mistake)  # before the token that the text belongs to


def _mistake(at: Token, message: str, hint: str) -> Token:
    return Token("mistake", "", 0, map=at.map, level=at.level, meta={"mistake": Mistake(message, hint)})


def _convert(builder: Builder, token: Token) -> list[Node]:
    opening: Opening = token.meta["opening"]
    for mistake in opening.errors:
        builder.complain(mistake)
    writer, line = builder.writer_called(opening.attributes.get("by")), builder.line
    if opening.kind == "callout":
        return _callout(builder, opening, writer)
    if builder.depth > builder.outermost_depth:
        if opening.kind != "passage":
            message = "a block can't stand in a list, a quote, a callout or HTML"
            builder.complain(Mistake(message, "Move it out, or remove the indent or the `>`."))
        words = signature(writer, builder.writer, line) + builder.children(writer)
        return [Element(writer.by, line, words, "div", {"class": "prose"})]

    builder.outermost_depth += 1
    nodes: list[Node] = (
        _passage(builder, writer) if opening.kind == "passage" else [_block(builder, opening, writer)]
    )
    builder.outermost_depth -= 1
    return nodes


def _callout(builder: Builder, opening: Opening, writer: Writer) -> list[Node]:
    line, kind = builder.line, opening.word.removeprefix("callout-").replace("callout", "note")
    builder.keep_source(opening.word)
    title, body = builder.take_inline(writer), builder.children(writer)
    if not title and body and isinstance(first := body[0], Element) and re.fullmatch(r"h\d", first.tag):
        title, body = [Element(first.by, line, first.children, "span", first.attributes)], body[1:]
    fold = {"true": "-", "false": "+"}.get(opening.attributes.get("collapse", ""), "")
    body += signature(writer, builder.writer, line)
    return [*builder.anchor(opening.attributes.get("id")), callout(writer.by, line, kind, title, body, fold)]


def _passage(builder: Builder, writer: Writer) -> list[Node]:
    """Each stretch of it is signed. Its blocks and headings stay outside, for the table of contents."""
    signed, children = signature(writer, builder.writer, builder.line), builder.children(writer)
    if not signed:
        return children
    nodes: list[Node] = []
    for stands_apart, group in itertools.groupby(children, lambda node: _stands_apart(node, writer)):
        stretch = list(group)
        passage = Element(writer.by, stretch[0].line, signed + stretch, "div", {"class": "passage"})
        nodes += stretch if stands_apart else [passage]
    return nodes


def _stands_apart(node: Node, writer: Writer) -> bool:
    is_passage = isinstance(node, Element) and node.attributes.get("class") == "passage"
    return isinstance(node, Block) or node.by != writer.by or is_passage or is_section_heading(node)


def _block(builder: Builder, opening: Opening, writer: Writer) -> Block:
    attributes, line = opening.attributes, builder.line
    anchor, lines = attributes.get("id"), builder.env.setdefault("anchor_lines", {})
    if anchor and lines.setdefault(anchor, line) != line:
        hint = f"It is also on line {lines[anchor]}. Rename one."
        builder.complain(Mistake(f"the anchor `{anchor}` is used twice", hint))
        anchor = None
    block = Block(
        writer.by,
        line,
        [],
        opening.kind,
        id=anchor or builder.unused_id(opening.kind),
        anchored=bool(anchor),
        retracted="status" in attributes,
        stamp=attributes.get("reviewed"),
        writer=writer.name,
        reviewer=builder.settings.reviewer(attributes.get("reviewer", "author")).name,
    )
    outer, builder.block = builder.block, block
    block.title = builder.take_inline(writer)
    block.children = builder.children(writer)
    builder.block = outer
    return block


SYNTAX = Syntax(_plugin, {"block_open": _convert}, block_rules={":": _fence})
