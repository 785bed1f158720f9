"""Renders the page of one source: a run, an investigation, or an ordinary page."""

from dataclasses import dataclass
from datetime import date

from msgspec import structs

from imsyn.notes.document import Document
from imsyn.notes.text import word_ends
from imsyn.notes.titles import first_paragraph
from imsyn.notes.tree import Block
from imsyn.site.checking.findings import CHECKED, Quote
from imsyn.site.engine.step import Rule, Step
from imsyn.site.reading.config import CONFIG
from imsyn.site.reading.outline import SHOWN, Outline
from imsyn.site.reading.pages import NOTES
from imsyn.site.rendering.frame import View, make_page
from imsyn.site.rendering.investigations import Home, Investigation, lineage, view_home, view_investigation
from imsyn.site.rendering.notes_view import NotesView, NotesViewer
from imsyn.site.rendering.prose import ProseRenderer
from imsyn.site.runs.attachments import Attachments
from imsyn.site.runs.check import RUN_VIEWS, RUNS
from imsyn.site.runs.examples import WinsTable
from imsyn.site.runs.record_view import RecordView
from imsyn.site.runs.replicate_view import ReplicateView
from imsyn.site.search.text import SEARCH_TEXT, searchable

DESCRIPTION_LENGTH = 220


@dataclass
class NotesPage(View):
    template = "page.html"
    notes: NotesView
    draft: bool
    published: date | None
    breadcrumb: list[Quote]  # the investigations that it is part of
    description: str


@dataclass
class RunPage(NotesPage):
    template = "run.html"
    id: str
    status: str
    record: RecordView
    replicate: ReplicateView | None
    attachments: Attachments
    wins: WinsTable | None


@dataclass
class InvestigationPage(NotesPage):
    template = "investigation.html"
    investigation: Investigation


@dataclass
class HomePage(NotesPage):
    template = "home.html"
    home: Home
    titled: bool


def _render_page(step: Step, page: Outline) -> None:
    step.is_draft = page.draft
    source = page.source
    document, checked = step.get(NOTES, source.path).document, step.get(CHECKED, source.path)
    prose = ProseRenderer(step, source, checked.resolved)
    within = source.id.rpartition("/")[0] if source.kind == "investigation" else page.investigation
    common = NotesPage(
        notes=NotesViewer(step, source.path, document, checked, prose).view(),
        draft=page.draft,
        published=page.published,
        breadcrumb=lineage(step, within),
        description=_description(document, prose),
    )
    view: NotesPage | None = common
    if source.kind == "run":
        view = _run_page(step, page, common)
    elif source.kind == "investigation":
        view = InvestigationPage(**vars(common), investigation=view_investigation(step, source))
    elif source.url == "index.html":
        view = HomePage(**vars(common), home=view_home(step), titled=bool(document.title))
    if view is None:
        return
    make_page(step, source.url, view)
    if step.get(CONFIG).search:
        setup = view.record.search_words if isinstance(view, RunPage) else ""
        step.state(SEARCH_TEXT, source.url, searchable(page, document, prose.text, setup))


def _run_page(step: Step, page: Outline, notes: NotesPage) -> RunPage | None:
    """None for a run that can't be read, which checking has reported."""
    path = page.source.path
    if (run := step.find(RUNS, path)) is None:
        return None
    views = structs.asdict(step.get(RUN_VIEWS, path))
    return RunPage(**vars(notes), **views, id=page.source.id, status=run.status)


def _description(document: Document, prose: ProseRenderer) -> str:
    """For link previews: the opening of the first conclusion, or else of the page."""
    standing = [block for block in document.blocks if not block.retracted]
    bodies = [block.children for block in standing if block.kind == "conclusion"]
    bodies += [document.body, *(block.children for block in standing)]
    opening = next((body for body in bodies if not all(isinstance(node, Block) for node in body)), [])
    words, has_llm_text = prose.text(first_paragraph(opening))
    text = " ".join(words.split())
    if len(text) > DESCRIPTION_LENGTH:
        whole_words = word_ends(text[: DESCRIPTION_LENGTH + 1])[:-1]
        text = text[: max(whole_words, default=DESCRIPTION_LENGTH)] + "…"
    return f"LLM-drafted: {text}" if has_llm_text else text


RENDER_PAGE = Rule("page", SHOWN, _render_page)
