"""Which files may leave the notebook, and where a relative link leads in the site."""

import os
from pathlib import Path
from urllib.parse import unquote, urlsplit

from imsyn.core.problems import Mistake
from imsyn.site.notebook import Notebook
from imsyn.site.outline import Outline
from imsyn.site.sources import source_of

GENERATED_PAGES = ("runs/index.html", "hypotheses.html", "graph.html", "how-to-read.html", "404.html")


def linked_path(notebook: Notebook, page: Outline, address: str) -> Path:
    """What an address in a page's notes names on disk."""
    relative = unquote(urlsplit(address).path).replace("\0", "")
    return Path(os.path.normpath((notebook.root / page.source.notes).parent / relative))


def place_in_site(notebook: Notebook, page: Outline, path: Path) -> tuple[str, Path | None]:
    """Its path in the site, and the file to copy there unless the site has it anyway."""
    root = notebook.root
    real = Path(os.path.realpath(path))
    if not (path.is_relative_to(root) and real.is_relative_to(root)):
        raise Mistake("it leads outside the notebook", "Copy the file in, and link to it by a relative path.")
    for name in {path.relative_to(root).as_posix(), real.relative_to(root).as_posix()}:
        _refuse_private(notebook, name, page.draft)
    name = path.relative_to(root).as_posix()
    url = name.removeprefix("site_src/") if name.startswith(("runs/", "site_src/")) else f"linked/{name}"
    source = source_of(name)
    if source and source in notebook.targets.nodes and name in (source.notes, source.path):
        return source.url, None
    is_page = url in notebook.urls and not notebook.urls[url].draft
    if is_page or url in ("index.html", *GENERATED_PAGES):
        return url, None
    if not os.path.isfile(real):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        raise Mistake("there is no such file", "Paths are relative to the notes file.")
    # A run's page publishes its manifest itself, cleaned of credentials.
    return url, None if source and name == f"{source.path}/manifest.json" else real


def may_publish(notebook: Notebook, path: Path, from_draft: bool = False) -> bool:
    """Whether what a path really leads to, through any symbolic link, may leave the notebook."""
    real = Path(os.path.realpath(path))
    if not real.is_relative_to(notebook.root) or not real.exists():
        return False
    try:
        _refuse_private(notebook, real.relative_to(notebook.root).as_posix(), from_draft)
    except Mistake:
        return False
    return True


def _refuse_private(notebook: Notebook, name: str, from_draft: bool) -> None:
    parts = name.split("/")
    if any(part.startswith(".") for part in parts) or (parts[0] == "runs" and "work" in parts[2:4]):
        raise Mistake("hidden files and work/ are never published", "Copy the file into the run's files/.")
    source = source_of(name)
    nodes = notebook.targets.nodes.get(source) if source else None
    if source and nodes and nodes[-1].page.draft and not from_draft:
        hint = f"Publish {source.notes}, or remove this."
        raise Mistake("it is part of a draft, and this page is published", hint)
