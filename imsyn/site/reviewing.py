"""The author's side of review: what awaits it, and stamping a block or a page's own prose."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from imsyn.core.problems import Failure, Mistake, error, raise_if_errors
from imsyn.notes.document import Section
from imsyn.notes.stamp import write_page_stamp, write_stamp
from imsyn.notes.syntax.numbers import LIVE_NUMBER
from imsyn.notes.text import plain_text
from imsyn.site.checking.findings import Review
from imsyn.site.checking.names import hint_for
from imsyn.site.checking.review import REVIEWABLE, as_written, review_of, stamp_for, stamp_of
from imsyn.site.checking.slots import Resolver, Uses
from imsyn.site.engine.disk import signature_of
from imsyn.site.engine.step import Step
from imsyn.site.notebook import Notebook
from imsyn.site.reading.config import SETTINGS
from imsyn.site.reading.outline import CONTENTS, OUTLINES, TARGETS
from imsyn.site.reading.pages import NOTES
from imsyn.site.reading.sources import Source, in_site_order, source_of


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
    is_block: bool
    state: Review
    text: str  # what the stamp is a digest of, with its live numbers and verdicts
    stamp: str
    signature: int  # of the file, as it was read
    reviewer: str = ""  # a key of `writers`

    def write_stamp(self) -> None:
        if signature_of(str(self.file)) != self.signature:
            message = "the file changed while you were reading"
            raise Failure(error(message, "Review it again.", self.file, self.line))
        if self.is_block:
            write_stamp(self.file, self.line, self.stamp, self.reviewer)
        else:
            write_page_stamp(self.file, self.stamp, self.reviewer)


def awaiting_review(notebook: Notebook) -> Iterator[Awaiting]:
    """The notebook must have been checked."""
    step = notebook.engine.reader()
    sources = [source for kind in ("page", "run", "draft") for source in step.gather(CONTENTS, kind)]
    for source in sorted(sources, key=lambda source: in_site_order(source.path)):
        for block in step.find(REVIEWABLE, source.path) or []:
            if block.review != "reviewed":
                file = notebook.root / source.notes
                yield Awaiting(file, block.line, block.kind, block.anchor or "(no anchor)", block.review)


def find_for_review(notebook: Notebook, written: str, reviewer: str = "") -> UnderReview:
    """By an anchor, `FILE:LINE`, or a page's file or name for its own prose. No other page is checked."""
    notebook.read()
    step = notebook.engine.reader()
    try:
        step.get(SETTINGS).reviewer(reviewer or "author")
    except Mistake as mistake:
        raise Failure(mistake.at(None)) from None
    found = [_under_review(notebook, step, source, section) for source, section in _meanings(step, written)]
    drafted = [each for each in found if each.state != "author"]
    if not drafted:
        message = f"`{written}` is the author's own text, so there is nothing to review"
        raise Failure(error(message, "", found[0].file, found[0].line))
    if len(waiting := [each for each in drafted if each.state != "reviewed"]) > 1:
        places = " or ".join(f"`{os.path.relpath(each.file)}:{each.line}`" for each in waiting[:10])
        raise Failure(error(f"`{written}` awaits review in {len(waiting)} places", f"Say which: {places}."))
    return replace((waiting or drafted)[0], reviewer=reviewer.lower())


def _meanings(step: Step, written: str) -> list[tuple[Source, Section]]:
    name = written.removeprefix("@").strip("{#}")
    if targets := step.gather(TARGETS, name):
        return [
            (target.source, section)
            for target in [each for each in targets if each.block] or targets
            for section in step.get(NOTES, target.source.path).document.sections
            if section.id == target.block
        ]
    file, line = re.fullmatch(r"(.*?)(?::(\d+))?", written, re.DOTALL).groups()  # type: ignore[union-attr]
    source = source_of(Path(os.path.relpath(file or ".", step.root)).as_posix())
    if source is None or (notes := step.find(NOTES, source.path)) is None:
        raise Failure(error(f"no block has the anchor `{name}`", hint_for(step, name)))
    *blocks, page = notes.document.sections
    at_line = [section for section in blocks if section.block and str(section.block.line) == line]
    if not at_line and line not in (None, "1"):
        hint = "`imsyn-site check --unreviewed` lists them."
        raise Failure(error("no block begins on this line", hint, step.root / source.notes, int(line)))
    return [(source, next(iter(at_line), page))]


def _under_review(notebook: Notebook, step: Step, source: Source, section: Section) -> UnderReview:
    file, document = notebook.root / source.notes, step.get(NOTES, source.path).document
    raise_if_errors(document.problems)
    resolver = Resolver(step, step.get(OUTLINES, source.path))
    uses = resolver.resolve(section.nodes)
    return UnderReview(
        file=file,
        line=section.block.line if section.block else 1,
        is_block=section.block is not None,
        state=review_of(resolver, section, uses, stamp_of(document, section)),
        text=_as_shown(resolver, section, uses),
        stamp=stamp_for(resolver, section, uses),
        signature=notebook.engine.paths.get(str(file), 0),
    )


def _as_shown(resolver: Resolver, section: Section, uses: Uses) -> str:
    def with_value(number: re.Match[str]) -> str:
        is_live = (expression := " ".join(number[1].split())) in uses.numbers
        return f"{resolver.resolved.number_text(expression)} {number[0]}" if is_live else number[0]

    written = section.block.source if section.block else [plain_text(section.nodes, as_written).text]
    verdicts = [
        f"{line.outcome.label}: {line.condition}\n  {line.evidence}"
        for line in (uses.verdict.lines if uses.verdict else [])
    ]
    return "\n\n".join([LIVE_NUMBER.sub(with_value, "\n\n".join(written)), *verdicts])
