"""site_src/references.bib."""

import logging
import re
from pathlib import Path

from msgspec import Struct

from imsyn.core.files import read_text
from imsyn.core.problems import Failure, Problem, error


class Work(Struct):
    label: str  # Hobbs and McCoy 2026
    authors: str
    year: str
    title: str
    venue: str
    url: str


def read_bibliography(root: Path) -> tuple[dict[str, Work], list[Problem]]:
    file = root / "site_src/references.bib"
    if not file.exists():
        return {}, []
    from bibtexparser import entrypoint, middlewares  # slow, and many notebooks cite nothing

    logging.getLogger("bibtexparser").setLevel(logging.CRITICAL)
    try:
        library = entrypoint.parse_string(
            read_text(file), append_middleware=[middlewares.NormalizeFieldKeys()]
        )
    except Failure as failure:
        return {}, failure.problems
    problems = [
        error(
            f"this entry can't be read: {block.error}".rstrip(": "),
            "Check its key, braces and commas.",
            file,
            (block.start_line or 0) + 1,
        )
        for block in library.failed_blocks
    ]
    # Names and addresses are taken before LaTeX is decoded, which would drop their braces and tildes.
    written = {
        entry.key: {field.key: str(field.value) for field in entry.fields} for entry in library.entries
    }
    decoded = middlewares.LatexDecodingMiddleware().transform(library)
    return {
        entry.key: _work(
            written[entry.key], {field.key: " ".join(str(field.value).split()) for field in entry.fields}
        )
        for entry in decoded.entries
    }, problems


def _work(written: dict[str, str], fields: dict[str, str]) -> Work:
    authors = fields.get("author") or fields.get("editor", "")
    is_organisation = re.fullmatch(r"\{[^{}]*\}", written.get("author", ""))
    names = [authors] if is_organisation else [name for name in authors.split(" and ") if name.strip(", ")]
    surnames = [
        name if is_organisation else name.split(",")[0] if "," in name else name.split()[-1] for name in names
    ]
    many = len(surnames) > 2 or "others" in surnames
    year = fields.get("year") or fields.get("date", "")[:4]
    short = f"{surnames[0]} et al." if many else " and ".join(surnames) or fields.get("title", "")
    url = written.get("url", "").replace("\\_", "_")
    if not url.startswith(("https://", "http://")):
        doi, eprint = written.get("doi"), written.get("eprint")
        url = f"https://doi.org/{doi}" if doi else f"https://arxiv.org/abs/{eprint}" if eprint else ""
    venue = next(
        (
            fields[key]
            for key in ("journal", "booktitle", "publisher", "howpublished", "note")
            if key in fields
        ),
        "",
    )
    in_order = [" ".join(reversed(name.split(", "))) if not is_organisation else name for name in names]
    return Work(f"{short} {year}".strip(), ", ".join(in_order), year, fields.get("title", ""), venue, url)
