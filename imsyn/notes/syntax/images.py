"""`![description](address)`. An image that stands alone is a figure, with its description for a caption."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from imsyn.core.problems import warning
from imsyn.notes.builder import Builder, Syntax
from imsyn.notes.tree import Element, Image, Link, Node, Text, is_local

_WITH_SPACES = re.compile(r"!\[([^\[\]]{0,1000})\]\(([^<>\[\]\n]{1,300}?\.[A-Za-z]{3,4})\)")


def _plugin(md: MarkdownIt) -> None:
    md.inline.ruler.after("image", "spaced_image", _spaced_image)


def _spaced_image(state: StateInline, silent: bool) -> bool:
    """Markdown wants an address with spaces in angle brackets, and few people know it."""
    if not (match := _WITH_SPACES.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        image = state.push("image", "img", 0)
        image.attrs["src"], image.children = state.md.normalizeLink(match[2].strip()), []
        state.md.inline.parse(match[1], state.md, state.env, image.children)
    state.pos = match.end()
    return True


def _convert(builder: Builder, token: Token) -> list[Node]:
    by, line, address = builder.by, builder.line, str(token.attrs["src"])
    description = "".join(child.content or " " * (not child.nesting) for child in token.children or [])
    if address and not is_local(address) and not address.startswith("data:"):
        hint = "Save it beside the notes: pages ask other hosts for nothing."
        problem = warning("an image on another site is shown as a link", hint, builder.file, line)
        builder.document.problems.append(problem)
        return [Link(by, line, [Text(by, line, description or address)], address)]
    image = Image(by, line, address, description)
    if not builder.stands_alone():
        return [image]
    link = Link(by, line, [image], address, {"class": "enlarge", "aria-label": f"Enlarge: {description}"})
    caption = Element(by, line, builder.convert(token.children or []), "span", {"class": "caption"})
    return [Element(by, line, [link, caption], "span", {"class": "figure"})]


SYNTAX = Syntax(_plugin, {"image": _convert})
