"""The first phase: each source is read on its own into a page and its outline."""

import hashlib
import re
from datetime import date
from html import escape
from pathlib import Path

from msgspec import Struct

from imsyn.core.files import read_text
from imsyn.core.problems import Failure, Problem, error
from imsyn.notes.document import (
    PAGE,
    SLOT,
    Block,
    By,
    Document,
    Expectation,
    FrontMatter,
    LiveNumber,
    Prose,
    Reference,
    Slot,
)
from imsyn.notes.parse import parse_notes
from imsyn.record.folder import RunFolder
from imsyn.record.results import Results
from imsyn.site.claims.registration import History, compare_with_registered
from imsyn.site.outline import BlockOutline, Outline, Registration, RunOutline, Title
from imsyn.site.sources import Source

_LINKS_AND_IMAGES = re.compile(r'<sup class="note">.*?</sup>|</?a\b[^>]*>|<img[^>]*>| tabindex="0"')
UNTITLED_WORDS = 12


class Page(Struct):
    outline: Outline
    document: Document
    history: History
    problems: list[Problem]


def load_page(root: Path, source: Source, default_by: By, live: bool = False) -> Page:
    """With `live`, a run that says it is running is asked whether it still is."""
    document = _read_notes(root, root / source.notes, default_by)
    front, problems = document.front, list(document.problems)
    run, history, registered = None, History(), Document()
    if source.kind == "run":
        folder, repeat = RunFolder(root / source.path), False
        registered = _read_notes(root, folder.registered, default_by)
        try:
            results = Results.read(folder)
            run, repeat = _outline_run(folder, results, live), results.manifest.repeat
        except Failure as failure:
            problems += failure.problems
        history = compare_with_registered(document, registered, repeat)

    name = run.name if run else source.id.rpartition("/")[2]
    slots, registered_slots = _slots_by_block(document), _slots_by_block(registered)
    outline = Outline(
        source=source,
        draft=front.draft or (source.kind == "run" and front.published is None),
        published=front.published,
        title=quotable(document.title or escape(name), document, front.by if document.title else "author"),
        investigation=front.investigation,
        references=_references(slots[PAGE]),
        blocks=[
            _outline_block(block, slots[index], document, history.registrations.get(index))
            for index, block in enumerate(document.blocks)
        ],
        withdrawn=[
            _outline_block(registered.blocks[index], registered_slots[index], registered, "withdrawn")
            for index in history.withdrawn
        ],
        run=run,
    )
    return Page(outline, document, history, problems)


def _read_notes(root: Path, file: Path, default_by: By) -> Document:
    if not file.exists():
        return Document()
    try:
        if file.is_symlink() and not file.resolve().is_relative_to(root):
            raise Failure(error("this is a link to a file outside the notebook", "Copy the file in.", file))
        return parse_notes(read_text(file), file, default_by)
    except Failure as failure:
        # Unreadable notes may be meant for publishing, and a build must not drop their page quietly.
        return Document(FrontMatter(published=date.min), problems=failure.problems)


def _outline_run(folder: RunFolder, results: Results, live: bool) -> RunOutline:
    manifest = results.manifest
    best = results.best
    sample = best.sample(manifest.metric) if best else None
    data = b"".join(file.read_bytes() for file in (folder.manifest, folder.metrics) if file.exists())
    return RunOutline(
        name=manifest.name,
        status=folder.live_status(manifest) if live else manifest.status,
        started=manifest.started,
        metric=manifest.metric,
        best=sample.mean if sample else None,
        best_text=results.text(best, manifest.metric),
        best_arm=best.arm if best and len(results.arms) > 1 else "",
        code=[code for code in (manifest.code, *(event.code for event in manifest.history)) if code],
        data=hashlib.sha1(data).hexdigest(),
        has_gaps=any(results.missing(cell, manifest.metric) for cell in results.cells()),
        verification_differs=manifest.verification_differs,
    )


def _outline_block(
    block: Block, slots: list[Slot], document: Document, registration: Registration | None
) -> BlockOutline:
    title = block.title
    if not title:  # its opening words stand in
        opening = next((item.html for item in block.body if isinstance(item, Prose)), "")
        words = re.sub(r"<[^>]*>", "", _LINKS_AND_IMAGES.sub("", opening.partition("</p>")[0])).split()
        title = " ".join(words[:UNTITLED_WORDS]) + "…" * (len(words) > UNTITLED_WORDS) or block.kind.title()
    return BlockOutline(
        kind=block.kind,
        id=block.id,
        anchored=block.anchor is not None,
        title=quotable(title, document, "llm" if block.llm_words and not block.title else block.by),
        parent=block.parent,
        retracted=block.retracted,
        references=_references(slots),
        numbers=[slot.expression for slot in slots if isinstance(slot, LiveNumber)],
        conditions=[c.expression for slot in slots if isinstance(slot, Expectation) for c in slot.conditions],
        has_llm_text=block.by == "llm" or block.llm_words > 0,
        stamp=block.stamp,
        stamped_words=words_digest(block) if block.stamp else "",
        registration=registration,
    )


def words_digest(block: Block) -> str:
    return hashlib.sha1(" ".join([block.kind, *block.words]).encode()).hexdigest()


def quotable(html: str, document: Document, by: By) -> Title:
    """A title without links of its own, so that it can be the words of one."""
    if "\0" not in html and "<" not in html:
        return Title([html], by)
    parts: list[str | LiveNumber] = []
    for index, piece in enumerate(SLOT.split(_LINKS_AND_IMAGES.sub("", html))):
        slot = document.slots[int(piece)] if index % 2 else None
        if slot is None:
            parts.append(piece)
        elif isinstance(slot, LiveNumber):
            parts.append(LiveNumber(slot.expression))
        elif isinstance(slot, Reference):
            parts.append(escape(slot.words or "…"))
    return Title(parts, by)


def _slots_by_block(document: Document) -> list[list[Slot]]:
    """The last entry, at the index PAGE, holds those outside every block."""
    slots: list[list[Slot]] = [[] for _ in range(len(document.blocks) + 1)]
    for slot in document.slots:
        slots[slot.block].append(slot)
    return slots


def _references(slots: list[Slot]) -> list[tuple[str, bool]]:
    return list(dict.fromkeys((slot.target, slot.mention) for slot in slots if isinstance(slot, Reference)))
