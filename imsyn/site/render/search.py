"""Full-text search. Pagefind indexes a bare copy of each page, in which every block has a heading."""

import subprocess
import tempfile
from collections.abc import Mapping
from html import escape
from pathlib import Path
from urllib.parse import quote

from imsyn.core.problems import Failure, error
from imsyn.site.render.context import TAGS, Files
from imsyn.site.render.notes_view import NotesView, ProseView
from imsyn.site.render.record_view import RecordView


def searchable(notes: NotesView, record: RecordView | None) -> str:
    """A heading's id holds who wrote the section, so that results can show it, and then its anchor."""
    loose = [item for item in notes.opening.body + notes.findings.body if isinstance(item, ProseView)]
    sections = [_section("", "", notes.title, notes.by, loose + notes.footnotes)]
    for block in notes.blocks:
        own = [item for item in block.body if isinstance(item, ProseView)]
        sections.append(_section(block.id, block.kind, block.title, block.by, own))
    if record:
        manifest = record.manifest
        words = [manifest.name, manifest.metric, *(arm.row.arm for arm in record.arms[:100])]
        words += (entry.shared for entry in record.setup)
        sections.append(f'<h2 id="author//_setup">Setup and results</h2><p>{escape(" · ".join(words))}</p>')
    title = TAGS.sub("", notes.title)
    meta = f'<i data-pagefind-meta="by:{notes.by}"></i><title data-pagefind-meta="title">{title}</title>'
    return f'<html lang="en"><body>{meta}{"".join(sections)}</body></html>'


def _section(anchor: str, kind: str, title: str, by: str, prose: list[ProseView]) -> str:
    text = "\n".join(item.html for item in prose)
    if any(item.by == "llm" for item in prose) or 'data-by="llm"' in title + text:
        by = "llm"
    heading = TAGS.sub("", title) or kind.title()
    return f'<h2 id="{by}/{kind}/{escape(anchor)}">{heading}</h2><p>{TAGS.sub("", text)}</p>'


def search_index(pages: Mapping[str, str]) -> Files:
    """From each page's searchable copy, by its path in the site."""
    from pagefind_bin import get_executable

    with tempfile.TemporaryDirectory() as temporary:
        site = Path(temporary)
        # Flat and numbered, with the real address as metadata: Pagefind would mangle some file names.
        for number, (url, html) in enumerate(sorted((pages or {"index.html": "<body>Home</body>"}).items())):
            address = f'<i data-url="{escape(quote(url))}" data-pagefind-meta="url[data-url]"></i></body>'
            (site / f"{number}.html").write_text(html.replace("</body>", address), encoding="utf-8")
        command = [get_executable(), "--site", site, "--silent", "--force-language", "en"]
        if (done := subprocess.run(command, cwd=site, capture_output=True, text=True)).returncode:
            raise Failure(
                error(
                    f"the search index failed: {done.stderr.strip()}",
                    "`search: false` in site.yaml builds without it.",
                )
            )
        return {
            file.relative_to(site).as_posix(): file.read_bytes()
            for file in (site / "pagefind").rglob("*")
            if file.is_file() and not file.name.endswith(("-ui.js", "-ui.css", "-highlight.js"))
        }
