"""Each page in brief, for the pages that gather them.

A listing of ten thousand runs changes whenever one of them does. So each page's row in it is rendered here,
by that page's own step, and the listing only joins them.
"""

import json
from dataclasses import dataclass
from datetime import date

from markupsafe import Markup
from msgspec import Struct, structs

from imsyn.site.checking.findings import CHECKED, QUOTES, REFERRERS, Checked, Claim, Quote
from imsyn.site.engine.facts import Index, Table
from imsyn.site.engine.step import Rule, Step
from imsyn.site.reading.config import CONFIG, Config
from imsyn.site.reading.outline import SHOWN, Outline, place_of
from imsyn.site.rendering.theme import load_template
from imsyn.site.runs.check import RUNS, RunSummary

CLAIM_KINDS = ("hypothesis", "result", "conclusion")
CONCLUSIONS_KEPT = 5


class Entry(Struct, array_like=True, gc=False):
    """A run, or an ordinary page."""

    quote: Quote
    id: str
    day: date
    run: RunSummary | None
    investigation: str
    claims: list[Claim] = []
    conclusions: list[Quote] = []
    rendered: str = ""

    @property
    def status(self) -> str:
        return self.run.status if self.run else ""

    @property
    def row(self) -> Markup:
        """As the listing's template in rows/ has rendered it."""
        return Markup(self.rendered)


class Member(Struct, array_like=True, gc=False):
    """A page of an investigation."""

    path: str
    day: date
    is_run: bool
    has_conclusions: bool


@dataclass
class Row:
    """The variables of a template in rows/."""

    entry: Entry
    site: Config
    base: str


def _newest_runs_first(entries: list[Entry]) -> list[Entry]:
    runs = sorted((entry for entry in entries if entry.run), key=lambda run: (run.day, run.id), reverse=True)
    return runs + [entry for entry in entries if not entry.run]


def _newest_members_first(members: list[Member]) -> list[Member]:
    runs = sorted(
        (each for each in members if each.is_run), key=lambda run: (run.day, run.path), reverse=True
    )
    return runs + [each for each in members if not each.is_run]


ENTRIES = Table("entry", Entry, bulky=True)  # by the source's path, with all its claims
LISTED = Index("listed", Entry, _newest_runs_first)  # by the listing's template, with what that one needs
MEMBERS = Index("members", Member, _newest_members_first)  # by investigation, its parts' included; "" has all
IN_GRAPH = Index("in_graph", str, list[str])  # JSON


def _sum_up(step: Step, page: Outline) -> None:
    source, checked = page.source, step.get(CHECKED, page.source.path)
    run = step.find(RUNS, source.path)
    day = page.published or (run.started.date() if run else date.min)
    entry = Entry(step.get(QUOTES, place_of(source.path)), source.id, day, run, page.investigation)
    claims = [claim for claim in checked.claims.values() if claim.quote.kind in CLAIM_KINDS]
    claims += (claim for _, claim in checked.withdrawn)
    conclusions = _standing_conclusions(claims)
    step.state(ENTRIES, source.path, structs.replace(entry, claims=claims, conclusions=conclusions))

    if run or source.kind == "page":
        member = Member(source.path, day, bool(run), bool(conclusions))
        for investigation in ["", *enclosing(page.investigation)]:
            step.state(MEMBERS, investigation, member)
    _state_graph(step, page, entry.quote, checked)
    if hypotheses := [claim for claim in claims if claim.quote.kind == "hypothesis"]:
        _list(step, "hypotheses.html", structs.replace(entry, claims=hypotheses))
    if run:
        _list(step, "runs.html", entry, base="../")
        _list(step, "llms.txt", structs.replace(entry, conclusions=conclusions))


def enclosing(investigation: str) -> list[str]:
    """An investigation's name and those of all that it is part of, outermost first."""
    parts = investigation.split("/") if investigation else []
    return ["/".join(parts[: depth + 1]) for depth in range(len(parts))]


def _standing_conclusions(claims: list[Claim]) -> list[Quote]:
    """Without any that is nested in another."""
    outermost = (claim.quote for claim in claims if claim.within != "conclusion")
    return [quote for quote in outermost if quote.kind == "conclusion" and not quote.retracted][
        :CONCLUSIONS_KEPT
    ]


def _list(step: Step, listing: str, entry: Entry, base: str = "") -> None:
    row = load_template(step, f"rows/{listing}").render(vars(Row(entry, step.get(CONFIG), base)))
    step.state(LISTED, listing, structs.replace(entry, rendered=row))


def _state_graph(step: Step, page: Outline, whole: Quote, checked: Checked) -> None:
    """The places on the page that refer or are referred to. static/graph.js reads this."""
    source = page.source
    quotes = {block: claim.quote for block, claim in checked.claims.items()} | {"": whole}
    nodes = [
        [
            block,
            quote.kind,
            quote.text,
            "llm" if quote.has_llm_text else "author",
            checked.refers_to.get(block, []),
        ]
        for block, quote in quotes.items()
        if block in checked.refers_to or step.gather(REFERRERS, place_of(source.path, block))
    ]
    if nodes:
        name = page.name if source.kind == "run" else source.id
        investigation = source.id if source.kind == "investigation" else page.investigation
        data = [source.path, whole.url, name, investigation, nodes]
        step.state(IN_GRAPH, "", json.dumps(data, separators=(",", ":")))


SUM_UP = Rule("entry", SHOWN, _sum_up)
