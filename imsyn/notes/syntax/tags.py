"""HTML from an allow-list. It becomes nodes like any others, and every other tag stays text.

A tag counts only where a browser would leave it, so none can close an element that names a writer.
"""

import html
import re

from markdown_it import MarkdownIt
from markdown_it.common.html_re import HTML_OPEN_CLOSE_TAG_STR
from markdown_it.rules_block import StateBlock, paragraph
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from imsyn.core.problems import Mistake
from imsyn.notes.builder import Builder, Syntax, push_inline, push_mistake, push_warning
from imsyn.notes.nesting import ALLOWED, BLOCKS, EMPTY, nest_tags
from imsyn.notes.syntax.headings import tag_for
from imsyn.notes.syntax.images import embedded
from imsyn.notes.syntax.links import link
from imsyn.notes.syntax.tables import scrolling
from imsyn.notes.tree import Element, Node

_TAG = re.compile(HTML_OPEN_CLOSE_TAG_STR.removeprefix("^"))
_NAME = re.compile(r"<(/?)([A-Za-z][\w-]*)(?=[\s/>])")
_ATTRIBUTE = re.compile(r"""\s([^\s=/>]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+?)(?=/?>|\s)))?""")
_PRE = re.compile(r"<pre\b[^<>]*>\s*?(?:<code\b[^<>]*>)?\n?(.*?)(?:</code>\s*)?</pre>\s*", re.DOTALL)
_COLUMN_WIDTHS = re.compile(r"<colgroup\b[^<>]*>(?:\s*<col\b[^<>]*>)*\s*</colgroup>")  # as Pandoc exports
_UNDISPLAYED = re.compile(r"display\s*:\s*none")
_KEPT = ("title", "lang", "dir", "colspan", "rowspan", "start", "open")
_NOT_SHOWN = {"iframe", "embed", "object", "style", "svg", "form", "pre"}  # and surely meant as HTML
_RENAMED = {"center": "div", "tt": "code", "strike": "del", "font": "span", "picture": "span", "a": "span"}
_MAX_PRE_LINES = 300


def _plugin(md: MarkdownIt) -> None:
    md.core.ruler.after("inline", "nest_tags", nest_tags)


def _block_rule(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """A line that begins with a tag such as `<details>` begins a paragraph, which `nest_tags` unwraps."""
    if not (name := _NAME.match(state.src, state.bMarks[line] + state.tShift[line])):
        return False
    if name[0] == "<pre":
        return _preformatted(state, line, end, silent)
    return name[2].lower() in BLOCKS and (silent or paragraph(state, line, end, silent))


def _preformatted(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    lines = range(first, min(end, first + _MAX_PRE_LINES))
    last = next((n for n in lines if "</pre>" in state.src[state.bMarks[n] : state.eMarks[n]]), None)
    text = "" if last is None else state.getLines(first, last + 1, state.blkIndent, False).strip()
    if last is None or "\n:::" in text or not (match := _PRE.fullmatch(text)):
        return False
    if not silent:
        token = state.push("fence", "code", 0)
        token.content, token.map, state.line = html.unescape(match[1]), [first, last + 1], last + 1
    return True


def _inline_rule(state: StateInline, silent: bool) -> bool:
    place = state.src, state.pos, state.posMax
    if not ((name := _NAME.match(*place)) and (tag := _TAG.match(*place))):
        return False
    if widths := _COLUMN_WIDTHS.match(*place):
        state.pos = widths.end()
        return True
    given = {key.lower(): html.unescape("".join(value)) for key, *value in _ATTRIBUTE.findall(tag[0])}
    kind, is_closing = name[2].lower(), bool(name[1])
    if given.keys() & {"by", "data-by"}:
        hint = "Write `[the words]{by=llm}`, or put `::: llm` around a passage."
        return push_mistake(state, silent, name.end(), "HTML can't say who wrote something", hint)
    if kind in ("div", "span", "p") and ("hidden" in given or _UNDISPLAYED.search(given.get("style", ""))):
        hint = "Put `<!--` and `-->` around what is private."
        return push_mistake(state, silent, name.end(), "HTML can't hide text", hint)
    if kind in _NOT_SHOWN and not is_closing:
        message, hint = f"`<{kind}>` is shown as text", "Link to a file, or put the tag in backticks."
        return push_warning(state, silent, name.end(), message, hint)
    # `a<b and c>d` is a tag to the letter.
    if kind not in ALLOWED or (given and "=" not in tag[0] and given.keys() - {"open", "controls"}):
        return False
    is_empty = kind in EMPTY or tag[0].endswith("/>")
    shape = (
        "empty" if is_empty and (not is_closing or kind == "br") else "closing" if is_closing else "opening"
    )
    return push_inline(state, silent, tag.end(), "tag", name=kind, given=given, shape=shape)


def _convert(builder: Builder, token: Token) -> list[Node]:
    by, line, name, given = builder.by, builder.line, token.meta["name"], token.meta["given"]
    anchor = builder.anchor(given.get("id") or given.get("name"))
    attributes = {key: given[key] for key in _KEPT if key in given}
    if name in ("img", "video", "audio", "source"):
        return anchor + _media(builder, token)
    if name == "a" and token.nesting and (address := _address(builder, given.get("href", ""))):
        return [*anchor, link(builder, address, attributes)]
    align = "center" if name == "center" else given.get("align", "").lower()
    if align in ("left", "center", "right"):
        attributes["style"] = f"text-align:{align}"
    children = builder.children() if token.nesting else []
    tag = tag_for(builder, name) if re.fullmatch(r"h\d", name) else _RENAMED.get(name, name)
    element = Element(by, line, children, token.meta.get("shown_as", tag), attributes)
    return [*anchor, scrolling(element) if tag == "table" else element]


def _media(builder: Builder, token: Token) -> list[Node]:
    """A video takes its own `src`, or its first `<source>`. The rest is for browsers that can't play it."""
    given = token.meta["given"]
    within = builder.set_aside() if token.nesting else []
    sources = [given, *(each.meta["given"] for each in within if each.meta.get("name") == "source")]
    address = _address(builder, next((each["src"] for each in sources if "src" in each), ""))
    if token.meta["name"] == "source":
        return []
    if not address:
        builder.warn(Mistake(f"this `<{token.meta['name']}>` has no `src` that can be shown"))
        return []
    return [embedded(builder, builder.by, address, given)]


def _address(builder: Builder, written: str) -> str:
    address = builder.md.normalizeLink(written.strip())
    return address if builder.md.validateLink(address) else ""


SYNTAX = Syntax(_plugin, {"tag": _convert}, inline_rules={"<": _inline_rule}, block_rules={"<": _block_rule})
