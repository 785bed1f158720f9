"""Renders the page of one source: a run, an investigation, or an ordinary page."""

from typing import Any

from imsyn.core.problems import Failure
from imsyn.record.manifest import encode_manifest
from imsyn.record.results import Results
from imsyn.site.check import check_page
from imsyn.site.load import Page
from imsyn.site.render.attachments import public_files, view_attachments
from imsyn.site.render.context import Context, Rendered, plain_text
from imsyn.site.render.exports import results_csv, results_json
from imsyn.site.render.notes_view import NotesView, NotesViewer, ProseView
from imsyn.site.render.record_view import view_record
from imsyn.site.render.replicate_view import view_replicate
from imsyn.site.render.search import searchable
from imsyn.site.render.summaries import home_summary, investigation_summary, status_text

DESCRIPTION_LENGTH = 220


def render_page(context: Context, page: Page) -> Rendered:
    """A draft's problems are only warnings, and it has no files unless this is a preview."""
    rendered = Rendered(problems=[*page.problems, *check_page(context.notebook, page)])
    notes = NotesViewer(context, page, rendered).view()
    if context.notebook.preview or not page.outline.draft:
        try:
            _render(context, page, notes, rendered)
        except Failure as failure:
            rendered.problems += failure.problems
    else:
        rendered.files = {}
    if page.outline.draft:
        rendered.problems = [problem.softened() for problem in rendered.problems]
    return rendered


def _render(context: Context, page: Page, notes: NotesView, rendered: Rendered) -> None:
    notebook, outline, source = context.notebook, page.outline, page.outline.source
    within = source.id.rpartition("/")[0] if source.kind == "investigation" else outline.investigation
    view: dict[str, Any] = {
        "notes": notes,
        "draft": outline.draft,
        "published": outline.published,
        "breadcrumb": [context.quote_page(each) for each in notebook.lineage(within)],
        "description": _description(notes),
    }
    if source.kind == "run":
        template = "run.html"
        view |= _run(context, page, notebook.results(source), rendered)
    elif source.kind == "investigation":
        template, view["investigation"] = "investigation.html", investigation_summary(context, outline)
    elif source.url == "index.html":
        template, view["home"] = "home.html", home_summary(context)
        view["titled"] = bool(page.document.title)
    else:
        template = "page.html"
    rendered.files[source.url] = context.page(template, source.url, **view)
    if notebook.config.search:
        rendered.searchable = searchable(notes, view.get("record"))


def _run(context: Context, page: Page, results: Results, rendered: Rendered) -> dict[str, Any]:
    notebook, source, manifest = context.notebook, page.outline.source, results.manifest
    for code in filter(None, (manifest.code, *(event.code for event in manifest.history))):
        code.repo = notebook.config.repo or code.repo
    files, problems = public_files(notebook, page.outline)
    rendered.problems += problems
    made = {
        "manifest.json": encode_manifest(manifest),
        "results.csv": results_csv(results),
        "results.json": results_json(source.id, results),
    }
    rendered.files |= {f"{source.path}/{name}": content for name, content in (files | made).items()}
    status = page.outline.run.status if page.outline.run else manifest.status
    return {
        "id": source.id,
        "status": status_text(status, notebook.preview),
        "record": view_record(results),
        "replicate": view_replicate(results, "experiment.yaml" in files),
        "attachments": view_attachments(results, files),
    }


def _description(notes: NotesView) -> str:
    """For link previews: the opening of the first conclusion, or else of the page."""
    standing = [block for block in notes.blocks if not block.retracted]
    bodies = [*(block.body for block in standing if block.kind == "conclusion"), notes.opening.body]
    bodies += (block.body for block in standing)
    prose = next((item for body in bodies for item in body if isinstance(item, ProseView)), None)
    if prose is None:
        return ""
    text = plain_text(prose.html.partition("</p>")[0])
    if len(text) > DESCRIPTION_LENGTH:
        text = text[:DESCRIPTION_LENGTH].rpartition(" ")[0] + "…"
    return f"LLM-drafted: {text}" if prose.by == "llm" or 'data-by="llm"' in prose.html else text
