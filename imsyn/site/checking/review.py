"""Whether the author has reviewed an LLM's block as it now stands."""

import hashlib

from msgspec import Struct

from imsyn.notes.document import Section
from imsyn.notes.tree import walk
from imsyn.site.checking.findings import Review
from imsyn.site.engine.facts import Table


class Reviewable(Struct, array_like=True, gc=False):
    """A block with an LLM's text in it."""

    line: int
    kind: str
    anchor: str
    review: Review


REVIEWABLE = Table("reviewable", list[Reviewable], bulky=True)  # by the source's path, drafts included


def review_of(section: Section, numbers: list[str]) -> Review:
    """`numbers` are the block's live numbers as they are shown."""
    assert section.block
    if section.block.by == "author" and all(node.by == "author" for node in walk(section.nodes)):
        return "author"
    if section.block.stamp is None:
        return "unreviewed"
    return "reviewed" if section.block.stamp == stamp_for(section, numbers) else "lapsed"


def stamp_for(section: Section, numbers: list[str]) -> str:
    """A digest of what a reader sees. Stamps are stored in notes, so those already made must stay valid."""
    assert section.block
    words = hashlib.sha1(" ".join([section.block.kind, *section.block.words]).encode()).hexdigest()
    return hashlib.sha256(" ".join([words, *numbers]).encode()).hexdigest()[:12]
