"""Checks one page's notes against the rest of the notebook."""

import re
from contextlib import suppress
from urllib.parse import quote

from msgspec import structs

from imsyn.core.problems import Mistake, error
from imsyn.notes.document import Document, Section
from imsyn.notes.html import HtmlRenderer
from imsyn.notes.text import plain_text
from imsyn.notes.titles import quotable, title_of
from imsyn.notes.tree import FINDINGS, Block, By, Node, Text, is_local
from imsyn.site.checking.edges import state_foundations, state_references
from imsyn.site.checking.findings import CHECKED, QUOTES, Checked, Claim, Quote, Review
from imsyn.site.checking.links import GENERATED_PAGES, follow_link, may_publish, unpublishable
from imsyn.site.checking.names import Names
from imsyn.site.checking.registration import check_registration
from imsyn.site.checking.review import REVIEWABLE, Reviewable, review_of
from imsyn.site.checking.slots import Resolver, Uses
from imsyn.site.checking.typed_figures import KnownFigures, check_typed_figures
from imsyn.site.checking.verdicts import shown_verdict
from imsyn.site.engine.step import Rule, Step
from imsyn.site.reading.outline import AT_URL, OUTLINES, TARGETS, Outline, place_of
from imsyn.site.reading.pages import NOTES
from imsyn.site.reading.registration import RUN_NAME, History, changes_between

_NAMED_TARGET = re.compile(r"""@\{\s*~?([^{}|]*)[^{}]*\}|""" + RUN_NAME.pattern)
_LINK_ADDRESS = re.compile(r"\]\(([^()]*)\)")


def _check_page(step: Step, page: Outline) -> None:
    step.is_draft = page.draft
    path, notes = page.source.path, step.get(NOTES, page.source.path)
    document, history = notes.document, notes.history

    resolver = Resolver(step, page)
    uses = {section.id: resolver.resolve(section.nodes) for section in document.sections}
    step.report(*resolver.problems)
    _check_address(step, page)
    _check_linked_notes(step, page)
    _check_investigation(step, page, document)
    _check_anchors(step, page, document)
    typed = _check_findings(resolver.names, document, uses)

    claims = {
        section.id: _claim(resolver, section, uses[section.id], history)
        for section in document.sections
        if section.block
    }
    review = review_of(resolver, document.sections[-1], uses[""], document.front.stamp)
    _state_reviewable(step, page, document, claims, review)
    if not page.shown:
        return

    step.state(QUOTES, place_of(path), _quote_page(resolver, document))
    for block, claim in claims.items():
        step.state(QUOTES, place_of(path, block), claim.quote)
    changes = {
        block: changes_between(*(_without_drafts(resolver.names, words) for words in versions))
        for block, versions in history.versions.items()
        if claims[block].registration == "edited"
    }
    withdrawn = [_withdrawn(step, page, block) for block in history.withdrawn]
    refers_to = state_references(step, page, uses)
    state_foundations(step, page, document.sections, uses)
    step.state(
        CHECKED, path, Checked(resolver.resolved, claims, changes, withdrawn, refers_to, typed, review)
    )


def _check_address(step: Step, page: Outline) -> None:
    source = page.source
    if source.kind == "run":
        return
    file = step.root / source.notes
    if source.url in GENERATED_PAGES or source.url.startswith("runs/"):
        step.report(error(f"the site keeps the address {source.url} for itself", "Rename this page.", file))
    elif others := [other for other in step.gather(AT_URL, source.url) if other.shown and other != page]:
        step.report(error(f"{others[0].source.path} has the same address", "Rename one.", file))


def _check_linked_notes(step: Step, page: Outline) -> None:
    """Notes that are a symbolic link must not carry a draft or a hidden file out."""
    file = step.root / page.source.notes
    if not page.draft and step.exists(file) and file.is_symlink() and not may_publish(step, file):
        step.report(unpublishable(file))


def _check_investigation(step: Step, page: Outline, document: Document) -> None:
    try:
        if page.investigation:
            Names(step, page).resolve_investigation(page.investigation)
    except Mistake as mistake:
        step.report(mistake.at(step.root / page.source.notes, document.front.investigation_line))


def _check_anchors(step: Step, page: Outline, document: Document) -> None:
    for block in document.blocks if not page.draft else []:
        for other in step.gather(TARGETS, block.id) if block.anchored else []:
            if other.block and other.source != page.source and not other.draft:
                hint = f"It is also in {other.source.notes}. Rename one, or unpublish one."
                message = f"the anchor `{block.id}` is published twice"
                step.report(error(message, hint, step.root / page.source.notes, block.line))
                break


def _check_findings(names: Names, document: Document, uses: dict[str, Uses]) -> dict[str, list[str]]:
    """A typed figure may come from the page's own run, or one that its block or those around it draw on."""
    known = KnownFigures(names, (used.verdict for used in uses.values() if used.verdict))
    unmatched = {}
    for section in document.sections:
        if section.block and section.block.kind in FINDINGS:
            around = [uses[each.id] for each in section.outward()]
            sources = [names.origin.source, *(target.source for used in around for target, _ in used.targets)]
            runs = [source.id for source in sources if source.kind == "run"]
            runs += (selection.run.id for used in around for selection in used.selections)
            if figures := check_typed_figures(known, section.nodes, list(dict.fromkeys(runs))):
                unmatched[section.id] = figures
    return unmatched


def _claim(resolver: Resolver, section: Section, uses: Uses, history: History) -> Claim:
    block, page, resolved = section.block, resolver.page, resolver.resolved
    assert block
    registered = check_registration(resolver.names, block, history, uses.verdict)
    return Claim(
        _quote(page, block, title_of(block, resolved.number_text), block.by),
        shown_verdict(uses.verdict) if uses.verdict else None,
        registered.registration,
        review_of(resolver, section, uses, block.stamp),
        within=section.parent.block.kind if section.parent and section.parent.block else "",
        registration_caveat=registered.caveat,
        pinned=registered.pinned,
    )


def _withdrawn(step: Step, page: Outline, block: Block) -> tuple[str, Claim]:
    """Registered text can't be edited, so nothing in it is a problem, and it publishes nothing."""
    resolver = Resolver(step, structs.replace(page, shown=False))
    section = Section(block, [*block.title, *block.children])
    claim = _claim(resolver, section, resolver.resolve(section.nodes), History())
    claim.registration = "withdrawn"
    claim.quote = structs.replace(claim.quote, url=f"{quote(page.source.url)}#_withdrawn", retracted=False)
    return _without_drafts(resolver.names, " ".join(block.words)), claim


def _without_drafts(names: Names, registered_words: str) -> str:
    def hide(match: re.Match[str]) -> str:
        return match[0] if names.is_visible((match[1] or match[2] or "").strip()) else "[unpublished]"

    def hide_address(match: re.Match[str]) -> str:
        with suppress(Mistake):
            if is_local(address := match[1].strip("<> ").partition(' "')[0]):
                follow_link(names.step, structs.replace(names.origin, shown=False), address)
            return match[0]
        return "](unpublished)"

    return _LINK_ADDRESS.sub(hide_address, _NAMED_TARGET.sub(hide, registered_words))


def _quote_page(resolver: Resolver, document: Document) -> Quote:
    page = resolver.page
    if not document.title:
        return _quote(page, None, [Text("author", 1, page.name)], "author")
    return _quote(page, None, quotable(document.title, resolver.resolved.number_text), document.front.by)


def _quote(page: Outline, block: Block | None, title: list[Node], by: By) -> Quote:
    source, plain = page.source, plain_text(title)
    return Quote(
        url=quote(source.url) + (f"#{quote(block.id, safe=':')}" if block else ""),
        html=HtmlRenderer().render(title, by),
        text=" ".join(plain.text.split()),
        by=by,
        has_llm_text=by == "llm" or plain.has_llm_text,
        kind=block.kind if block else source.kind,
        page="" if block is None else page.name if source.kind == "run" else source.id,
        draft=page.draft,
        retracted=bool(block and block.retracted),
    )


def _state_reviewable(
    step: Step, page: Outline, document: Document, claims: dict[str, Claim], prose: Review
) -> None:
    reviewable = [Reviewable(1, "prose", "(outside blocks)", prose)]
    reviewable += (
        Reviewable(block.line, block.kind, block.id if block.anchored else "", claims[block.id].review)
        for block in document.blocks
    )
    step.state(REVIEWABLE, page.source.path, [each for each in reviewable if each.review != "author"])


CHECK_PAGE = Rule("check", OUTLINES, _check_page)
