"""Tables and Markdown in files of data. Nothing in them can make markup of its own or claim anything."""

import csv
import functools
import io
import itertools
import posixpath
from pathlib import Path
from urllib.parse import quote, unquote

from msgspec import Struct

from imsyn.core.problems import Mistake
from imsyn.notes.dialect import ORDINARY, Dialect
from imsyn.notes.html import HtmlRenderer
from imsyn.notes.parse import parse_fragment
from imsyn.notes.text import printable
from imsyn.notes.tree import Element, Image, Link, Node, Text, is_local, walk

MAX_ROWS = 100
MAX_COLUMNS = 30
MAX_TABLE_CHARACTERS = 50_000
MAX_MARKDOWN_CHARACTERS = 20_000


class FileTable(Struct):
    headings: list[str]
    rows: list[list[str]]
    is_whole: bool


def read_table(file: Path) -> FileTable:
    """The start of a CSV or TSV file."""
    try:
        with file.open(encoding="utf-8-sig") as stream:
            text, is_cut = stream.read(MAX_TABLE_CHARACTERS), bool(stream.read(1))
    except UnicodeDecodeError:
        raise Mistake("the file is not UTF-8 text", "Save it as UTF-8.") from None
    except OSError as cause:
        raise Mistake(f"can't read the file: {cause.strerror}") from None
    heading = text.lstrip().partition("\n")[0]
    delimiter = "\t" if file.suffix.lower() == ".tsv" else max(",;\t", key=heading.count)
    reader = csv.reader(io.StringIO(printable(text)), delimiter=delimiter, skipinitialspace=True)
    rows = list(itertools.islice(filter(any, reader), MAX_ROWS + 2))
    if not rows:
        raise Mistake("the table is empty")
    if is_cut := is_cut or len(rows) > MAX_ROWS + 1:
        rows = rows[:-1] or rows
    width = max(map(len, rows))
    headings, *rows = [(row + [""] * (width - len(row)))[:MAX_COLUMNS] for row in rows]
    return FileTable(headings, rows, is_whole=not is_cut and width <= MAX_COLUMNS)


def render_markdown(name: str, files: dict[str, Path]) -> str:
    """`files` are those that are published with the run, by their paths in its folder."""
    with files[name].open(encoding="utf-8-sig", errors="replace") as stream:
        text = stream.read(MAX_MARKDOWN_CHARACTERS) + "\n\n…" * bool(stream.read(1))
    nodes = parse_fragment(text, _dialect())
    for node in walk(nodes):
        if isinstance(node, Element):  # its headings and ids are not the page's
            node.attributes.pop("id", None)
            if node.tag in ("h1", "h2", "h3", "h4", "h5", "h6"):
                node.tag, node.attributes = "p", {"class": "heading"}
    return _WithinRun(posixpath.dirname(name), files).render(nodes, "author")


@functools.cache
def _dialect() -> Dialect:
    return Dialect(ORDINARY)


class _WithinRun(HtmlRenderer):
    def __init__(self, folder: str, files: dict[str, Path]) -> None:
        self.folder, self.files = folder, files

    def address(self, written: str) -> str:
        if not is_local(written):
            return written
        name = posixpath.normpath(posixpath.join(self.folder, unquote(written)))
        return quote(name) if name in self.files else ""

    def node(self, node: Node) -> str:
        match node:
            case Link() if not self.address(node.address):
                return self.render(node.children, node.by)
            case Image() if not self.address(node.address):
                return self.render([Text(node.by, node.line, node.description)], node.by)
        return super().node(node)

    def table(self, node: Image) -> str:
        return self.node(Link(node.by, node.line, [Text(node.by, node.line, node.address)], node.address))
