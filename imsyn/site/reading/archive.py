"""Runs in `runs/_archive/` and the like. They have no pages, but a name may once have meant one."""

from contextlib import suppress
from datetime import datetime

from msgspec import Struct

from imsyn.core.files import read_text
from imsyn.core.problems import Failure
from imsyn.notes.front_matter import publication_of
from imsyn.record.folder import RunFolder
from imsyn.record.manifest import read_manifest
from imsyn.site.engine.facts import Index, Table
from imsyn.site.engine.step import Rule, Step
from imsyn.site.reading.config import PREVIEW


class Namesake(Struct, array_like=True, gc=False):
    """One of the runs that have had a name."""

    id: str
    started: datetime
    was_published: bool


ARCHIVED_FOLDERS = Table("archived_folder", str)  # each one's path from the root
ARCHIVED = Index("archived", Namesake, list[Namesake])  # by the run's name


def _find_archived(step: Step, _preview: bool) -> None:
    for archive in step.entries_of(step.root / "runs"):
        for entry in step.entries_of(archive.path) if archive.name.startswith("_") else []:
            if entry.is_dir():
                step.state(ARCHIVED_FOLDERS, path := f"runs/{archive.name}/{entry.name}", path)


def _read_archived(step: Step, path: str) -> None:
    folder = RunFolder(step.root / path)
    with suppress(Failure):  # what is archived need not be sound
        if step.exists(folder.manifest):
            manifest = read_manifest(folder.manifest)
            notes = read_text(folder.notes) if step.exists(folder.notes) else ""
            published = publication_of(notes).published
            step.state(ARCHIVED, manifest.name, Namesake(folder.id, manifest.started, published is not None))


FIND_ARCHIVED = Rule("find_archived", PREVIEW, _find_archived)
READ_ARCHIVED = Rule("read_archived", ARCHIVED_FOLDERS, _read_archived)
