"""Builds the search index with Pagefind, in parts that the browser joins.

Pagefind needs half a megabyte for each page that it holds at once, and an edit then costs only one part.
"""

import hashlib
import json
import subprocess
import tempfile
from html import escape
from pathlib import Path
from urllib.parse import quote

from imsyn.core.problems import Failure, error
from imsyn.site.engine.facts import Table
from imsyn.site.engine.step import Rule, Step
from imsyn.site.reading.config import CONFIG, PREVIEW
from imsyn.site.reading.outline import CONTENTS
from imsyn.site.search.text import SEARCH_TEXT

FOLDER = "pagefind/"
LIST_OF_PARTS = f"{FOLDER}parts.json"
MAX_PAGES_IN_A_PART = 400

_FIRST_PART = f"{FOLDER}0/"
_ENGINE = ("pagefind.js", "pagefind-worker.js", "wasm.en.pagefind")
_DATA = (".json", ".pf_meta", ".pf_index", ".pf_fragment")
_NO_PAGES = {"index.html": "<body>Home</body>"}  # Pagefind refuses to index nothing

PARTS = Table("search_part", tuple[str, list[str]])  # by its folder: that, and the addresses of its pages


def _divide(step: Step, _preview: bool) -> None:
    if not step.get(CONFIG).search:
        return
    urls = sorted(source.url for kind in ("page", "run") for source in step.gather(CONTENTS, kind))
    first, *rest = _cut(urls)
    parts = {_FIRST_PART: first} | {f"{FOLDER}{_digest(part[0])}/": part for part in rest}
    for folder, part in parts.items():
        step.state(PARTS, folder, (folder, part))
    step.make(LIST_OF_PARTS, json.dumps(list(parts)).encode())


def _cut(urls: list[str]) -> list[list[str]]:
    """Where to cut is decided by the addresses and not by counting, so a new page seldom moves a cut."""
    if len(urls) <= MAX_PAGES_IN_A_PART:
        return [urls]
    margin = max(MAX_PAGES_IN_A_PART // 4, 1)
    at = min(range(margin, len(urls) - margin + 1), key=lambda index: _digest(urls[index]))
    return _cut(urls[:at]) + _cut(urls[at:])


def _digest(url: str) -> str:
    return hashlib.blake2s(url.encode(), digest_size=5).hexdigest()


def _index_part(step: Step, part: tuple[str, list[str]]) -> None:
    from pagefind_bin import get_executable

    folder, urls = part
    texts = {url: text for url in urls if (text := step.find(SEARCH_TEXT, url))} or _NO_PAGES
    with tempfile.TemporaryDirectory() as temporary:
        site, output = Path(temporary), Path(temporary, "pagefind")
        # Flat and numbered, with the real address as metadata: Pagefind would mangle some file names.
        for number, (url, html) in enumerate(texts.items()):
            address = f'<i data-url="{escape(quote(url))}" data-pagefind-meta="url[data-url]"></i></body>'
            (site / f"{number}.html").write_text(html.replace("</body>", address), encoding="utf-8")
        command = [get_executable(), "--site", site, "--silent", "--force-language", "en"]
        if (done := subprocess.run(command, cwd=site, capture_output=True, text=True)).returncode:
            step.is_volatile = True  # it may work next time
            hint = "`search: false` in site.yaml builds without it."
            raise Failure(error(f"the search index failed: {done.stderr.strip()}", hint))
        wanted = _DATA + _ENGINE * (folder == _FIRST_PART)
        for file in output.rglob("*"):
            if file.name.endswith(wanted):
                step.make(folder + file.relative_to(output).as_posix(), file.read_bytes())


DIVIDE_FOR_SEARCH = Rule("divide", PREVIEW, _divide)
INDEX_PART = Rule("index", PARTS, _index_part)
