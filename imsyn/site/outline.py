"""All that the rest of the notebook can see of a page.

A page is rendered from its own files and from outlines, and from nothing else. So an edit that leaves
its outline as it was can change no other page, which is what makes rebuilding cheap and exact.
"""

from datetime import date, datetime
from typing import Literal

from msgspec import Struct

from imsyn.notes.document import By, LiveNumber
from imsyn.record.manifest import Code, Status
from imsyn.site.sources import Source

Registration = Literal["registered", "registered before a repeat", "edited", "retroactive", "withdrawn"]


class Title(Struct, array_like=True, gc=False):
    """Words that can be quoted inside a link."""

    parts: list[str | LiveNumber]  # HTML, and numbers to fill in
    by: By

    @property
    def has_llm_text(self) -> bool:
        return self.by == "llm" or any(isinstance(part, str) and '"llm"' in part for part in self.parts)


class BlockOutline(Struct, array_like=True, gc=False):
    kind: str
    id: str
    anchored: bool
    title: Title
    parent: int
    retracted: bool
    references: list[tuple[str, bool]]  # each target, and whether it is only mentioned
    numbers: list[str]
    conditions: list[str]
    has_llm_text: bool
    stamp: str | None
    stamped_words: str  # a digest, kept only where there is a stamp to compare it with
    registration: Registration | None


class RunOutline(Struct, array_like=True, gc=False):
    name: str
    status: Status
    started: datetime
    metric: str
    best: float | None
    best_text: str
    best_arm: str
    code: list[Code]
    data: str  # a digest of its manifest and metrics
    has_gaps: bool
    verification_differs: bool


class Outline(Struct, array_like=True, gc=False):
    source: Source
    draft: bool
    published: date | None
    title: Title
    investigation: str
    references: list[tuple[str, bool]]  # those outside every block
    blocks: list[BlockOutline]
    withdrawn: list[BlockOutline]  # registered hypotheses that the notes no longer hold
    run: RunOutline | None  # also None for a run that can't be read

    @property
    def day(self) -> date:
        return self.published or (self.run.started.date() if self.run else date.min)
