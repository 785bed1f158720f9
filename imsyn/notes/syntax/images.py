"""`![description](address){width=50%}`: a picture, a video, a sound or a table.

One that stands alone is a figure, with its description for a caption.
"""

import re
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from imsyn.core.problems import Mistake
from imsyn.notes.attributes import read_attributes
from imsyn.notes.builder import Builder, Syntax
from imsyn.notes.media import medium_of
from imsyn.notes.tree import By, Element, Image, Link, Node, Text, is_local, walk

_WITH_SPACES = re.compile(
    r"!\[(?P<words>[^\[\]]{0,1000})\]"
    r"\((?=[^)\n]{0,300} )(?P<address>[^<>\[\]\n]{1,300}?\.[A-Za-z][A-Za-z0-9]{2,3})\)"
)
_EMBEDDED = re.compile(r"!\[\[(?P<address>[^\[\]|\n]{1,300}\.\w{3,4})(?P<words>(?:\|[^\[\]\n]{0,1000})?)\]\]")
_SIZE_IN_WORDS = re.compile(r"\|\s*(\d{1,4})(?:x\d+)?\s*\Z")  # as Obsidian has it
_BRACES = re.compile(r"\{:?(?=[^{}]*[#=]|\s*\.)([^{}]*)\}")
_CLASS = re.compile(r"(?<!\S)\.(?!llm\b)[\w-]+")
_KEYS = ("id", "by", "width", "height", "alt", "fig-alt", "title", "align", "fig-align", "style", "loading")
_LENGTH = re.compile(r"\d{1,5}(?:\.\d+)?(%|px|r?em|in|cm|mm|pt)?")


def _plugin(md: MarkdownIt) -> None:
    md.core.ruler.after("inline", "tables_from_files", _free_tables)


def _loose_image(state: StateInline, silent: bool) -> bool:
    """Markdown wants an address with spaces in angle brackets, and few people know it."""
    place = state.src, state.pos, state.posMax
    if not (match := _WITH_SPACES.match(*place) or _EMBEDDED.match(*place)):
        return False
    if match["address"].count(")") > match["address"].count("("):  # an ordinary image ends sooner
        return False
    if not silent:
        image = state.push("image", "img", 0)
        image.attrs["src"], image.children = state.md.normalizeLink(match["address"].strip()), []
        image.meta["offset"] = state.pos
        words = match["words"] if _SIZE_IN_WORDS.match(match["words"]) else match["words"].removeprefix("|")
        state.md.inline.parse(words, state.md, state.env, image.children)
    state.pos = match.end()
    return True


def _attributes_rule(state: StateInline, silent: bool) -> bool:
    if silent or not state.tokens or state.tokens[-1].type != "image" or state.pending not in ("", " "):
        return False
    if not (braces := _BRACES.match(state.src, state.pos, state.posMax)):
        return False
    # Classes belong to another site's styles.
    found = read_attributes(_CLASS.sub("", braces[1]), _KEYS, state.env["settings"])
    state.tokens[-1].meta["attributes"], state.tokens[-1].meta["mistakes"] = found
    state.pending, state.pos = "", braces.end()
    return True


def _free_tables(state: StateCore) -> None:
    """HTML allows no table within a paragraph."""
    for index, token in enumerate(state.tokens if "![" in state.src else []):
        match token.children:
            case [Token(type="image") as image] if state.tokens[index - 1].type == "paragraph_open":
                if medium_of(str(image.attrs["src"])) == "table":
                    state.tokens[index - 1].hidden = image.meta["may_be_table"] = True


def embedded(builder: Builder, by: By, address: str, given: dict[str, str], as_table: bool = False) -> Node:
    """An `Image`, or else a link to what can't be shown. `given` is HTML's attributes for it."""
    line, description, medium = builder.line, given.get("alt", ""), medium_of(address)
    is_remote = bool(address) and not is_local(address) and not address.startswith("data:")
    if is_remote:
        hint = "Save it beside the notes: pages ask other hosts for nothing."
        builder.warn(Mistake("an image on another site is shown as a link", hint))
    if is_remote or medium is None or (medium == "table" and not as_table):
        name = address if is_remote else unquote(address).rpartition("/")[2]
        return Link(by, line, [Text(by, line, description or name)], address)
    attributes: dict[str, str] = {name: given[name] for name in ("title", "loop", "muted") if name in given}
    if style := _size(builder, given):
        attributes["style"] = style
    return Image(by, line, address, description, attributes)


def _size(builder: Builder, given: dict[str, str]) -> str:
    """A width alone, or else a height, so that the picture keeps its shape on a narrow screen."""
    sizes = dict(re.findall(r"(?<![\w-])(width|height)\s*:\s*([^;\s]+)", given.get("style", ""))) | given
    for side in ("width", "height"):
        if (size := sizes.get(side, "auto").strip()) in ("auto", ""):
            continue
        if length := _LENGTH.fullmatch(size):
            return f"{'max-' * (side == 'height')}{side}:{size}{'' if length[1] else 'px'}"
        builder.warn(Mistake(f"`{size}` is not a {side}", "Write it like `50%` or `300px`."))
    return ""


def _convert(builder: Builder, token: Token) -> list[Node]:
    line, address, words = builder.line, str(token.attrs["src"]), token.children or []
    given = {name: str(value) for name, value in token.attrs.items()} | token.meta.get("attributes", {})
    for mistake in token.meta.get("mistakes", []):
        builder.complain(mistake)
    if words and words[-1].type == "text" and (size := _SIZE_IN_WORDS.search(words[-1].content)):
        given["width"], words[-1].content = size[1], words[-1].content[: size.start()]
    is_figure, writer = builder.stands_alone(), builder.writer_called(given.get("by"))
    caption = builder.convert(words, writer)
    description = "".join(child.content or " " * (not child.nesting) for child in words)
    given["alt"] = given.get("fig-alt") or given.get("alt") or description
    # An attribute can't mark its spans.
    by: By = "llm" if any(node.by == "llm" for node in walk(caption)) else writer.by
    as_table = "may_be_table" in token.meta
    shown, anchor = embedded(builder, by, address, given, as_table), builder.anchor(given.get("id"))
    if not (is_figure and isinstance(shown, Image)):
        return [*anchor, shown]
    if medium_of(address) == "image":
        label = f"Enlarge: {shown.description}"
        shown = Link(by, line, [shown], address, {"class": "enlarge", "aria-label": label})
    parts = [*anchor, shown, Element(writer.by, line, caption, "span", {"class": "caption"})]
    return [Element(builder.by, line, parts, "div" if as_table else "span", {"class": "figure"})]


SYNTAX = Syntax(_plugin, {"image": _convert}, inline_rules={"!": _loose_image, "{": _attributes_rule})
