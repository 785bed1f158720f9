"""Reads one source into its notes and its outline."""

from collections import defaultdict
from datetime import date
from pathlib import Path

from msgspec import Struct

from imsyn.core.files import read_text
from imsyn.core.problems import Failure, error
from imsyn.notes.document import Document, FrontMatter
from imsyn.notes.front_matter import publication_of
from imsyn.notes.parse import parse_notes
from imsyn.record.folder import RunFolder
from imsyn.record.manifest import read_manifest
from imsyn.site.engine.facts import Table
from imsyn.site.engine.step import Rule, Step
from imsyn.site.reading.bibliography import WORKS
from imsyn.site.reading.config import PREVIEW, SETTINGS
from imsyn.site.reading.outline import (
    AT_URL,
    CONTENTS,
    NAMES_BY_ENDS,
    OUTLINES,
    SHOWN,
    TARGETS,
    Outline,
    Target,
)
from imsyn.site.reading.registration import History, compare_with_registered
from imsyn.site.reading.sources import SOURCES, Source


class Notes(Struct):
    document: Document
    history: History


NOTES = Table("notes", Notes, bulky=True)  # by the source's path


def _read_page(step: Step, source: Source) -> None:
    folder = RunFolder(step.root / source.path) if source.kind == "run" else None
    if folder and not step.exists(folder.manifest):
        return
    document = _read_notes(step, step.root / source.notes)
    front = document.front
    step.is_draft = front.draft or (folder is not None and front.published is None)
    step.report(*document.problems)

    name, history = source.id.rpartition("/")[2], History()
    if folder:
        repeat = False
        try:
            manifest = read_manifest(folder.manifest)
            name, repeat = manifest.name, manifest.repeat
        except Failure as failure:
            step.report(*failure.problems)
        history = compare_with_registered(document, _read_notes(step, folder.registered), repeat)

    shown = not step.is_draft or step.get(PREVIEW)
    outline = Outline(source, name, step.is_draft, shown, front.published, front.investigation)
    step.state(NOTES, source.path, Notes(document, history))
    step.state(OUTLINES, source.path, outline)
    step.state(AT_URL, source.url, outline)
    step.state(CONTENTS, "draft" if not shown else "run" if folder else "page", source)
    if shown:
        step.state(SHOWN, source.path, outline)
    _state_names(step, outline, document)


def _read_notes(step: Step, file: Path) -> Document:
    if not step.exists(file):
        return Document()
    try:
        if file.is_symlink() and not step.real_path(file).is_relative_to(step.root):
            raise Failure(error("this is a link to a file outside the notebook", "Copy the file in.", file))
        return parse_notes(read_text(file), file, step.get(SETTINGS), lambda key: bool(step.find(WORKS, key)))
    except Failure as failure:
        # Unreadable notes may be meant for publishing, and a build must not drop their page quietly.
        return Document(FrontMatter(published=date.min, draft=_says_draft(file)), problems=failure.problems)


def _says_draft(file: Path) -> bool:
    """By the front matter of notes that can't be read whole."""
    with file.open(encoding="utf-8-sig", errors="replace") as stream:
        return publication_of(stream.read(4096)).draft


def _state_names(step: Step, outline: Outline, document: Document) -> None:
    source, targets = outline.source, defaultdict(list)
    for block in document.blocks:
        if block.anchored:
            targets[block.id].append(Target(source, block.id, block.kind, outline.draft))
    own_names = {"run": [source.id, outline.name], "investigation": [source.id], "page": []}
    for name in dict.fromkeys(own_names[source.kind]):
        targets[name].append(Target(source, "", source.kind, outline.draft))
    for name, found in targets.items():
        step.state(TARGETS, name, found)
    step.state(NAMES_BY_ENDS, "", list(targets))


READ_PAGE = Rule("read", SOURCES, _read_page)
