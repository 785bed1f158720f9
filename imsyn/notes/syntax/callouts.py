"""`> [!NOTE]`, as on GitHub, with Obsidian's titles and folding. The fenced form is read with the blocks."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from imsyn.notes.builder import Builder, Syntax
from imsyn.notes.tree import By, Element, Node, Text

# The colour of each kind. Any other looks like a note.
TONES = {
    **dict.fromkeys(["note", "info"], "note"),
    **dict.fromkeys(["tip", "hint", "success"], "tip"),
    **dict.fromkeys(["important", "example"], "important"),
    **dict.fromkeys(["warning", "attention", "question", "todo"], "warning"),
    **dict.fromkeys(["caution", "danger", "error", "failure", "bug"], "caution"),
}
_MARK = re.compile(r"\[!(?P<kind>[A-Za-z][\w-]*)\](?P<fold>[-+]?)(?:[ \t]+(?P<title>.*))?(?:\n|\Z)")


def _plugin(md: MarkdownIt) -> None:
    md.core.ruler.before("inline", "callouts", _find_callouts)


def _find_callouts(state: StateCore) -> None:
    if "[!" not in state.src:
        return
    tokens: list[Token] = []
    for token in state.tokens:
        begins_quote = [each.type for each in tokens[-2:]] == ["blockquote_open", "paragraph_open"]
        if begins_quote and token.map and (mark := _MARK.match(token.content)):
            tokens[-2].type, tokens[-2].meta = "callout_open", mark.groupdict()
            title = Token("inline", "", 0, map=token.map, level=token.level, content=mark["title"] or "")
            tokens.insert(-1, title)
            token.content, token.map = token.content[mark.end() :], [token.map[0] + 1, token.map[1]]
            tokens[-1].hidden = not token.content
        tokens.append(token)
    state.tokens = tokens


def callout(by: By, line: int, kind: str, title: list[Node], body: list[Node], fold: str) -> Element:
    """`fold` is `-` for one that is closed at first, and `+` for one that is open."""
    attributes = {"class": f"callout {TONES.get(kind, 'note')}"}
    words = title or [Text(by, line, kind.capitalize())]
    heading = Element(by, line, words, "summary" if fold else "div", {"class": "callout-title"})
    attributes |= {"": {"role": "note"}, "+": {"open": ""}, "-": {}}[fold]
    return Element(by, line, [heading, *body], "details" if fold else "div", attributes)


def _convert(builder: Builder, token: Token) -> list[Node]:
    line, kind = builder.line, token.meta["kind"].lower()
    builder.keep_source(f"[!{token.meta['kind']}]")
    return [callout(builder.by, line, kind, builder.take_inline(), builder.children(), token.meta["fold"])]


SYNTAX = Syntax(_plugin, {"callout_open": _convert})
