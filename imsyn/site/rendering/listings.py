"""The pages and files that belong to the whole notebook and not to one source."""

import json
from collections import Counter
from dataclasses import dataclass
from datetime import date

from markupsafe import Markup

from imsyn.site.checking.findings import QUOTES, Quote
from imsyn.site.checking.static import STYLESHEET
from imsyn.site.engine.step import Rule, Step
from imsyn.site.reading.config import CONFIG, PREVIEW
from imsyn.site.reading.outline import AT_URL, CONTENTS, place_of
from imsyn.site.rendering.entries import IN_GRAPH, LISTED, Entry
from imsyn.site.rendering.frame import View, make_page
from imsyn.site.rendering.investigations import Home, investigations, view_home

FEED_ENTRIES = 50


@dataclass
class HomeWithoutNotes(View):
    template = "home.html"
    home: Home
    notes: None = None
    titled: bool = False


@dataclass
class RunList(View):
    template = "runs.html"
    entries: list[Entry]
    choices: dict[str, list[str]]  # for each filter


@dataclass
class HypothesisList(View):
    template = "hypotheses.html"
    entries: list[Entry]
    tally: dict[str, int]  # by verdict
    total: int


@dataclass
class Graph(View):
    template = "graph.html"


@dataclass
class Feed(View):
    template = "feed.xml"
    runs: list[tuple[Entry, list[Quote]]]  # each with its conclusions
    updated: date


@dataclass
class ForLanguageModels(View):
    template = "llms.txt"
    runs: list[tuple[Entry, list[Quote]]]
    pages: list[Quote]


@dataclass
class Sitemap(ForLanguageModels):
    template = "sitemap.xml"


@dataclass
class HowToRead(View):
    template = "how-to-read.html"


@dataclass
class NotFound(View):
    template = "404.html"
    style: Markup


def _home(step: Step, _preview: bool) -> None:
    if not any(page.shown for page in step.gather(AT_URL, "index.html")):
        make_page(step, "index.html", HomeWithoutNotes(view_home(step)))


def _runs(step: Step, _preview: bool) -> None:
    entries = step.gather(LISTED, RunList.template)
    choices = {
        "investigation": [source.id for source in investigations(step)],
        "status": sorted({entry.status for entry in entries}),
        "metric": sorted({entry.run.metric for entry in entries if entry.run}),
    }
    make_page(step, "runs/index.html", RunList(entries, choices))


def _hypotheses(step: Step, _preview: bool) -> None:
    entries = step.gather(LISTED, HypothesisList.template)
    verdicts = Counter(claim.verdict and claim.verdict.verdict for entry in entries for claim in entry.claims)
    tally = {verdict: verdicts[verdict] for verdict in ("supported", "refuted", "inconclusive")}
    tally |= {"observed": verdicts["observed"]} if verdicts["observed"] else {}
    make_page(step, "hypotheses.html", HypothesisList(entries, tally, verdicts.total()))


def _graph(step: Step, _preview: bool) -> None:
    """Its data is a script and not JSON, because only scripts load on a page opened from disk."""
    quotes = {source.id: step.get(QUOTES, place_of(source.path)) for source in investigations(step)}
    titles = {name: quote.text + " (LLM-drafted)" * quote.has_llm_text for name, quote in quotes.items()}
    pages = ",\n".join(step.gather(IN_GRAPH))
    script = f'window.imsynGraph={{"investigations":{json.dumps(titles)},"pages":[\n{pages}]}};\n'
    step.make("graph-data.js", script.encode())
    make_page(step, "graph.html", Graph())


def _for_machines(step: Step, _preview: bool) -> None:
    runs = [(entry, entry.conclusions) for entry in step.gather(LISTED, ForLanguageModels.template)]
    pages = [step.get(QUOTES, place_of(source.path)) for source in step.gather(CONTENTS, "page")]
    updated = runs[0][0].day if runs else date(1970, 1, 1)
    make_page(step, "feed.xml", Feed(runs[:FEED_ENTRIES], updated))
    make_page(step, "llms.txt", ForLanguageModels(runs, pages))
    if step.get(CONFIG).url:  # a sitemap's addresses must be absolute
        make_page(step, "sitemap.xml", Sitemap(runs, pages))


def _fixed(step: Step, _preview: bool) -> None:
    make_page(step, "how-to-read.html", HowToRead())
    make_page(step, "404.html", NotFound(Markup(step.get(STYLESHEET).replace("</", "<\\/"))))


# By the files that each may make.
LISTINGS = {
    ("index.html",): Rule("home", PREVIEW, _home),
    ("runs/index.html",): Rule("runs", PREVIEW, _runs),
    ("hypotheses.html",): Rule("hypotheses", PREVIEW, _hypotheses),
    ("graph.html", "graph-data.js"): Rule("graph", PREVIEW, _graph),
    ("feed.xml", "llms.txt", "sitemap.xml"): Rule("machines", PREVIEW, _for_machines),
    ("how-to-read.html", "404.html"): Rule("fixed", PREVIEW, _fixed),
}
