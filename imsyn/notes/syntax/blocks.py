"""`::: result Title {#anchor}` to `:::`, and passages between `::: llm` and `:::`."""

import re
from dataclasses import dataclass, field
from typing import cast

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from imsyn.core.problems import Mistake, suggest
from imsyn.notes.attributes import read_attributes
from imsyn.notes.builder import Builder, Syntax
from imsyn.notes.tree import KINDS, Block, By, Element, Node

MAX_NESTING = 20
_CODE = re.compile(r"`[^`]*`")
_FENCE_IN_TEXT = re.compile(r"^\s*:::", re.MULTILINE)
PASSAGES = ("llm", "author")
# Braces that end the line, unless they belong to a reference or to math.
TRAILING_ATTRIBUTES = re.compile(r"(?<![@{^_])\{(?=[^{}]*[#=]|\W{0,9}(?:by|llm)\b)([^{}]*)\}(?=[\s:]*$)")
_KIND = re.compile(r"([^\s{:]*):?\s*(.*)", re.DOTALL)
_LOOSE_ATTRIBUTE = re.compile(
    r"\b(by\s*=\s*\W?(llm|author)|status\s*=\s*\W?retracted)|(?<!\\)\{#", re.IGNORECASE
)


@dataclass
class Opening:
    kind: str
    title: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    errors: list[Mistake] = field(default_factory=list)


def _plugin(md: MarkdownIt) -> None:
    md.block.ruler.before(
        "table", "block_fence", _fence, {"alt": ["paragraph", "reference", "blockquote", "list"]}
    )
    md.core.ruler.after("block", "pair_fences", _pair_fences)


def _fence(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    """Each fence is a token of its own. They are paired once all are known, so any bare one closes."""
    start = state.bMarks[line] + state.tShift[line]
    if not state.src.startswith(":::", start) or state.is_code_block(line):
        return False
    if not silent:
        text = state.src[start : state.eMarks[line]].strip(": \t")
        opening = _read_opening(text) if text else None
        token = state.push("block_open" if opening else "block_close", "", 0)
        token.map, token.meta = [line, line + 1], {"opening": opening}
        if opening and opening.kind not in PASSAGES:
            title = state.push("inline", "", 0)
            title.content, title.map, title.children = opening.title, token.map, []
        state.line = line + 1
    return True


def _read_opening(text: str) -> Opening:
    braces = TRAILING_ATTRIBUTES.search(text)
    words = _KIND.fullmatch(text[: braces.start() if braces else None].strip())
    assert words
    kind, title = words[1].lower(), words[2]
    allowed = ("id", "by", "status", "reviewed") if kind not in PASSAGES else ()
    opening = Opening(kind, title, *read_attributes(braces[1] if braces else "", allowed))
    if kind not in KINDS + PASSAGES:
        message = f"`{words[1]}` is not a kind of block" if kind else "the block has no kind"
        opening.errors.append(Mistake(message, suggest(kind, KINDS + PASSAGES)))
        opening.kind = "background"
    elif kind in PASSAGES and title:
        opening.errors.append(Mistake(f"`::: {kind}` takes no title", "Begin the text on the next line."))
    elif _LOOSE_ATTRIBUTE.search(re.sub(r"`[^`]*`|\]\{[^{}]*\}", "", title)):
        opening.errors.append(Mistake("attributes stand in one pair of braces that ends the line", ""))
    if opening.errors:
        opening.attributes["by"] = "llm"
    return opening


def _pair_fences(state: StateCore) -> None:
    """Leaves the tokens well nested, whatever is wrong with the fences."""
    tokens: list[Token] = []
    unclosed: list[Token] = []
    ids = state.env["ids"] = set()  # so that none is made up twice

    def close_those_deeper_than(level: int) -> None:
        while unclosed and unclosed[-1].level > level:
            token = unclosed.pop()
            if "misplaced_close" not in token.meta:
                message = f"this `{token.meta['opening'].kind}` is never closed"
                tokens.append(_mistake(token, message, "End it with a line of `:::`."))
            tokens.append(Token("block_close", "", -1, level=token.level))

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
    attributes, line = opening.attributes, builder.line
    for mistake in opening.errors:
        builder.complain(mistake)
    is_passage = opening.kind in PASSAGES
    by = cast(By, attributes.get("by", opening.kind if is_passage else builder.by))
    if token.level:
        if not is_passage:
            builder.complain(
                Mistake("a block can't stand in a list or a quote", "Remove the indent or the `>`.")
            )
        return [Element(by, line, builder.children(by), "div", {"class": "prose"})]
    if is_passage:
        return builder.children(by)

    anchor, lines = attributes.get("id"), builder.env.setdefault("anchor_lines", {})
    if anchor and lines.setdefault(anchor, line) != line:
        hint = f"It is also on line {lines[anchor]}. Rename one."
        builder.complain(Mistake(f"the anchor `{anchor}` is used twice", hint))
        anchor = None
    block = Block(
        by,
        line,
        [],
        opening.kind,
        id=anchor or builder.unused_id(opening.kind),
        anchored=bool(anchor),
        retracted="status" in attributes,
        stamp=attributes.get("reviewed"),
    )
    outer, builder.block = builder.block, block
    block.title = builder.take_inline(by)
    block.children = builder.children(by)
    builder.block = outer
    return [block]


SYNTAX = Syntax(_plugin, {"block_open": _convert})
