"""The `:::` lines that open and close blocks. Each is a token of its own, paired up later."""

import re
from dataclasses import dataclass, field

from markdown_it.rules_block import StateBlock

from imsyn.core.problems import Mistake, suggest
from imsyn.notes.attributes import read_attributes
from imsyn.notes.document import KINDS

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


def fence_rule(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    start = state.bMarks[line] + state.tShift[line]
    if not state.src.startswith(":::", start) or state.is_code_block(line):
        return False
    if not silent:
        text = state.src[start : state.eMarks[line]].strip(": \t")
        opening = _read_opening(text) if text else None
        token = state.push("block_open" if opening else "block_close", "", 0)
        token.map, token.meta = [line, line + 1], {"opening": opening}
        if opening:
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
