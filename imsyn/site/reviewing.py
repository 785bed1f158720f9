"""The author's side of review: what awaits it, and stamping a block."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from imsyn.core.problems import Failure, error, raise_if_errors
from imsyn.notes.stamp import write_stamp
from imsyn.notes.syntax.numbers import LIVE_NUMBER
from imsyn.site.checking.names import hint_for
from imsyn.site.checking.review import REVIEWABLE, review_of, stamp_for
from imsyn.site.checking.slots import Resolver
from imsyn.site.engine.disk import signature_of
from imsyn.site.notebook import Notebook
from imsyn.site.reading.outline import CONTENTS, OUTLINES, TARGETS
from imsyn.site.reading.pages import NOTES
from imsyn.site.reading.sources import in_site_order


@dataclass(frozen=True)
class Awaiting:
    file: Path
    line: int
    kind: str
    anchor: str
    state: str


@dataclass(frozen=True)
class UnderReview:
    file: Path
    line: int
    text: str  # what the stamp is a digest of, with its live numbers filled in
    stamp: str
    signature: int  # of the file, as it was read

    def write_stamp(self) -> None:
        if signature_of(str(self.file)) != self.signature:
            message = "the file changed while you were reading"
            raise Failure(error(message, "Review it again.", self.file, self.line))
        write_stamp(self.file, self.line, self.stamp)


def awaiting_review(notebook: Notebook) -> Iterator[Awaiting]:
    """The notebook must have been checked."""
    step = notebook.engine.reader()
    sources = [source for kind in ("page", "run", "draft") for source in step.gather(CONTENTS, kind)]
    for source in sorted(sources, key=lambda source: in_site_order(source.path)):
        for block in step.find(REVIEWABLE, source.path) or []:
            if block.review != "reviewed":
                file = notebook.root / source.notes
                yield Awaiting(file, block.line, block.kind, block.anchor or "(no anchor)", block.review)


def find_for_review(notebook: Notebook, anchor: str) -> UnderReview:
    """The published block with this anchor, or else the newest draft's. No other page is checked."""
    notebook.read()
    step, anchor = notebook.engine.reader(), anchor.removeprefix("@").strip("{#}")
    if not (targets := [target for target in step.gather(TARGETS, anchor) if target.block]):
        raise Failure(error(f"no block has the anchor `{anchor}`", hint_for(step, anchor)))
    source = next((target for target in targets if not target.draft), targets[-1]).source
    file, document = notebook.root / source.notes, step.get(NOTES, source.path).document
    raise_if_errors(document.problems)

    section = next(section for section in document.sections if section.id == anchor)
    assert section.block
    resolver = Resolver(step, step.get(OUTLINES, source.path))
    expressions = resolver.resolve(section.nodes).numbers
    values = [resolver.resolved.number_text(expression) for expression in expressions]
    if review_of(section, values) == "author":
        message = f"`{anchor}` is the author's own text, so there is nothing to review"
        raise Failure(error(message, "", file, section.block.line))

    def with_value(number: re.Match[str]) -> str:
        is_live = (expression := " ".join(number[1].split())) in expressions
        return f"{resolver.resolved.number_text(expression)} {number[0]}" if is_live else number[0]

    text = LIVE_NUMBER.sub(with_value, "\n\n".join(section.block.source))
    signature = notebook.engine.paths[str(file)]
    return UnderReview(file, section.block.line, text, stamp_for(section, values), signature)
