"""Names the writer of a span, a passage or a footnote, where its type alone would not tell."""

from html import escape

from imsyn.notes.settings import Writer
from imsyn.notes.tree import Node, Typeset


def signature(writer: Writer, around: Writer, line: int) -> list[Node]:
    if writer == around or (not writer.name and writer.llm != around.llm):
        return []
    return [Typeset(writer.by, line, f'<small class="writer">{escape(writer.label)}</small>', "")]
