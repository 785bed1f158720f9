"""`## Heading`, with an id to link to, at a level under the page's title or its block's."""

import re
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from imsyn.core.problems import Mistake, suggest
from imsyn.notes.builder import Builder, Syntax
from imsyn.notes.text import plain_text
from imsyn.notes.tree import Element, Link, Node

_ATTRIBUTES = re.compile(r"(?<=\s)\{(?:#(?P<id>[^\W_][\w.:-]*)|\.[\w-]+|-)(?:\s+\.[\w-]+)*\s*\}\Z")
_HEADINGS = {"h2", "h3", "h4", "h5", "h6"}


def _plugin(md: MarkdownIt) -> None:
    md.core.ruler.before("inline", "heading_attributes", _take_attributes)


def _take_attributes(state: StateCore) -> None:
    for index, token in enumerate(state.tokens):
        if token.type == "heading_open":
            inline = state.tokens[index + 1]
            token.meta["written"] = inline.content
            if attributes := _ATTRIBUTES.search(inline.content):
                inline.content = inline.content[: attributes.start()].rstrip()
                token.meta["anchor"] = attributes["id"]


def tag_for(builder: Builder, written: str) -> str:
    return f"h{max(int(written[1]), 3 if builder.block else 2)}"


def _convert(builder: Builder, token: Token) -> list[Node]:
    line, words = builder.line, re.findall(r"[^\W_]+", token.meta["written"].lower())
    slug = builder.unused_id("-".join(words)[:80] or "section")
    children = builder.anchor(token.meta.get("anchor")) + builder.children()
    return [Element(builder.by, line, children, tag_for(builder, token.tag), {"id": slug})]


def _follow_fragments(builder: Builder) -> None:
    """A link within the page may name a heading as GitHub does, which spells ids a little differently."""
    if not builder.env.get("has_fragments"):
        return
    nodes, ids = list(builder.document.nodes()), builder.env["ids"] | builder.env["anchors"]
    aliases = {_loosely(plain_text(builder.document.title).text): "top", "top": "top", "": "top"}
    for node in reversed(nodes):
        if type(node) is Element and node.tag in _HEADINGS and "id" in node.attributes:
            aliases[_loosely(plain_text(node.children).text)] = node.attributes["id"]
    for node in nodes:
        if type(node) is Link and node.address.startswith("#"):
            name = unquote(node.address[1:])
            if name in ids or name.startswith("_"):  # those are the theme's
                continue
            if alias := aliases.get(_loosely(name)) or aliases.get(_loosely(re.sub(r"-\d+$", "", name))):
                node.address = f"#{quote(alias)}"
            else:
                hint = suggest(name, sorted(filter(None, ids))[:200])
                builder.warn(Mistake(f"nothing on this page has the id `{name}`", hint), node.line)


def _loosely(words: str) -> str:
    return re.sub(r"[\W_]", "", words.lower())


SYNTAX = Syntax(
    _plugin,
    {"heading_open": _convert},
    finish=_follow_fragments,
)
