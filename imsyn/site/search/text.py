"""What search indexes: a bare copy of each page, in which every block has a heading."""

import re
from collections.abc import Callable
from html import escape

from imsyn.notes.document import Document
from imsyn.notes.text import UNSPACED, PlainText
from imsyn.notes.tree import Node
from imsyn.site.engine.facts import Table
from imsyn.site.reading.outline import Outline

SEARCH_TEXT = Table("search_text", str, bulky=True)  # by the page's path in the site


def searchable(
    page: Outline, document: Document, text_of: Callable[[list[Node]], PlainText], setup: str
) -> str:
    """`setup` is what a run's record adds to its notes."""
    title = text_of(document.title) if document.title else PlainText(page.name, False)
    sections = [_section("", "", title, text_of([*document.body, *_footnotes(document)]))]
    for block in document.blocks:
        sections.append(_section(block.id, block.kind, text_of(block.title), text_of(block.children)))
    if setup:
        sections.append(
            _section("_setup", "", PlainText("Setup and results", False), PlainText(setup, False))
        )
    by = "llm" if title.has_llm_text else "author"
    meta = (
        f'<i data-pagefind-meta="by:{by}"></i><title data-pagefind-meta="title">{escape(title.text)}</title>'
    )
    return f'<html lang="en"><body>{meta}{"".join(sections)}</body></html>'


def _footnotes(document: Document) -> list[Node]:
    return [node for footnote in document.footnotes for node in footnote.children]


def _spaced(text: str) -> str:
    """Pagefind needs spaces, so each Chinese or Japanese character is a word, as in static/search.js."""
    return text if text.isascii() else " ".join(re.sub(f"[{UNSPACED}]", r" \g<0> ", text).split())


def _section(anchor: str, kind: str, title: PlainText, body: PlainText) -> str:
    """A heading's id holds who wrote the section, so that results can show it, and then its anchor."""
    by = "llm" if title.has_llm_text or body.has_llm_text else "author"
    heading, text = escape(_spaced(title.text) or kind.title()), escape(_spaced(body.text), quote=False)
    return f'<h2 id="{by}/{kind}/{escape(anchor)}">{heading}</h2><p>{text}</p>'
