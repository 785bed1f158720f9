"""site_src/references.bib."""

import logging
import re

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
    from bibtexparser import entrypoint, middlewares  # slow, and many notebooks cite nothing

    logging.getLogger("bibtexparser").setLevel(logging.CRITICAL)
    library = entrypoint.parse_string(read_text(file), append_middleware=[middlewares.NormalizeFieldKeys()])
    for block in library.failed_blocks:
        message = f"this entry can't be read: {block.error}".rstrip(": ")
        step.report(error(message, "Check its key, braces and commas.", file, (block.start_line or 0) + 1))
    # Names and addresses are taken before LaTeX is decoded, which would drop their braces and tildes.
    written = {
        entry.key: {field.key: str(field.value) for field in entry.fields} for entry in library.entries
    }
    decoded = middlewares.LatexDecodingMiddleware().transform(library)
    for entry in decoded.entries:
        fields = {field.key: " ".join(str(field.value).split()) for field in entry.fields}
        step.state(WORKS, entry.key, _work(written[entry.key], fields))
    step.state(WORK_KEYS, "", list(written))


def _work(written: dict[str, str], fields: dict[str, str]) -> Work:
    authors = fields.get("author") or fields.get("editor", "")
    if re.fullmatch(r"\{[^{}]*\}", written.get("author", "")):  # an organisation
        names = surnames = [authors]
    else:
        parts = [name.split(",") for name in authors.split(" and ") if name.strip(", ")]
        names = [" ".join(reversed(name)).strip() for name in parts]
        surnames = [name[0] if name[1:] else name[0].split()[-1] for name in parts]
    title = fields.get("title", "")
    many = len(surnames) > 2 or "others" in surnames
    venues = ("journal", "booktitle", "publisher", "howpublished", "note")
    return Work(
        short=f"{surnames[0]} et al." if many else " and ".join(surnames) or title,
        authors=" and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]])),
        year=fields.get("year") or fields.get("date", "")[:4],
        title=title,
        venue=next((fields[key] for key in venues if key in fields), ""),
        url=_address(written),
    )


def _address(written: dict[str, str]) -> str:
    if (url := written.get("url", "").replace("\\_", "_")).startswith(("https://", "http://")):
        return url
    doi, eprint = written.get("doi"), written.get("eprint")
    return f"https://doi.org/{doi}" if doi else f"https://arxiv.org/abs/{eprint}" if eprint else ""


READ_BIBLIOGRAPHY = Rule("bibliography", PREVIEW, _read_bibliography)
