"""The Markdown of notes: CommonMark, and each syntax that is listed here."""

from collections.abc import Sequence

from markdown_it import MarkdownIt

from imsyn.notes.builder import Syntax
from imsyn.notes.syntax import (
    blocks,
    citations,
    code,
    footnotes,
    headings,
    images,
    links,
    math,
    numbers,
    references,
    spans,
    tables,
)

# A stock plugin needs no module: `Syntax(its_plugin)` will do.
SYNTAXES = (
    blocks.SYNTAX,
    headings.SYNTAX,
    tables.SYNTAX,
    code.SYNTAX,
    math.SYNTAX,
    links.SYNTAX,
    images.SYNTAX,
    footnotes.SYNTAX,
    references.SYNTAX,
    citations.SYNTAX,
    numbers.SYNTAX,
    spans.SYNTAX,
)


class Dialect:
    def __init__(self, syntaxes: Sequence[Syntax] = SYNTAXES) -> None:
        self.md = MarkdownIt("commonmark", {"html": False, "xhtmlOut": False, "maxNesting": 50})
        self.md.enable("strikethrough").disable(["html_block", "html_inline"])
        for syntax in syntaxes:
            if syntax.plugin:
                syntax.plugin(self.md)
        self.converters = {
            kind: convert for syntax in syntaxes for kind, convert in syntax.converters.items()
        }
        self.finishers = [syntax.finish for syntax in syntaxes if syntax.finish]
