"""Which files may leave the notebook, and where a relative link leads in the site."""

import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from imsyn.core.problems import Failure, Mistake, Problem, error, warning
from imsyn.record.provenance import stale_figures
from imsyn.site.engine.step import Step
from imsyn.site.reading.outline import AT_URL, OUTLINES, Outline
from imsyn.site.reading.sources import base_of, source_of
from imsyn.site.reading.trials import results_of

GENERATED_PAGES = ("runs/index.html", "hypotheses.html", "graph.html", "how-to-read.html", "404.html")
_GENERATED_FILES = ("index.html", "feed.xml", "llms.txt", "graph-data.js", *GENERATED_PAGES)
_GENERATED_FOR_A_RUN = ("manifest.json", "results.csv", "results.json")
_STALE_FIGURE = (
    b'<svg xmlns="http://www.w3.org/2000/svg" width="480" height="80">'
    b'<rect width="480" height="80" fill="#eee"/>'
    b'<text x="240" y="45" text-anchor="middle" font-family="sans-serif">'
    b"This figure has not been drawn since the trials changed.</text></svg>"
)


def follow_link(step: Step, page: Outline, address: str) -> str:
    """The address in the site of what a page's notes link to. A file that the site lacks is added to it."""
    parts = urlsplit(address)
    relative = unquote(parts.path).replace("\0", "")
    path = Path(os.path.normpath((step.root / page.source.notes).parent / relative))
    url, file = _place_in_site(step, page, path)
    if file and _is_stale_figure(step, url):
        hint = f"`imsyn exp plot {url.split('/')[1]}` draws it again."
        step.report(warning("this figure was drawn from other trials, so it is not shown", hint, file))
        url = f"{url}.stale.svg"
        if page.shown:
            step.make(url, _STALE_FIGURE)
    elif file and page.shown:
        step.make(url, file)
    suffix = "".join(mark + part for mark, part in (("?", parts.query), ("#", parts.fragment)) if part)
    return base_of(page.source.url) + quote(url) + suffix


def _is_stale_figure(step: Step, url: str) -> bool:
    match url.split("/"):
        case ["runs", run, "images", file] if page := step.find(OUTLINES, f"runs/{run}"):
            with suppress(Failure):  # a run that can't be read is reported with its own page
                return file in stale_figures(results_of(step, page.source))
    return False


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
    if not (step.exists(path) and real.is_file()):
        raise Mistake("there is no such file", "Paths are relative to the notes file.")
    return url, real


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
    source = source_of(name)
    if source and not from_draft and (owner := step.find(OUTLINES, source.path)) and owner.draft:
        hint = f"Publish {source.notes}, or remove this."
        raise Mistake("it is part of a draft, and this page is published", hint)
