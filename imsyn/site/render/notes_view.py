"""A page's notes as the templates see them: each block with all that the notebook knows about it."""

import re
from dataclasses import dataclass
from urllib.parse import quote

from markupsafe import Markup

from imsyn.core.problems import Mistake
from imsyn.notes.document import FINDINGS, Nested, Prose
from imsyn.site.bibliography import Work
from imsyn.site.claims.registration import Change
from imsyn.site.claims.review import review_of
from imsyn.site.load import Page, quotable
from imsyn.site.outline import BlockOutline
from imsyn.site.render.context import Context, Rendered, base_of
from imsyn.site.render.slots import SlotFiller
from imsyn.site.targets import Node
from imsyn.stats.verdicts import BlockVerdict, judge_block

_NAMED_TARGET = re.compile(r"""@\{\s*~?([^{}|]*)[^{}]*\}|\brun\s*=\s*["']([^"']*)["']""")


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
    verdict: BlockVerdict | None
    registration: str | None
    changes: list[Change]
    notices: list[NoticeView]
    backlinks: Backlinks | None
    graph: str  # the address of the graph around it, if it has one


@dataclass(slots=True)
class Withdrawn:
    words: str
    by: str
    verdict: BlockVerdict | None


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
    def __init__(self, context: Context, page: Page, rendered: Rendered) -> None:
        self.context, self.notebook, self.page, self.document = context, context.notebook, page, page.document
        self.outline = self.notebook.targets.nodes[page.outline.source][-1].page
        self.filler = SlotFiller(context, self.outline, self.document.slots, rendered)
        self.blocks: dict[int, BlockView] = {}

    def view(self) -> NotesView:
        document, whole = self.document, self.notebook.node(self.outline)
        split = self._first_finding()
        opening, findings = self._part(document.body[:split]), self._part(document.body[split:])
        withdrawn = zip(self.page.history.withdrawn.values(), self.outline.withdrawn, strict=True)
        return NotesView(
            title=self.filler.html(document.title) or self.context.quote(whole).title,
            by=self.outline.title.by,
            opening=opening,
            findings=findings,
            blocks=[view for _, view in sorted(self.blocks.items())],
            withdrawn=[
                Withdrawn(self._public(words), block.title.by, self._verdict(block))
                for words, block in withdrawn
            ],
            footnotes=[ProseView(self.filler.html(note.html), note.by) for note in document.footnotes],
            cited=self.filler.cited,
            shares=self._shares(),
            backlinks=self._backlinks(whole),
            graph=self._graph(whole),
        )

    def _first_finding(self) -> int:
        """Where in the body the first result or conclusion stands, or the heading that announces it."""
        body, blocks = self.document.body, self.document.blocks
        first = next((index for index, block in enumerate(blocks) if block.kind in FINDINGS), None)
        if first is None:
            return len(body)
        split = max(i for i, item in enumerate(body) if isinstance(item, Nested) and item.block <= first)
        before = body[split - 1] if split else None
        return split - (
            isinstance(before, Prose) and before.html.startswith("<h2") and before.html.endswith("</h2>\n")
        )

    def _part(self, items: list[Prose | Nested]) -> Part:
        body, contents = self._body(items, level=2), []
        headings = {f'<h2 id="{heading.id}"': heading for heading in self.document.headings}
        for item, view in zip(items, body, strict=True):
            if isinstance(item, Nested):
                children = [
                    each for each in self.document.blocks[item.block].body if isinstance(each, Nested)
                ]
                for nested in (item, *children):
                    quoted = self.context.quote(self.notebook.node(self.outline, nested.block))
                    block_id = self.document.blocks[nested.block].id
                    contents.append(
                        ContentsEntry(block_id, quoted.title, quoted.by, quoted.kind, nested is not item)
                    )
            elif isinstance(view, ProseView) and (heading := headings.get(item.html.partition(">")[0])):
                title = self.context.title(quotable(heading.html, self.document, heading.by), self.outline)
                contents.append(ContentsEntry(heading.id, title, heading.by))
        return Part(body, contents)

    def _body(self, items: list[Prose | Nested], level: int) -> list[ProseView | BlockView]:
        return [
            ProseView(self.filler.html(item.html), item.by)
            if isinstance(item, Prose)
            else self._block(item.block, level)
            for item in items
        ]

    def _block(self, index: int, level: int) -> BlockView:
        block, outline = self.document.blocks[index], self.outline.blocks[index]
        node = self.notebook.node(self.outline, index)
        self.blocks[index] = BlockView(
            kind=block.kind,
            id=block.id,
            anchored=outline.anchored,
            by=block.by,
            level=min(level, 6),
            title=self.filler.html(block.title),
            body=self._body(block.body, level + 1),
            retracted=block.retracted,
            review=review_of(self.notebook, self.outline, outline),
            verdict=self._verdict(outline),
            registration=outline.registration,
            changes=[(kind, self._public(words)) for kind, words in self.page.history.changes.get(index, [])],
            notices=[
                NoticeView(
                    notice.reason,
                    self.context.links("reference", notice.path, self.outline),
                    notice.skipped,
                )
                for notice in self.context.foundations.notices(node)
            ],
            backlinks=self._backlinks(node),
            graph=self._graph(node),
        )
        return self.blocks[index]

    def _verdict(self, block: BlockOutline) -> BlockVerdict | None:
        return judge_block(self.notebook.run_finder(self.outline), block.conditions)

    def _backlinks(self, node: Node) -> Backlinks | None:
        if (referrers := self.notebook.graph.referrers(node)) is None:
            return None
        levels = [self.context.links("backlink", level, self.outline) for level in referrers.nearest]
        return Backlinks(referrers.heading, levels, referrers.all_listed)

    def _graph(self, node: Node) -> str:
        graph = self.notebook.graph
        if not (graph.incoming.get(node) or graph.outgoing.get(node)):
            return ""
        return f"{base_of(self.outline.source.url)}graph.html?at={quote(self.context.quote(node).url)}"

    def _shares(self) -> dict[str, int]:
        document, total = self.document, self.document.words
        words = {"author": 0, "reviewed": 0, "unreviewed": document.llm_words}
        for index, view in self.blocks.items():
            words["reviewed" if view.review == "reviewed" else "unreviewed"] += document.blocks[
                index
            ].llm_words
        words["author"] = total - sum(words.values())
        # A few unreviewed words must not round away to none.
        return {
            whose: 100 if count == total else min(max(round(100 * count / total), 1), 99)
            for whose, count in words.items()
            if count > 0
        }

    def _public(self, registered_words: str) -> str:
        """Registered text can't be edited, so a draft that it names is hidden instead of being an error."""

        def hide_drafts(match: re.Match[str]) -> str:
            try:
                self.notebook.targets.resolve((match[1] or match[2] or "").strip(), self.outline)
            except Mistake:
                return "[unpublished]"
            return match[0]

        return _NAMED_TARGET.sub(hide_drafts, registered_words)
