"""The author's side of review: what awaits it, and stamping a block."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from imsyn.core.problems import Failure, error, raise_if_errors
from imsyn.notes.inline import LIVE_NUMBER
from imsyn.notes.stamp import write_stamp
from imsyn.site.claims.review import number_text, review_of, stamp_for
from imsyn.site.load import load_page, words_digest
from imsyn.site.notebook import Notebook


@dataclass(frozen=True)
class Awaiting:
    file: Path
    line: int
    kind: str
    anchor: str
    state: str


@dataclass(frozen=True)
class Reviewable:
    file: Path
    line: int
    text: str  # what the stamp is a digest of, with its live numbers filled in
    stamp: str
    as_read: bytes

    def write_stamp(self) -> None:
        if self.file.read_bytes() != self.as_read:
            raise Failure(
                error("the file changed while you were reading", "Review it again.", self.file, self.line)
            )
        write_stamp(self.file, self.line, self.stamp)


def awaiting_review(notebook: Notebook) -> Iterator[Awaiting]:
    for outline in notebook.outlines:
        states = [review_of(notebook, outline, block) for block in outline.blocks]
        if {"unreviewed", "lapsed"} & set(states):
            blocks = load_page(notebook.root, outline.source, notebook.config.by).document.blocks
            file = notebook.root / outline.source.notes
            for block, state in zip(blocks, states, strict=False):
                if state in ("unreviewed", "lapsed"):
                    yield Awaiting(file, block.line, block.kind, block.anchor or "(no anchor)", state)


def find_reviewable(notebook: Notebook, anchor: str) -> Reviewable:
    """The published block with this anchor, or else the newest draft's."""
    anchor = anchor.removeprefix("@").strip("{#}")
    if not (nodes := notebook.targets.anchors.get(anchor)):
        raise Failure(error(f"no block has the anchor `{anchor}`", notebook.targets.hint_for(anchor)))
    node = next((node for node in nodes if not node.page.draft), nodes[-1])
    file = notebook.root / node.page.source.notes
    as_read = file.read_bytes()
    page = load_page(notebook.root, node.page.source, notebook.config.by)
    raise_if_errors(page.problems)
    block, outline = page.document.blocks[node.index], page.outline.blocks[node.index]
    if not outline.has_llm_text:
        message = f"`{anchor}` is the author's own text, so there is nothing to review"
        raise Failure(error(message, "", file, block.line))

    def with_value(number: re.Match[str]) -> str:
        is_live = (expression := " ".join(number[1].split())) in outline.numbers
        return f"{number_text(notebook, page.outline, expression)} {number[0]}" if is_live else number[0]

    stamp = stamp_for(notebook, page.outline, outline, words_digest(block))
    return Reviewable(
        file, block.line, LIVE_NUMBER.sub(with_value, "\n\n".join(block.passages)), stamp, as_read
    )
