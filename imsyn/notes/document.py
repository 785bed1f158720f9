"""What a notes file is parsed into: a tree of blocks and HTML, with slots for what other files decide."""

import re
from datetime import date
from typing import Literal

from msgspec import Struct, field

from imsyn.core.problems import Problem

By = Literal["author", "llm"]
KINDS = ("intent", "background", "hypothesis", "result", "conclusion")
FINDINGS = ("result", "conclusion")
PAGE = -1  # in place of a block's index, for what stands outside every block

# Markdown turns NUL into U+FFFD, so no text that a user writes can pass for a slot.
SLOT = re.compile("\0([0-9]+)\0")


class _Slot(Struct, tag=True, kw_only=True):
    line: int = 0
    block: int = PAGE
    in_link: bool = False


class Reference(_Slot):
    target: str
    words: str = ""
    mention: bool = False  # a backlink, but no dependence


class Citation(_Slot):
    keys: list[str]
    locator: str = ""
    words_before: str = ""
    of_figure: bool = False  # a mark beside a quoted figure, and not part of the sentence


class LiveNumber(_Slot):
    expression: str


class Condition(Struct):
    expression: str
    line: int


class Expectation(_Slot):
    conditions: list[Condition]


class Link(_Slot):
    """The address of a link or image that is relative to the notes file."""

    address: str


Slot = Reference | Citation | LiveNumber | Expectation | Link


class TypedFigure(Struct):
    """A `mean ±sd` written out by hand."""

    mean: str
    sd: str
    line: int
    block: int


class Prose(Struct, tag=True):
    html: str
    by: By


class Nested(Struct, tag=True):
    block: int


class Block(Struct):
    kind: str
    line: int
    by: By
    parent: int
    anchor: str | None = None
    id: str = ""  # the anchor, or else made up for this page
    retracted: bool = False
    stamp: str | None = None  # the digest that a review was of
    title: str = ""  # HTML
    body: list[Prose | Nested] = []
    passages: list[str] = []  # its own text as it was written, without that of nested blocks
    llm_words: int = 0

    @property
    def words(self) -> list[str]:
        return " ".join(self.passages).split()


class Heading(Struct):
    id: str
    html: str
    by: By
    line: int


class FrontMatter(Struct):
    title: str = ""
    published: date | None = None
    draft: bool = False
    investigation: str = ""
    investigation_line: int = 1
    by: By = "author"


class Document(Struct):
    front: FrontMatter = field(default_factory=FrontMatter)
    title: str = ""  # HTML
    body: list[Prose | Nested] = []
    blocks: list[Block] = []
    slots: list[Slot] = []
    footnotes: list[Prose] = []
    headings: list[Heading] = []  # those outside blocks
    typed_figures: list[TypedFigure] = []
    words: int = 0  # on the whole page
    llm_words: int = 0  # outside blocks
    problems: list[Problem] = []
