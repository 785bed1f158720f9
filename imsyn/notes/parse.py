"""Parses a notes file."""

from collections.abc import Callable
from pathlib import Path

from imsyn.core.problems import Failure
from imsyn.notes.builder import Builder
from imsyn.notes.comments import Uncommented, without_comments
from imsyn.notes.dialect import Dialect, first_release
from imsyn.notes.document import Document, FrontMatter
from imsyn.notes.front_matter import split_front_matter
from imsyn.notes.settings import Settings
from imsyn.notes.syntax.math import with_math
from imsyn.notes.text import printable
from imsyn.notes.tree import Element, Node

DIALECT = Dialect()


def _is_never(_key: str) -> bool:
    return False


def parse_notes(
    text: str,
    file: Path,
    settings: Settings | None = None,
    is_work: Callable[[str], bool] = _is_never,
    dialect: Dialect = DIALECT,
) -> Document:
    """Never raises: what is wrong is in the document's `problems`. `is_work` tells a cited key."""
    settings = settings or Settings()
    front, body, problems = split_front_matter(text, file, settings)
    source = without_comments(printable(body))
    document = _build(source, front, file, settings, dialect, is_work)
    document.problems[:0] = problems
    document.problems += (mistake.at(file, line) for mistake, line in source.mistakes)
    if "reviewed" in body.lower() and (stamped := [block for block in document.blocks if block.stamp]):
        as_released = _build(Uncommented.whole(body), front, file, settings, first_release(), is_work)
        words = {block.line: block.words for block in as_released.blocks}
        for block in stamped:
            if words.get(block.line, block.words) != block.words:
                block.released_words = words[block.line]
    return document


def parse_fragment(text: str, dialect: Dialect) -> list[Node]:
    """Markdown that is not a page's notes, so it has no front matter, and nobody to tell of problems."""
    document = _build(
        without_comments(printable(text)), FrontMatter(), Path(), Settings(), dialect, _is_never
    )
    title = [Element("author", 1, document.title, "h1")] if document.title else []
    return [*title, *document.body]


def _build(
    source: Uncommented,
    front: FrontMatter,
    file: Path,
    settings: Settings,
    dialect: Dialect,
    is_work: Callable[[str], bool],
) -> Document:
    document = Document(front)
    builder = Builder(document, file, dialect.md, dialect.converters, settings, source.lines)
    builder.env |= {"is_work": is_work, "text": source.text}
    tokens = dialect.md.parse(source.text, builder.env)
    try:
        if front.title:
            document.title = with_math(builder, front.title)
        elif tokens and tokens[0].type == "heading_open" and tokens[0].tag == "h1":
            document.title, tokens = builder.convert(tokens[1:2]), tokens[3:]
        builder.outermost_depth = 1
        document.body = builder.convert(tokens)
        for finish in dialect.finishers:
            finish(builder)
    except Failure as failure:
        document.problems += failure.problems
    return document
