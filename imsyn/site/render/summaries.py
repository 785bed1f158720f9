"""Runs, claims and investigations in brief, for the pages that gather them. Made from outlines alone."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date

from imsyn.notes.document import PAGE
from imsyn.site.claims.review import review_of
from imsyn.site.outline import BlockOutline, Outline, RunOutline
from imsyn.site.render.context import Context, Quote
from imsyn.stats.verdicts import BlockVerdict, judge_block

LATEST_CONCLUSIONS = 3
LATEST_RUNS = 8
RUNS_WITH_CLAIMS = 100  # on an investigation's page; older ones are only named


@dataclass(slots=True)
class Claim:
    quote: Quote
    verdict: BlockVerdict | None
    registration: str | None
    review: str


@dataclass(slots=True)
class Entry:
    """A run, or an ordinary page that is part of an investigation."""

    quote: Quote
    id: str
    day: date
    run: RunOutline | None
    status: str
    investigation: str
    claims: list[Claim]


@dataclass(slots=True)
class Investigation:
    quote: Quote
    id: str
    runs: int
    conclusions: list[Quote]
    parts: list["Investigation"]
    entries: list[Entry]


@dataclass(slots=True)
class Home:
    investigations: list[Investigation]
    latest: list[Entry]
    runs: int
    pages: list[Quote]


def status_text(status: str, preview: bool) -> str:
    """A built page outlives the moment, so it can't say that a run is still going."""
    return "unfinished" if status == "running" and not preview else status


def entry(context: Context, page: Outline, kinds: Iterable[str] = ()) -> Entry:
    claims = [
        _claim(context, page, node.block, context.quote(node))
        for node in (context.notebook.blocks(page) if kinds else [])
        if node.block and node.kind in kinds
    ]
    if "hypothesis" in kinds:
        whole = context.quote_page(page)
        for block in page.withdrawn:
            title = context.title(block.title, page)
            quote = replace(whole, url=f"{whole.url}#_withdrawn", kind="hypothesis")
            quote = replace(quote, title=title, by=block.title.by, has_llm_text=block.title.has_llm_text)
            claims.append(_claim(context, page, block, quote))
    status = status_text(page.run.status, context.notebook.preview) if page.run else ""
    return Entry(
        context.quote_page(page), page.source.id, page.day, page.run, status, page.investigation, claims
    )


def _claim(context: Context, page: Outline, block: BlockOutline, quote: Quote) -> Claim:
    notebook = context.notebook
    return Claim(
        quote,
        judge_block(notebook.run_finder(page), block.conditions),
        block.registration,
        review_of(notebook, page, block),
    )


def conclusions(context: Context, pages: Iterable[Outline]) -> Iterator[Quote]:
    """Those that stand, without any nested in another."""
    for page in pages:
        for node in context.notebook.blocks(page):
            block = node.block
            assert block
            is_part = block.parent != PAGE and page.blocks[block.parent].kind == "conclusion"
            if block.kind == "conclusion" and not (block.retracted or is_part):
                yield context.quote(node)


def investigation_summary(context: Context, page: Outline) -> Investigation:
    summary = _investigation(context, page)
    members = context.notebook.members.get(page.source.id, [])
    kinds = ("hypothesis", "result", "conclusion")
    summary.entries = [
        entry(context, each, kinds if i < RUNS_WITH_CLAIMS else ()) for i, each in enumerate(members)
    ]
    return summary


def home_summary(context: Context) -> Home:
    notebook = context.notebook
    latest = [entry(context, page) for page in notebook.runs[:LATEST_RUNS]]
    pages = [page for page in notebook.shown if page.source.kind == "page" and page.source.id != "index"]
    return Home(
        _parts(context, None), latest, len(notebook.runs), [context.quote_page(page) for page in pages]
    )


def _investigation(context: Context, page: Outline) -> Investigation:
    members = context.notebook.members.get(page.source.id, [])
    latest = list(itertools.islice(conclusions(context, [page, *members]), LATEST_CONCLUSIONS))
    runs = sum(member.run is not None for member in members)
    return Investigation(context.quote_page(page), page.source.id, runs, latest, _parts(context, page), [])


def _parts(context: Context, whole: Outline | None) -> list[Investigation]:
    """The investigations directly within one, or at the top. Those with the newest runs come first."""
    notebook = context.notebook
    parts = [
        page for name, page in notebook.investigations.items() if [None, *notebook.lineage(name)][-2] is whole
    ]
    parts.sort(
        key=lambda page: next((m.day for m in notebook.members.get(page.source.id, [])), date.min),
        reverse=True,
    )
    return [_investigation(context, page) for page in parts]
