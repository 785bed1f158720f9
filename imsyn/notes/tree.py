"""What notes are parsed into. Every node carries its writer, so no later phase need look at markup."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, TypeGuard

from msgspec import Struct

By = Literal["author", "llm"]
KINDS = ("intent", "background", "hypothesis", "result", "conclusion")
FINDINGS = ("result", "conclusion")
# Elements that part the words before them from those after.
BLOCK_TAGS = {
    *("blockquote", "br", "details", "div", "figcaption", "figure", "hr", "p", "pre", "summary"),
    *("h1", "h2", "h3", "h4", "h5", "h6"),
    *("dd", "dl", "dt", "li", "ol", "ul"),
    *("caption", "table", "tbody", "td", "tfoot", "th", "thead", "tr"),
}

_ELSEWHERE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//|#")


class _Node(Struct, tag=True, array_like=True, gc=False):
    by: By
    line: int


class Text(_Node):
    text: str


class Typeset(_Node):
    """HTML that a library made, as for math, with the words that it reads as."""

    html: str
    text: str


class _Parent(_Node):
    children: list["Node"]


class Element(_Parent):
    """Ordinary structure, under HTML's names for it."""

    tag: str
    attributes: dict[str, str] = {}


class Wrapped(_Parent):
    """Between the tags that a markdown-it plugin's own render rules gave."""

    opening: str
    closing: str


class Link(_Parent):
    address: str
    attributes: dict[str, str] = {}


class Image(_Node):
    """A file that is shown in place: a picture, or any other medium."""

    address: str
    description: str
    attributes: dict[str, str] = {}


class FootnoteMark(_Node):
    number: int
    is_first: bool


class Reference(_Node):
    target: str
    words: str = ""
    mention: bool = False  # a backlink, but no dependence


class Cited(Struct, array_like=True, gc=False):
    key: str
    before: str = ""  # as "see"
    after: str = ""  # as "p. 3"
    year_only: bool = False


class Citation(_Node):
    works: list[Cited]
    words_before: str = ""
    in_sentence: bool = False  # whether the authors' names are part of it


class Borrowed(_Parent):
    """A figure that is quoted from another work."""

    key: str


class LiveNumber(_Node):
    expression: str


class Condition(Struct, array_like=True, gc=False):
    expression: str
    line: int


class Expectation(_Node):
    conditions: list[Condition]


class Block(_Parent):
    kind: str
    id: str  # its anchor, or else made up for this page
    anchored: bool
    retracted: bool
    stamp: str | None  # the digest that a review was of
    title: list["Node"] = []
    source: list[str] = []  # its own passages as they were written, without those of nested blocks
    writer: str = ""  # these are names, where site.yaml gives them
    reviewer: str = ""
    released_words: list[str] = []  # as the first release read them, where that differs and it has a stamp

    @property
    def words(self) -> list[str]:
        return " ".join(self.source).split()


# What these show is decided by other files.
Slot = Reference | Citation | LiveNumber | Expectation
Parent = Element | Wrapped | Link | Borrowed
Node = Text | Typeset | Image | FootnoteMark | Block | Parent | Slot


def walk(nodes: Iterable[Node]) -> Iterator[Node]:
    """Every node in reading order. Blocks are passed over, since each answers for its own."""
    waiting = list(nodes)[::-1]
    while waiting:
        node = waiting.pop()
        if type(node) is not Block:
            yield node
            if isinstance(node, _Parent):
                waiting += node.children[::-1]


def is_section_heading(node: Node) -> TypeGuard[Element]:
    return isinstance(node, Element) and node.tag == "h2" and "id" in node.attributes


def is_local(address: str) -> bool:
    """Whether an address names a file by its path from the notes."""
    return bool(address) and not _ELSEWHERE.match(address)
