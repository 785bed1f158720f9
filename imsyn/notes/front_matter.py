"""The YAML at the top of a notes file."""

import re
from collections.abc import Callable
from datetime import date, datetime
from pathlib import Path

from msgspec import Struct

from imsyn.core.problems import Failure, Mistake, Problem, error
from imsyn.core.schema import fit
from imsyn.core.yamlfile import parse_yaml
from imsyn.notes.comments import without_comments
from imsyn.notes.document import FrontMatter
from imsyn.notes.settings import LLM, Language, Settings, Writer
from imsyn.notes.text import printable

_OPENING = re.compile(r"\s*---[ \t]*\n")
_CLOSING = re.compile(r"^(---|\.\.\.)[ \t]*$", re.MULTILINE)
_PUBLISHED = re.compile(r"^\W*(?<!# )(?<!#)published\W*:", re.MULTILINE | re.IGNORECASE)
_DRAFT = re.compile(
    r"""^[ \t]*(draft[ \t]*:[ \t]*["']?(true|yes|on)|published[ \t]*:[ \t]*["']?(false|no|off))\b""",
    re.MULTILINE | re.IGNORECASE,
)
_SETTING = re.compile(r"^(published|draft|by|investigation):[ \t]*\S+[ \t]*$", re.MULTILINE | re.IGNORECASE)
_WRITER = re.compile(r"^(by|reviewer)[ \t]*:.*", re.MULTILINE)
_TIME = r"(?:[T\s,]+(?:at )?\d{1,2}:\d\d.*)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.](\d{{1,2}})[-/.](\d{{1,2}}){_TIME}|(\d{{4}})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(rf"(\d{{1,2}})[-/.](\d{{1,2}})[-/.](\d{{4}}){_TIME}")


class _Keys(Struct):
    title: str = ""
    published: str = ""
    draft: bool = False
    investigation: str = ""
    by: str | None = None
    reviewed: str | None = None
    reviewer: str = "author"
    lang: Language = ""


def split_front_matter(text: str, file: Path, settings: Settings) -> tuple[FrontMatter, str, list[Problem]]:
    """The front matter, and the text with blank lines in its place so that line numbers hold."""
    if not (opening := _OPENING.match(text)):
        return FrontMatter(writer=settings.writer(settings.by)), text, _stranded_settings(text, file)
    first_line = opening[0].count("\n") + 1
    closing = _CLOSING.search(text, opening.end())
    end = closing.end() if closing else opening.end()
    body = "\n" * text.count("\n", 0, end) + text[end:]
    header = text[opening.end() : closing.start() if closing else None]
    try:
        if not closing:
            raise Failure(
                error("the front matter is never closed", "End it with `---`.", file, first_line - 1)
            )
        return _read(header, file, first_line, settings), body, []
    except Failure as failure:
        # A page meant to be published must fail the build, and its author must not be guessed.
        published = date.min if _PUBLISHED.search(header) else None
        front = FrontMatter(published=published, draft=bool(_DRAFT.search(header)), writer=LLM)
        return front, body, failure.problems


def publication_of(text: str) -> FrontMatter:
    """For its `published` and `draft` alone, which don't depend on who the notebook's writers are."""
    return split_front_matter(_WRITER.sub("", text), Path(), Settings())[0]


def _read(header: str, file: Path, first_line: int, settings: Settings) -> FrontMatter:
    source = parse_yaml(printable(header), file, first_line)
    keys = fit(source, _Keys)
    if keys.published.lower() in ("false", "no", "off"):
        keys.published, keys.draft = "", True
    try:
        published = read_date(keys.published) if keys.published else None
    except ValueError as cause:
        raise Failure(
            source.error(("published",), str(cause), "Write it as year-month-day: 2026-07-05.")
        ) from None

    def writer(key: str, find: Callable[[str], Writer], name: str) -> Writer:
        try:
            return find(name)
        except Mistake as mistake:
            raise Failure(source.error((key,), mistake.message, mistake.hint)) from None

    return FrontMatter(
        title=without_comments(printable(keys.title)).text.strip(),
        published=published,
        draft=keys.draft,
        investigation=keys.investigation.strip("/").removesuffix(".md"),
        investigation_line=source.line(("investigation",)),
        writer=writer("by", settings.writer, settings.by if keys.by is None else keys.by),
        stamp=keys.reviewed,
        reviewer=writer("reviewer", settings.reviewer, keys.reviewer).name,
        lang=keys.lang,
    )


def read_date(text: str) -> date:
    readings = []
    if match := _YEAR_FIRST.fullmatch(text):
        readings = [(" ".join(filter(None, match.groups())), "%Y %m %d")]
    elif match := _YEAR_LAST.fullmatch(text):
        readings = [(" ".join(match.groups()), order) for order in ("%d %m %Y", "%m %d %Y")]
    else:
        words = " ".join(re.findall(r"\d+|(?<!\d)\b[A-Za-z]{3}", text))
        readings = [(words, order) for order in ("%d %b %Y", "%b %d %Y")]
    dates = set()
    for spelling, order in readings:
        try:
            dates.add(datetime.strptime(spelling, order).date())
        except ValueError:
            continue
    if len(dates) > 1:
        raise ValueError(f"the date {text} is ambiguous: it could be {' or '.join(map(str, sorted(dates)))}")
    if not dates:
        raise ValueError(f"`{text}` is not a date")
    return dates.pop()


def _stranded_settings(text: str, file: Path) -> list[Problem]:
    """Front matter that is not at the top would be ignored, and a draft published or LLM text unmarked."""
    top = text[:500].partition("```")[0].partition(":::")[0]
    if match := _SETTING.search(top):
        hint = "Front matter comes first in the file, between two `---` lines."
        return [error(f"`{match[1]}:` has no effect here", hint, file, top.count("\n", 0, match.start()) + 1)]
    return []
