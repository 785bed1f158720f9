"""Pairs HTML's tags among Markdown's tokens, so that the two nest. One that doesn't fit becomes text."""

from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from imsyn.core.problems import Mistake
from imsyn.notes.tree import KINDS

_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_PARENTS = {
    "li": {"ul", "ol"},
    **{name: {"dl"} for name in ("dt", "dd")},
    **{name: {"table"} for name in ("caption", "thead", "tbody", "tfoot")},
    "tr": {"table", "thead", "tbody", "tfoot"},
    **{name: {"tr"} for name in ("td", "th")},
    "summary": {"details"},
    "figcaption": {"figure"},
}
BLOCKS = {"blockquote", "center", "details", "div", "dl", "figure", "hr", "ol", "p", "table", "ul"}
BLOCKS |= _HEADINGS | _PARENTS.keys()
EMPTY = {"br", "hr", "img", "source", "wbr"}
# Not `s`, which to these users begins a sequence.
ALLOWED = {"a", "abbr", "audio", "b", "cite", "code", "del", "em", "font", "i", "ins", "kbd", "mark"}
ALLOWED |= {
    "picture",
    "q",
    "samp",
    "small",
    "span",
    "strike",
    "strong",
    "sub",
    "sup",
    "tt",
    "u",
    "var",
    "video",
}
ALLOWED |= BLOCKS | EMPTY

_HOLDS_BLOCKS = BLOCKS - _HEADINGS - {"p", "table", "thead", "tbody", "tfoot", "tr"}
_MAX_OPEN = 30


def nest_tags(state: StateCore) -> None:
    if "<" not in state.src:
        return
    tokens: list[Token] = []
    stream = iter(state.tokens)
    for token in stream:
        if not token.children:
            tokens.append(token)
        elif tokens[-1].type == "paragraph_open" and _is_made_of_blocks(token.children):
            # Its tags may pair with those of other paragraphs, so its tokens join theirs.
            next(stream)
            tokens[-1:] = [token, *token.children, Token("text", "", 0, content="\n")]
            token.children = []
        else:
            token.children = _Nester(holds_blocks=tokens[-1].tag in ("td", "th")).nested(token.children)
            tokens.append(token)
    state.tokens = _Nester(holds_blocks=True).nested(tokens)


def _is_made_of_blocks(tokens: list[Token]) -> bool:
    return any(
        token.type == "tag"
        and token.meta["name"] in BLOCKS
        and (not index or token.meta["shape"] == "closing")
        for index, token in enumerate(tokens)
    )


class _Nester:
    def __init__(self, holds_blocks: bool) -> None:
        self.holds_blocks = holds_blocks
        self.tokens: list[Token] = []
        self.markdown: list[Token] = []  # what is open of Markdown's
        self.tags: list[list[Token]] = [[]]  # the tags that are open outside all those, and within each

    def nested(self, tokens: list[Token]) -> list[Token]:
        for token in tokens:
            if token.type == "tag":
                self._place(token)
                continue
            if token.type == "image":
                token.children = _Nester(holds_blocks=False).nested(token.children or [])
            elif token.nesting < 0 or (token.type == "block_open" and token.meta["opening"].kind in KINDS):
                self._end_tags_from(0)
            elif token.block and token.type != "inline" and self.tags[-1]:
                self._make_room_for("div")
            if token.nesting < 0:
                del self.markdown[-1], self.tags[-1]
            elif token.nesting > 0:
                self.markdown.append(token)
                self.tags.append([])
            self.tokens.append(token)
        self._end_tags_from(0)
        return self.tokens

    def _place(self, tag: Token) -> None:
        name, shape, tags = tag.meta["name"], tag.meta["shape"], self.tags[-1]
        if shape == "closing":
            if (index := self._innermost({name})) is not None:
                self._end_tags_from(index + 1)
                tags.pop().nesting = 1
                tag.nesting = -1
            elif name in EMPTY or (name == "p" and not tag.meta["offset"]):
                return
            else:
                _leave_as_text(tag, "closes nothing")
        elif len(tags) >= _MAX_OPEN or not self._fits(tag):
            _leave_as_text(tag, "can't stand here")
        elif shape == "opening":
            tags.append(tag)
        self.tokens.append(tag)

    def _fits(self, tag: Token) -> bool:
        if tag.meta["name"] in ("p", "div") and self._innermost(_HEADINGS) is not None:
            tag.meta["shown_as"] = "span"  # many READMEs open so
            return True
        return tag.meta["name"] not in BLOCKS or self._make_room_for(tag.meta["name"])

    def _make_room_for(self, name: str) -> bool:
        if not self.holds_blocks or (
            self.markdown and not self.markdown[-1].block and not self.markdown[-1].map
        ):
            return False
        if (heading := self._innermost(_HEADINGS)) is not None:
            self._end_tags_from(heading)
        index = self._innermost(_PARENTS.get(name, _HOLDS_BLOCKS))
        if name in _PARENTS:
            if index is None:
                return False
            self.tags[-1][index].meta["has_parts"] = True
        self._end_tags_from(0 if index is None else index + 1)
        return True

    def _innermost(self, names: set[str]) -> int | None:
        tags = self.tags[-1]
        return next(
            (index for index in reversed(range(len(tags))) if tags[index].meta["name"] in names), None
        )

    def _end_tags_from(self, index: int) -> None:
        """Those that were never closed."""
        tags = self.tags[-1]
        while len(tags) > index:
            tag = tags.pop()
            name = tag.meta["name"]
            if name in _PARENTS or "has_parts" in tag.meta or (name == "p" and not tag.meta["offset"]):
                tag.nesting = 1  # HTML lets their ends be left out
                self.tokens.append(Token("tag", "", -1))
            else:
                _leave_as_text(tag, "is never closed")


def _leave_as_text(tag: Token, reason: str) -> None:
    """A `<b>` within a sentence may well be a model's token, and draws no warning."""
    name = tag.meta["name"]
    if tag.meta["given"] or (name in BLOCKS and not tag.meta["offset"]):
        hint = "Tags pair within one paragraph, list item or passage, and not around a block."
        shown = f"<{'/' * (tag.meta['shape'] == 'closing')}{name}>"
        tag.type, tag.meta["mistake"] = "warning", Mistake(f"this `{shown}` {reason}, so it is text", hint)
    else:
        tag.type = "text"
