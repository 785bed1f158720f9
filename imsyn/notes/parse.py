"""Parses a notes file."""

from pathlib import Path

from imsyn.core.problems import Failure
from imsyn.notes.builder import Builder
from imsyn.notes.dialect import Dialect
from imsyn.notes.document import Document
from imsyn.notes.front_matter import split_front_matter
from imsyn.notes.tree import By, Text

DIALECT = Dialect()


def parse_notes(text: str, file: Path, default_by: By = "author", dialect: Dialect = DIALECT) -> Document:
    """Never raises: what is wrong is in the document's `problems`."""
    front, body, problems = split_front_matter(text, file, default_by)
    document = Document(front, problems=problems)
    builder = Builder(document, file, dialect.md, dialect.converters)
    tokens = dialect.md.parse(body, builder.env)
    try:
        if front.title:
            document.title = [Text(front.by, 1, front.title.replace("\0", ""))]
        elif tokens and tokens[0].tag == "h1":
            document.title, tokens = builder.convert(tokens[1:2]), tokens[3:]
        document.body = builder.convert(tokens)
        for finish in dialect.finishers:
            finish(builder)
    except Failure as failure:
        document.problems += failure.problems
    return document
