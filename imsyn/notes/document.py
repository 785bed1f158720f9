"""A whole notes file: its front matter, its tree and its footnotes."""

from collections.abc import Iterator
from datetime import date
from functools import cached_property

from msgspec import Struct, field

from imsyn.core.problems import Problem
from imsyn.notes.settings import AUTHOR, Writer
from imsyn.notes.tree import Block, By, Element, Node, walk


class FrontMatter(Struct):
    title: str = ""
    published: date | None = None
    draft: bool = False
    investigation: str = ""
    investigation_line: int = 1
    writer: Writer = AUTHOR
    stamp: str | None = None  # the digest that a review of the prose outside its blocks was of
    reviewer: str = ""  # a name
    lang: str = ""

    @property
    def by(self) -> By:
        return self.writer.by


class Footnote(Struct):
    by: By
    block: str  # the id of the block that answers for it, if any
    children: list[Node]


class Section(Struct):
    """The page or one block, with the nodes that it answers for: its title, prose and footnotes."""

    block: Block | None
    nodes: list[Node]
    parent: "Section | None" = None

    @property
    def id(self) -> str:
        return self.block.id if self.block else ""

    def outward(self) -> Iterator["Section"]:
        """This block, then those around it."""
        section: Section | None = self
        while section and section.block:
            yield section
            section = section.parent


class Document(Struct, dict=True):
    front: FrontMatter = field(default_factory=FrontMatter)
    title: list[Node] = []
    body: list[Node] = []
    footnotes: list[Footnote] = []
    problems: list[Problem] = []
    writers: list[Writer] = []  # all who wrote any of it

    def credit(self, writer: Writer) -> None:
        if writer not in self.writers:
            self.writers.append(writer)

    def nodes(self) -> Iterator[Node]:
        """All but the blocks themselves."""
        return (node for section in self.sections for node in walk(section.nodes))

    @cached_property
    def sections(self) -> list[Section]:
        """Each block's in reading order, and last the page's own."""
        notes: dict[str, list[Node]] = {}
        for footnote in self.footnotes:
            notes.setdefault(footnote.block, []).extend(footnote.children)

        def within(parent: Section) -> Iterator[Section]:
            for node in parent.nodes:
                if isinstance(node, Block):
                    yield (section := Section(node, [*_heading(node.title), *node.children], parent))
                    yield from within(section)

        page = Section(None, [*_heading(self.title), *self.body])
        sections = [*within(page), page]
        for section in sections:
            section.nodes += notes.pop(section.id, [])
        return sections

    @property
    def blocks(self) -> list[Block]:
        return [section.block for section in self.sections if section.block]


def _heading(title: list[Node]) -> list[Node]:
    """So that a title's last word doesn't run into the first of the prose."""
    return [Element(title[0].by, title[0].line, title, "h1")] if title else []
