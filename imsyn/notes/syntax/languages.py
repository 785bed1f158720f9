"""What Markdown gets wrong in languages without spaces, and in those written from right to left."""

import re

from markdown_it.rules_inline import StateInline, emphasis

from imsyn.notes.builder import Builder, Syntax
from imsyn.notes.text import UNSPACED, plain_text
from imsyn.notes.tree import BLOCK_TAGS, Element, Text

# These are slow to compile, so that waits until a page needs them.
_CJK = rf"[{UNSPACED}\u3001-\u303f\uff00-\uffef]"
_CJK_OR_KOREAN = rf"{_CJK}|[\uac00-\ud7af]"
_WRAPPED_LINE = rf"(?<={_CJK})\n(?={_CJK})"
_RIGHT_TO_LEFT = r"[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
_DIRECTED = BLOCK_TAGS - {"br", "hr", "pre", "thead", "tbody", "tr", "td", "th"}


def _emphasis_rule(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space after `**a sentence.**`, where these languages have none."""
    start, before = state.pos, len(state.delimiters)
    if state.src.isascii() or not emphasis.tokenize(state, silent):
        return False
    last, following = state.src[start - 1 : start], state.src[state.pos : state.pos + 1]
    if re.search(_CJK_OR_KOREAN, last + following):
        for delimiter in state.delimiters[before:]:
            delimiter.open, delimiter.close = bool(following.strip()), bool(last.strip())
    return True


def _finish(builder: Builder) -> None:
    text = builder.env["text"]
    if text.isascii() or not (re.search(_WRAPPED_LINE, text) or re.search(_RIGHT_TO_LEFT, text)):
        return
    has_right_to_left = re.search(_RIGHT_TO_LEFT, text)
    code: set[int] = set()
    for node in builder.document.nodes():
        if type(node) is Text and id(node) not in code:
            node.text = re.sub(_WRAPPED_LINE, "", node.text)  # a browser would show a space
        elif type(node) is Element and node.tag == "code":
            code.update(map(id, node.children))
        elif type(node) is Element and has_right_to_left and node.tag in _DIRECTED:
            node.attributes = {"dir": _direction(plain_text(node.children).text)} | node.attributes


def _direction(text: str) -> str:
    """Not by its first letter, since an Arabic sentence may well begin with "GPT"."""
    return "rtl" if 3 * len(re.findall(_RIGHT_TO_LEFT, text)) > sum(map(str.isalpha, text)) else "ltr"


SYNTAX = Syntax(inline_rules={"*": _emphasis_rule}, finish=_finish)
