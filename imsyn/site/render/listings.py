"""The pages and files that belong to the whole notebook and not to one source."""

import itertools
import json
from collections.abc import Callable
from datetime import date

from markupsafe import Markup

from imsyn.core.files import read_text
from imsyn.core.problems import Failure
from imsyn.site.links import may_publish
from imsyn.site.render.attachments import unpublishable
from imsyn.site.render.context import Context, Files, Rendered, plain_text
from imsyn.site.render.summaries import conclusions, entry, home_summary

FEED_ENTRIES = 50


def render_listing(context: Context, name: str) -> Rendered:
    try:
        return Rendered(LISTINGS[name](context))
    except Failure as failure:
        return Rendered(problems=failure.problems)


def _page(context: Context, url: str, template: str = "", **view: object) -> Files:
    return {url: context.page(template or url, url, **view)}


def _home(context: Context) -> Files:
    if any(page.source.url == "index.html" for page in context.notebook.shown):
        return {}
    return _page(context, "index.html", "home.html", home=home_summary(context), notes=None, titled=False)


def _runs(context: Context) -> Files:
    notebook = context.notebook
    entries = [entry(context, page) for page in notebook.runs]
    choices = {
        "investigation": list(notebook.investigations),
        "status": sorted({each.status for each in entries}),
        "metric": sorted({each.run.metric for each in entries if each.run}),
    }
    return _page(context, "runs/index.html", "runs.html", entries=entries, choices=choices)


def _hypotheses(context: Context) -> Files:
    notebook = context.notebook
    pages = [*notebook.runs, *(page for page in notebook.shown if not page.run)]
    entries = [each for page in pages if (each := entry(context, page, ["hypothesis"])).claims]
    verdicts = [claim.verdict.verdict for each in entries for claim in each.claims if claim.verdict]
    tally = {verdict: verdicts.count(verdict) for verdict in ("supported", "refuted", "inconclusive")}
    total = sum(len(each.claims) for each in entries)
    return _page(context, "hypotheses.html", entries=entries, tally=tally, total=total)


def _graph(context: Context) -> Files:
    """Its data is a script and not JSON, because only scripts load on a page opened from disk."""
    notebook, graph = context.notebook, context.notebook.graph
    nodes = [node for node in notebook.nodes() if graph.incoming.get(node) or graph.outgoing.get(node)]
    numbers = {node: number for number, node in enumerate(nodes)}
    pages = {page.source: page for page in (node.page for node in nodes)}
    page_numbers = {source: number for number, source in enumerate(pages)}
    data = {
        "investigations": {
            name: plain_text(context.quote_page(page).title) for name, page in notebook.investigations.items()
        },
        "pages": [
            [
                context.quote_page(page).url,
                page.run.name if page.run else source.id,
                source.id if source.kind == "investigation" else page.investigation,
            ]
            for source, page in pages.items()
        ],
        "nodes": [
            [
                page_numbers[node.page.source],
                (quote := context.quote(node)).url.partition("#")[2],
                node.kind,
                plain_text(quote.title),
                "llm" if quote.has_llm_text else "author",
                [numbers[target] for target in graph.outgoing.get(node, [])],
            ]
            for node in nodes
        ],
    }
    script = f"window.imsynGraph={json.dumps(data, separators=(',', ':'))};\n"
    return _page(context, "graph.html") | {"graph-data.js": script.encode()}


def _for_machines(context: Context) -> Files:
    notebook = context.notebook
    runs = [
        (entry(context, page), list(itertools.islice(conclusions(context, [page]), 5)))
        for page in notebook.runs
    ]
    others = [context.quote_page(page) for page in notebook.shown if not page.run]
    updated = max((page.day for page in notebook.runs), default=date(1970, 1, 1))
    files = _page(context, "feed.xml", runs=runs[:FEED_ENTRIES], updated=updated)
    files |= _page(context, "llms.txt", runs=runs, pages=others)
    if notebook.config.url:  # a sitemap's addresses must be absolute
        files |= _page(context, "sitemap.xml", runs=runs, pages=others)
    return files


def _fixed(context: Context) -> Files:
    root, static = context.notebook.root, context.theme.static_files()
    if (domain := root / "site_src/CNAME").exists():
        static["CNAME"] = domain
    for file in static.values():
        if file.is_relative_to(root / "site_src") and not may_publish(context.notebook, file):
            raise Failure(unpublishable(file))
    style = Markup(read_text(static["static/theme.css"]).replace("</", "<\\/"))
    files: Files = {**static, ".nojekyll": b""}
    return files | _page(context, "how-to-read.html") | _page(context, "404.html", style=style)


# By the file that `serve` is asked for first.
LISTINGS: dict[str, Callable[[Context], Files]] = {
    "404.html": _fixed,
    "index.html": _home,
    "runs/index.html": _runs,
    "hypotheses.html": _hypotheses,
    "graph.html": _graph,
    "feed.xml": _for_machines,
}
