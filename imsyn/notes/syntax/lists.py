"""Task lists, `- [x] done`, and Pandoc's definition lists."""

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.deflist import deflist_plugin

from imsyn.notes.builder import Builder, Syntax
from imsyn.notes.tree import Element, Node


def _plugin(md: MarkdownIt) -> None:
    md.options["tasklists"] = True
    md.use(deflist_plugin)


def _convert_item(builder: Builder, token: Token) -> list[Node]:
    by, line = builder.by, builder.line
    if "checked" not in token.meta:
        return [Element(by, line, builder.children(), "li")]
    builder.keep_source("[x]" if token.meta["checked"] else "[ ]")
    state = {"checked": "", "aria-label": "Done"} if token.meta["checked"] else {"aria-label": "To do"}
    box = Element(by, line, [], "input", {"type": "checkbox", "disabled": ""} | state)
    return [Element(by, line, [box, *builder.children()], "li", {"class": "task"})]


SYNTAX = Syntax(_plugin, {"list_item_open": _convert_item})
