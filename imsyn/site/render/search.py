"""What search indexes: a bare copy of each page, in which every block has a heading."""

from html import escape

from imsyn.site.render.context import TAGS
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
