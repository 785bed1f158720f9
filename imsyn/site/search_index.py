"""Builds the search index with Pagefind, in parts that the browser joins.

Pagefind needs half a megabyte for each page that it holds at once, and an edit then costs only one part.
"""

import json
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from html import escape
from pathlib import Path
from urllib.parse import quote

from imsyn.core.machine import usable_cores
from imsyn.core.problems import Failure, error
from imsyn.site.render.context import Files

FOLDER = "pagefind/"
PAGES_IN_A_PART = 512
MAX_AT_ONCE = 4

Texts = Mapping[str, str]  # each page's searchable copy, by its path in the site
_ENGINE = ("pagefind.js", "pagefind-worker.js", "wasm.en.pagefind")
_DATA = (".json", ".pf_meta", ".pf_index", ".pf_fragment")


def split(texts: Texts) -> dict[str, Texts]:
    """By each part's folder. New runs sort last, so they leave the earlier parts as they were."""
    pages = sorted(texts.items()) or [("index.html", "<body>Home</body>")]
    starts = range(0, len(pages), PAGES_IN_A_PART)
    return {f"{FOLDER}{n}/": dict(pages[start : start + PAGES_IN_A_PART]) for n, start in enumerate(starts)}


def listing(parts: Mapping[str, Texts]) -> Files:
    return {f"{FOLDER}parts.json": json.dumps(list(parts)).encode()}


def index(parts: Mapping[str, Texts]) -> Iterator[tuple[str, Files]]:
    with ThreadPoolExecutor(min(usable_cores(), MAX_AT_ONCE)) as pool:
        yield from zip(parts, pool.map(_index_part, parts, parts.values()), strict=True)


def _index_part(folder: str, texts: Texts) -> Files:
    from pagefind_bin import get_executable

    with tempfile.TemporaryDirectory() as temporary:
        site, output = Path(temporary), Path(temporary, "pagefind")
        # Flat and numbered, with the real address as metadata: Pagefind would mangle some file names.
        for number, (url, html) in enumerate(texts.items()):
            address = f'<i data-url="{escape(quote(url))}" data-pagefind-meta="url[data-url]"></i></body>'
            (site / f"{number}.html").write_text(html.replace("</body>", address), encoding="utf-8")
        command = [get_executable(), "--site", site, "--silent", "--force-language", "en"]
        if (done := subprocess.run(command, cwd=site, capture_output=True, text=True)).returncode:
            hint = "`search: false` in site.yaml builds without it."
            raise Failure(error(f"the search index failed: {done.stderr.strip()}", hint))
        wanted = _DATA + _ENGINE * (folder == f"{FOLDER}0/")
        files = (file for file in output.rglob("*") if file.name.endswith(wanted))
        return {folder + file.relative_to(output).as_posix(): file.read_bytes() for file in files}
