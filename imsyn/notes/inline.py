"""The syntax that notes add within a line: references, citations, live numbers and spans."""

import re

from markdown_it.rules_inline import StateInline

from imsyn.core.problems import Mistake
from imsyn.notes.attributes import read_attributes
from imsyn.notes.document import Citation, LiveNumber, Reference, Slot

_REFERENCE = re.compile(r"\\?@\{\s*(~?)([^{}|]{0,300})(?:\|([^{}]{0,1000}))?\}")
_CITATION = re.compile(
    r"\[(@[^\s,;\[\]{}]{1,200}(?:\s*[;,]\s*@[^\s,;\[\]{}]{1,200})*)(?:,\s*([^\[\]]{1,200}))?\](?![(\[])"
)
LIVE_NUMBER = re.compile(r"\{\{([^{}]*)\}\}")
_ATTRIBUTES = re.compile(r"\{(?=[^{}]*[#=]|\W{0,9}(?:by|llm)\b)([^{}]*)\}", re.IGNORECASE)
_SPACED_IMAGE = re.compile(r"!\[([^\[\]]{0,1000})\]\(([^<>\[\]\n]{1,300}?\.[A-Za-z]{3,4})\)")
_STRAY_PROVENANCE = re.compile(r"\{\s*by\s*[=:]", re.IGNORECASE)


def reference_rule(state: StateInline, silent: bool) -> bool:
    if not state.src.startswith(("@{", "\\@{"), state.pos):
        return False
    if match := _REFERENCE.match(state.src, state.pos, state.posMax):
        reference = Reference(match[2].strip(), " ".join((match[3] or "").split()), bool(match[1]))
        return _push(state, silent, match.end(), reference)
    hint = "Close it with `}`. In a table, write the `|` before its words as `\\|`."
    return _push(
        state, silent, state.src.index("{", state.pos) + 1, Mistake("this reference is never closed", hint)
    )


def citation_rule(state: StateInline, silent: bool) -> bool:
    if not (match := _CITATION.match(state.src, state.pos, state.posMax)):
        return False
    keys, before = re.findall(r"@([^\s,;]+)", match[1]), state.src[max(state.pos - 100, 0) : state.pos]
    return _push(state, silent, match.end(), Citation(keys, match[2] or "", " ".join(before.split())))


def braces_rule(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] != "{":
        return False
    if match := LIVE_NUMBER.match(state.src, state.pos, state.posMax):
        return _push(state, silent, match.end(), LiveNumber(" ".join(match[1].split())))
    if state.src.startswith("{{", state.pos):
        hint = "Close it with `}}`, or write `\\{{` for plain braces."
        return _push(state, silent, state.pos + 2, Mistake("this live number is never closed", hint))
    if _STRAY_PROVENANCE.match(state.src, state.pos):
        hint = "Write `[the words]{by=llm}` with no space between, or put `::: llm` around a passage."
        return _push(state, silent, state.pos + 1, Mistake("this `by` applies to nothing", hint))
    return False


def spaced_image_rule(state: StateInline, silent: bool) -> bool:
    """Markdown wants an address with spaces in angle brackets, and few people know it."""
    if not (match := _SPACED_IMAGE.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        image = state.push("image", "img", 0)
        image.attrs["src"], image.children = state.md.normalizeLink(match[2].strip()), []
        state.md.inline.parse(match[1], state.md, state.env, image.children)
    state.pos = match.end()
    return True


def span_rule(state: StateInline, silent: bool) -> bool:
    # Never when silent: markdown-it would take a span within a link's words for a nested link.
    if silent or state.src[state.pos] != "[":
        return False
    start, limit = state.pos, state.posMax
    end = state.md.helpers.parseLinkLabel(state, start, False)
    if end < 0 or not (braces := _ATTRIBUTES.match(state.src, end + 1, limit)):
        return False
    attributes, errors = read_attributes(braces[1], ("by", "source"))
    for cause in errors:
        _push(state, silent, end, cause)
    state.push("span_open", "span", 1).meta = attributes
    state.pos, state.posMax = start + 1, end
    state.md.inline.tokenize(state)
    state.posMax = limit
    state.push("span_close", "span", -1)
    if "source" in attributes:
        _push(state, silent, end, Citation([attributes["source"].lstrip("@")], of_figure=True))
    state.pos = braces.end()
    return True


def _push(state: StateInline, silent: bool, end: int, item: Slot | Mistake) -> bool:
    if not silent:
        token = state.push("slot", "", 0)
        token.content, token.meta = state.src[state.pos : end], {"item": item, "offset": state.pos}
    state.pos = end
    return True
