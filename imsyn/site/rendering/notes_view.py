"""A page's notes as the templates see them: each block with all that the notebook knows about it."""

import itertools
from collections import Counter
from dataclasses import dataclass
from urllib.parse import quote

from markupsafe import Markup

from imsyn.notes.document import Document
from imsyn.notes.settings import Writer
from imsyn.notes.text import count_words
from imsyn.notes.titles import quotable
from imsyn.notes.tree import FINDINGS, Block, Node, is_section_heading
from imsyn.site.checking.findings import QUOTES, Checked, Pinned, Quote
from imsyn.site.checking.verdicts import ShownVerdict
from imsyn.site.engine.step import Step
from imsyn.site.linking.backlinks import BACKLINKS
from imsyn.site.linking.foundations import NOTICES
from imsyn.site.reading.bibliography import Work
from imsyn.site.reading.config import CONFIG
from imsyn.site.reading.outline import place_of
from imsyn.site.reading.pages import NOTES
from imsyn.site.reading.registration import Change
from imsyn.site.rendering.prose import ProseRenderer


@dataclass(slots=True)
class ProseView:
    html: Markup
    by: str
    kind: str = "prose"


@dataclass(slots=True)
class Backlinks:
    heading: str
    levels: list[list[Markup]]
    all_listed: bool


@dataclass(slots=True)
class NoticeView:
    reason: str
    path: list[Markup]
    skipped: int


@dataclass(slots=True)
class BlockView:
    kind: str
    id: str
    anchored: bool
    by: str
    level: int  # of its heading
    title: Markup
    body: list["ProseView | BlockView"]
    retracted: bool
    review: str
    verdict: ShownVerdict | None
    registration: str | None
    registration_caveat: str
    pinned: Pinned | None
    changes: list[Change]
    changed_by: str
    writer: str  # these are names, where site.yaml gives them
    reviewer: str
    notices: list[NoticeView]
    backlinks: Backlinks | None
    graph: str  # the address of the graph around it, if it has one


@dataclass(slots=True)
class Withdrawn:
    words: str
    by: str
    verdict: ShownVerdict | None


@dataclass(slots=True)
class ContentsEntry:
    id: str
    title: Markup
    by: str
    kind: str = ""
    nested: bool = False


@dataclass(slots=True)
class Part:
    """A stretch of the notes, with its lines in the table of contents."""

    body: list[ProseView | BlockView]
    contents: list[ContentsEntry]


@dataclass(slots=True)
class NotesView:
    title: Markup
    by: str
    title_has_llm_text: bool
    lang: str
    writers: list[Writer]  # all who wrote any of it, if site.yaml names any of them
    reviewer: str  # of its prose outside blocks, while that review holds
    opening: Part  # up to the first result or conclusion
    findings: Part
    blocks: list[BlockView]
    withdrawn: list[Withdrawn]
    footnotes: list[ProseView]
    cited: dict[str, Work]
    shares: dict[str, int]  # percent of its words that are the author's, reviewed and unreviewed
    backlinks: Backlinks | None
    graph: str


class NotesViewer:
    def __init__(
        self, step: Step, path: str, document: Document, checked: Checked, prose: ProseRenderer
    ) -> None:
        self.path, self.document, self.checked, self.prose = path, document, checked, prose
        self.page = step.get(QUOTES, place_of(path))
        self.referrers = step.find(BACKLINKS, path) or {}
        self.notices = step.find(NOTICES, path) or {}
        self.changed_by = step.get(NOTES, path).history.changed_by
        self.lang = document.front.lang or step.get(CONFIG).lang
        self.blocks: dict[str, BlockView] = {}

    def view(self) -> NotesView:
        document, split = self.document, _first_finding(self.document.body)
        opening, findings = self._part(document.body[:split]), self._part(document.body[split:])
        return NotesView(
            title=self.prose.html(document.title, self.page.by) or self.page.title,
            by=self.page.by,
            title_has_llm_text=self.page.has_llm_text,
            lang=self.lang,
            writers=document.writers if any(writer.name for writer in document.writers) else [],
            reviewer=document.front.reviewer if self.checked.review == "reviewed" else "",
            opening=opening,
            findings=findings,
            blocks=[self.blocks[block.id] for block in document.blocks],
            withdrawn=[
                Withdrawn(words, "llm" if claim.review != "author" else "author", claim.verdict)
                for words, claim in self.checked.withdrawn
            ],
            footnotes=[
                ProseView(self.prose.html(note.children, note.by), note.by) for note in document.footnotes
            ],
            cited=self.prose.works,
            shares=self._shares(),
            backlinks=self._backlinks(""),
            graph=self._graph("", self.page),
        )

    def _part(self, nodes: list[Node]) -> Part:
        contents = []
        for node in nodes:
            if isinstance(node, Block):
                for block in (node, *_blocks_among(node.children)):
                    title = self.checked.claims[block.id].quote
                    contents.append(
                        ContentsEntry(block.id, title.title, block.by, block.kind, block is not node)
                    )
            elif is_section_heading(node):
                words = self.prose.html(quotable(node.children, self.checked.resolved.number_text), node.by)
                contents.append(ContentsEntry(node.attributes["id"], words, node.by))
        return Part(self._body(nodes, level=2), contents)

    def _body(self, nodes: list[Node], level: int) -> list[ProseView | BlockView]:
        """Blocks, and between them stretches of prose that each have one writer."""
        views: list[ProseView | BlockView] = []
        for by, group in itertools.groupby(nodes, lambda node: None if isinstance(node, Block) else node.by):
            if by:
                views.append(ProseView(self.prose.html(group, by), by))
            else:
                views += (self._block(block, level) for block in _blocks_among(list(group)))
        return views

    def _block(self, block: Block, level: int) -> BlockView:
        claim = self.checked.claims[block.id]
        self.blocks[block.id] = BlockView(
            kind=block.kind,
            id=block.id,
            anchored=block.anchored,
            by=block.by,
            level=min(level, 6),
            title=self.prose.html(block.title, block.by),
            body=self._body(block.children, level + 1),
            retracted=block.retracted,
            review=claim.review,
            verdict=claim.verdict,
            registration=claim.registration,
            registration_caveat=claim.registration_caveat,
            pinned=claim.pinned,
            changes=self.checked.changes.get(block.id, []),
            changed_by=self.changed_by.get(block.id, block.by),
            writer=block.writer,
            reviewer=block.reviewer,
            notices=self._notices(block.id),
            backlinks=self._backlinks(block.id),
            graph=self._graph(block.id, claim.quote),
        )
        return self.blocks[block.id]

    def _notices(self, block: str) -> list[NoticeView]:
        notices = [
            NoticeView(notice.reason, self.prose.links("reference", notice.path), notice.skipped)
            for notice in self.notices.get(place_of(self.path, block), [])
        ]
        if typed := self.checked.typed.get(block):
            figures = ", ".join(dict.fromkeys(typed))
            notices.append(
                NoticeView(f"gives {figures}, typed by hand and found nowhere in the results", [], 0)
            )
        return notices

    def _backlinks(self, block: str) -> Backlinks | None:
        if (referrers := self.referrers.get(place_of(self.path, block))) is None:
            return None
        levels = [self.prose.links("backlink", level) for level in referrers.nearest]
        return Backlinks(referrers.heading, levels, referrers.all_listed)

    def _graph(self, block: str, at: Quote) -> str:
        if block in self.checked.refers_to or place_of(self.path, block) in self.referrers:
            return f"{self.prose.base}graph.html?at={quote(at.url)}"
        return ""

    def _shares(self) -> dict[str, int]:
        words: Counter[str] = Counter(author=0, reviewed=0, unreviewed=0)
        for section in self.document.sections:
            counts = count_words(section.nodes)
            review = self.checked.claims[section.id].review if section.block else self.checked.review
            words["author"] += counts["author"]
            words["reviewed" if review == "reviewed" else "unreviewed"] += counts["llm"]
        total = words.total()
        # A few unreviewed words must not round away to none.
        return {
            whose: 100 if count == total else min(max(round(100 * count / total), 1), 99)
            for whose, count in words.items()
            if count
        }


def _first_finding(body: list[Node]) -> int:
    """Where the first result or conclusion stands, or the heading that announces it."""

    def has_finding(block: Block) -> bool:
        return block.kind in FINDINGS or any(map(has_finding, _blocks_among(block.children)))

    for index, node in enumerate(body):
        if isinstance(node, Block) and has_finding(node):
            return index - (index > 0 and is_section_heading(body[index - 1]))
    return len(body)


def _blocks_among(nodes: list[Node]) -> list[Block]:
    return [node for node in nodes if isinstance(node, Block)]
