"""Which files may leave the notebook, and where a relative link leads in the site."""

import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from imsyn.core.files import read_text
from imsyn.core.problems import Failure, Mistake, Problem, error, warning
from imsyn.notes.comments import has_unclosed_percent_signs, without_comments
from imsyn.notes.media import medium_of
from imsyn.record.provenance import stale_figures
from imsyn.site.checking.repository import address_in_repository
from imsyn.site.engine.step import Step
from imsyn.site.reading.outline import AT_URL, OUTLINES, Outline
from imsyn.site.reading.sources import base_of, source_of
from imsyn.site.reading.trials import results_of

GENERATED_PAGES = ("runs/index.html", "hypotheses.html", "graph.html", "how-to-read.html", "404.html")
_GENERATED_FILES = ("index.html", "feed.xml", "llms.txt", "graph-data.js", *GENERATED_PAGES)
_GENERATED_FOR_A_RUN = ("manifest.json", "results.csv", "results.json")
# Markdown, but for what is published with a run as its data.
_PROSE = re.compile(r"(?!runs/[^/]+/(files|images)/).*\.md", re.IGNORECASE)
_STALE_FIGURE = (
    b'<svg xmlns="http://www.w3.org/2000/svg" width="480" height="80">'
    b'<rect width="480" height="80" fill="#eee"/>'
    b'<text x="240" y="45" text-anchor="middle" font-family="sans-serif">'
    b"This figure has not been drawn since the trials changed.</text></svg>"
)


def follow_link(step: Step, page: Outline, address: str) -> str:
    """The address in the site of what a page's notes link to. A file that the site lacks is added to it."""
    parts = urlsplit(address)
    path = linked_file(step, page, address)
    if in_repository := _source_address(step, page, path):
        return in_repository + f"#{parts.fragment}" * bool(parts.fragment)
    url, file = _place_in_site(step, page, path)
    if file and _is_stale_figure(step, url):
        hint = f"`imsyn exp plot {url.split('/')[1]}` draws it again."
        step.report(warning("this figure was drawn from other trials, so it is not shown", hint, file))
        url = f"{url}.stale.svg"
        if page.shown:
            step.make(url, _STALE_FIGURE)
    elif file and page.shown:
        step.make(url, _public_copy(file) if _PROSE.fullmatch(url) else file)
    suffix = "".join(mark + part for mark, part in (("?", parts.query), ("#", parts.fragment)) if part)
    return base_of(page.source.url) + quote(url) + suffix


def _public_copy(markdown: Path) -> bytes:
    source = without_comments(read_text(markdown))
    for mistake, line in source.mistakes:  # or the copy would lack more than its comments
        raise Mistake(f"in its line {line}, {mistake.message}", mistake.hint)
    if has_unclosed_percent_signs(source.text):
        raise Mistake(
            "a `%%` comment in it is never closed", "End it with `%%`, or write `\\%%` to show the signs."
        )
    return source.text.encode()


def _is_stale_figure(step: Step, url: str) -> bool:
    match url.split("/"):
        case ["runs", run, "images", file] if page := step.find(OUTLINES, f"runs/{run}"):
            with suppress(Failure):  # a run that can't be read is reported with its own page
                return file in stale_figures(results_of(step, page.source))
    return False


def linked_file(step: Step, page: Outline, address: str) -> Path:
    """A path that begins with `/` is from the notebook's root, as it is on GitHub."""
    written = unquote(urlsplit(address).path).replace("\0", "")
    folder = step.root if written.startswith("/") else (step.root / page.source.notes).parent
    return Path(os.path.normpath(folder / written.lstrip("/")))


def _source_address(step: Step, page: Outline, path: Path) -> str | None:
    """Code is best read in its repository, and a run's as it was when the run was made."""
    is_in_site = any(path.is_relative_to(step.root / folder) for folder in ("runs", "site_src"))
    if is_in_site or medium_of(quote(path.name)) or path.suffix.lower() in (".pdf", ".html"):
        return None
    commit = None
    if page.source.kind == "run":
        with suppress(Failure):  # a run that can't be read is reported with its own page
            code = results_of(step, page.source).manifest.code
            commit = code and code.commit
    return address_in_repository(step, path, commit or "")


def _place_in_site(step: Step, page: Outline, path: Path) -> tuple[str, Path | None]:
    """Its path in the site, and the file to copy there unless the site has it anyway."""
    root = step.root
    if not (path.is_relative_to(root) and (real := step.real_path(path)).is_relative_to(root)):
        hint = "Copy the file in, and link to it by a relative path."
        raise Mistake("it leads outside the notebook", hint)
    name = path.relative_to(root).as_posix()
    for each in (name, real.relative_to(root).as_posix()):
        _refuse_private(step, each, page.draft)

    url = name.removeprefix("site_src/") if name.startswith(("runs/", "site_src/")) else f"linked/{name}"
    if (source := source_of(name)) and step.find(OUTLINES, source.path):
        if name in (source.notes, source.path):
            return source.url, None
        if name.removeprefix(f"{source.path}/") in _GENERATED_FOR_A_RUN:
            return url, None
    if url in _GENERATED_FILES or any(not other.draft for other in step.gather(AT_URL, url)):
        return url, None
    if step.exists(path) and real.is_dir():
        return _page_of_folder(step, page, path), None
    if not (step.exists(path) and real.is_file()):
        raise Mistake("there is no such file", "Paths are relative to the notes file.")
    if name.startswith(("site_src/linked/", "site_src/runs/")) and step.exists(
        root / url.removeprefix("linked/")
    ):
        raise Mistake(f"{url.removeprefix('linked/')} has the same address in the site", "Move one of them.")
    return url, real


def _page_of_folder(step: Step, page: Outline, folder: Path) -> str:
    if folder in (step.root, step.root / "site_src", step.root / "runs"):
        return "runs/index.html" if folder == step.root / "runs" else "index.html"
    name = folder.relative_to(step.root).as_posix()
    for notes in (f"{name}/README.md", f"{name}/readme.md", f"{name}/index.md", f"{name}.md"):
        if step.find(OUTLINES, notes):
            return _place_in_site(step, page, step.root / notes)[0]
    hint = "Link to a file in it. A folder needs a README.md in site_src/, or a public repository outside it."
    raise Mistake("it is a folder that has no page", hint)


def may_publish(step: Step, path: Path, from_draft: bool = False) -> bool:
    """Whether what a path really leads to, through any symbolic link, may leave the notebook."""
    real = step.real_path(path)
    if not (real.is_relative_to(step.root) and step.exists(real)):
        return False
    try:
        _refuse_private(step, real.relative_to(step.root).as_posix(), from_draft)
    except Mistake:
        return False
    return True


def unpublishable(link: Path) -> Problem:
    return error("this is a link to something that can't be published", "Copy the file in.", link)


def _refuse_private(step: Step, name: str, from_draft: bool) -> None:
    parts = name.split("/")
    if any(part.startswith(".") for part in parts) or (parts[0] == "runs" and "work" in parts[2:4]):
        raise Mistake("hidden files and work/ are never published", "Copy the file into the run's files/.")
    if (
        parts[0] == "runs"
        and parts[1:]
        and parts[1].startswith("_")
        and parts[-1] in ("notes.md", "registered.md")
    ):
        raise Mistake("an archived run's notes are never published", "Bring the run back, or remove this.")
    source = source_of(name)
    if source and not from_draft and (owner := step.find(OUTLINES, source.path)) and owner.draft:
        hint = f"Publish {source.notes}, or remove this."
        raise Mistake("it is part of a draft, and this page is published", hint)
