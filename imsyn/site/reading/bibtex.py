"""BibTeX's fields, as Zotero, DBLP, arXiv and Google Scholar write them, made into text."""

import html
import re
from urllib.parse import quote, unquote

from bibtexparser.middlewares.names import (
    NameParts,
    parse_single_name_into_parts,
    split_multiple_persons_names,
)
from pylatexenc.latex2text import LatexNodes2Text, MacroTextSpec, get_default_latex_context_db

from imsyn.notes.text import UNSPACED

MAX_AUTHORS = 10

_VENUES = ("journal", "journaltitle", "booktitle", "eventtitle", "school", "institution")
_LESSER_VENUES = ("publisher", "howpublished", "note")
_ARCHIVES = {
    "arxiv": "https://arxiv.org/abs/",
    "pmid": "https://pubmed.ncbi.nlm.nih.gov/",
    "pubmed": "https://pubmed.ncbi.nlm.nih.gov/",
    "pmcid": "https://pmc.ncbi.nlm.nih.gov/articles/",
    "jstor": "https://www.jstor.org/stable/",
    "hdl": "https://hdl.handle.net/",
    "hal": "https://hal.science/",
}
_ARXIV_ID = r"\d{4}\.\d{4,5}(?:v\d+)?|[a-z-]+(?:\.[A-Z]{2})?/\d{7}"
_ADDRESS = re.compile(r"(?:\\url\{)?(https?://[^\s{}]+)\}?")
_SYMBOLS = {
    **{name: name for name in ("LaTeX", "TeX", "BibTeX")},
    **{"textasciicircum": "^", "textunderscore": "_", "textless": "<", "textgreater": ">", "textbar": "|"},
    **{"textquotesingle": "'", "textquotedbl": '"', "textbackslash": "\\", "textasciitilde": "~"},
}


def _decoder() -> LatexNodes2Text:
    context = get_default_latex_context_db()
    macros = [MacroTextSpec(name, text) for name, text in _SYMBOLS.items()]
    macros += [MacroTextSpec(name, discard=False) for name in ("texttt", "textsf", "textup", "mbox")]
    context.add_context_category("bibliography", prepend=True, macros=macros)
    return LatexNodes2Text(context)


_DECODER = _decoder()


def as_text(latex: str) -> str:
    """LaTeX would choke on a bare `%`, `&` or `$`, but exports are full of them, and of HTML."""
    latex = re.sub(r"</?(?:i|b|em|sub|sup|scp)>", "", _ADDRESS.sub("", latex))
    latex = re.sub(r"\\?(&(?:amp|lt|gt|quot|#\d+);)", lambda entity: html.unescape(entity[1]), latex)
    if not re.search(r"[\\$~`]|--|''", latex):  # the decoder is slow, and libraries are large
        return " ".join(latex.replace("{", "").replace("}", "").split())
    is_price = len(re.findall(r"(?<!\\)\$", latex)) % 2 or re.search(r"\$\d[^$\\^]*\s\$\d", latex)
    latex = re.sub(r"(?<!\\)[%&#$]" if is_price else r"(?<!\\)[%&#]", r"\\\g<0>", latex)
    return " ".join(_DECODER.latex_to_text(latex).split())


def names(written: str) -> tuple[str, str]:
    """As a citation gives them, and as the list of references does."""
    everyone = split_multiple_persons_names(written)
    listed = [name for name in everyone if name.strip(", ").lower() not in ("", "others", "et al.")]
    people = [parse_single_name_into_parts(name, strict=False) for name in listed[:MAX_AUTHORS]]
    if not people:
        return "", ""
    surnames = [as_text(" ".join([*person.von, *person.last])) for person in people]
    full = [_full_name(person) for person in people]
    has_more = len(everyone) > len(people)
    short = f"{surnames[0]} et al." if has_more or len(people) > 2 else " and ".join(surnames)
    if has_more:
        return short, f"{', '.join(full)} et al."
    return short, " and ".join(filter(None, [", ".join(full[:-1]), full[-1]]))


def _full_name(person: NameParts) -> str:
    family_first = "".join([*person.last, *person.first])
    if person.first and re.fullmatch(rf"[{UNSPACED}\uac00-\ud7a3]+", family_first):  # with Korean
        return family_first
    return as_text(" ".join([*person.first, *person.von, *person.last, *person.jr]))


def year(fields: dict[str, str]) -> str:
    return as_text(fields.get("year", "")) or fields.get("date", "")[:4]


def venue(fields: dict[str, str]) -> str:
    archive, number = _eprint(fields)
    preprint = f"arXiv:{number}" if archive == "arxiv" else ""
    written = [*map(fields.get, _VENUES), preprint, *map(fields.get, _LESSER_VENUES)]
    return next(filter(None, (as_text(each).strip(" .,:") for each in written if each)), "")


def address(fields: dict[str, str]) -> str:
    url, doi, *notes = (_verbatim(fields.get(key, "")) for key in ("url", "doi", "howpublished", "note"))
    archive, number = _eprint(fields)
    if found := _ADDRESS.match(url):
        return found[1]
    if found := re.search(r"10\.\d+/\S+", doi):
        return f"https://doi.org/{quote(unquote(found[0]), safe='/():;')}"
    if archive in _ARCHIVES:
        return _ARCHIVES[archive] + quote(number)
    found = _ADDRESS.search(" ".join([number, *notes]))
    return found[1].rstrip(".,") if found else ""


def _eprint(fields: dict[str, str]) -> tuple[str, str]:
    """Its archive, and its number there. Google Scholar and DBLP give arXiv's in other fields."""
    number = _verbatim(fields.get("eprint", ""))
    archive = _verbatim(fields.get("eprinttype") or fields.get("archiveprefix", "")).lower()
    if number and archive not in ("", "arxiv"):
        return archive, number
    elsewhere = " ".join(fields.get(key, "") for key in ("journal", "volume", "number", "note"))
    found = re.fullmatch(rf"(?i:arxiv:)?({_ARXIV_ID})", number) or re.search(
        rf"(?i:arxiv: ?|\babs/)({_ARXIV_ID})", elsewhere
    )
    return ("arxiv", found[1] if found else number) if found or (archive and number) else ("", number)


def _verbatim(latex: str) -> str:
    return re.sub(r"\\url|\\(?=[_%&#~$])|[{}]", "", latex.replace("\\textunderscore", "_"))
