"""What can be wrong with a page beyond its own file and its slots."""

from collections.abc import Iterator

from imsyn.core.problems import Mistake, Problem, error, warning
from imsyn.site.claims.typed_figures import doubt_about
from imsyn.site.links import GENERATED_PAGES
from imsyn.site.load import Page
from imsyn.site.notebook import Notebook


def check_page(notebook: Notebook, page: Page) -> Iterator[Problem]:
    outline, document = page.outline, page.document
    source, file = outline.source, notebook.root / outline.source.notes
    if source.kind != "run" and (source.url in GENERATED_PAGES or source.url.startswith("runs/")):
        yield error(f"the site keeps the address {source.url} for itself", "Rename this page.", file)
    if outline.investigation:
        try:
            notebook.targets.resolve_investigation(outline.investigation, outline)
        except Mistake as cause:
            yield error(cause.message, cause.hint, file, document.front.investigation_line)

    for index, block in enumerate(document.blocks):
        for other in notebook.targets.anchors[block.anchor] if block.anchor else []:
            if other.page.source == source and other.index < index:
                hint = f"It is also on line {document.blocks[other.index].line}. Rename one."
                yield error(f"the anchor `{block.anchor}` is used twice", hint, file, block.line)
                break
            if other.page.source != source and not (other.page.draft or outline.draft):
                hint = f"It is also in {other.page.source.notes}. Rename one, or unpublish one."
                yield error(f"the anchor `{block.anchor}` is published twice", hint, file, block.line)
                break

    for figure in document.typed_figures:
        if nearest := doubt_about(notebook, outline, figure):
            message = f"{figure.mean} ±{figure.sd} matches no result; the nearest is {nearest}"
            hint = "Use a live number, or mark a figure from elsewhere as `[…]{source=key}`."
            yield warning(message, hint, file, figure.line)
