"""site_src/references.bib."""

import logging

from msgspec import Struct

from imsyn.core.files import read_text
from imsyn.core.problems import error
from imsyn.site.engine.facts import Table
from imsyn.site.engine.step import Rule, Step
from imsyn.site.reading.config import PREVIEW


class Work(Struct):
    short: str  # Hobbs and McCoy
    authors: str
    year: str
    title: str
    venue: str
    url: str

    def label(self, words_before: str = "") -> str:
        """Only the year, where the sentence has just named the authors."""
        is_named = self.year and words_before.endswith(self.short)
        return self.year if is_named else f"{self.short} {self.year}".strip()


WORKS = Table("work", Work)  # by key
WORK_KEYS = Table("work_keys", list[str])


def _read_bibliography(step: Step, _preview: bool) -> None:
    file = step.root / "site_src/references.bib"
    if not step.exists(file):
        return
    from bibtexparser import entrypoint  # slow, and many notebooks cite nothing

    from imsyn.site.reading import bibtex

    logging.getLogger("bibtexparser").setLevel(logging.CRITICAL)
    library = entrypoint.parse_string(read_text(file))
    for block in library.failed_blocks:
        message = f"this entry can't be read: {block.error}".rstrip(": ")
        step.report(error(message, "Check its key, braces and commas.", file, (block.start_line or 0) + 1))
    entries = {
        entry.key: {
            _name(field.key): text for field in entry.fields if (text := " ".join(str(field.value).split()))
        }
        for entry in library.entries
    }
    for key, own in entries.items():
        fields = entries.get(own.get("crossref", ""), {}) | own
        title = bibtex.as_text(fields.get("title", ""))
        short, authors = bibtex.names(fields.get("author") or fields.get("editor", ""))
        year, venue, url = bibtex.year(fields), bibtex.venue(fields), bibtex.address(own)
        step.state(WORKS, key, Work(short or title or key, authors, year, title, venue, url))
    step.state(WORK_KEYS, "", list(entries))


def _name(key: str) -> str:
    """The parser leaves a comment between two fields in the key of the second."""
    return key.rpartition("\n")[2].strip().lower()


READ_BIBLIOGRAPHY = Rule("bibliography", PREVIEW, _read_bibliography)
