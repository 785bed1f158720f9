"""Investigations and the home page: the views that gather runs."""

import itertools
from dataclasses import dataclass, field
from datetime import date

from msgspec import structs

from imsyn.site.checking.findings import QUOTES, Quote
from imsyn.site.engine.step import Step
from imsyn.site.reading.outline import CONTENTS, TARGETS, place_of
from imsyn.site.reading.sources import Source
from imsyn.site.rendering.entries import ENTRIES, MEMBERS, Entry, enclosing

LATEST_CONCLUSIONS = 3
LATEST_RUNS = 8
RUNS_WITH_CLAIMS = 100  # on an investigation's page; older ones are only named


@dataclass(slots=True)
class Investigation:
    quote: Quote
    id: str
    runs: int
    conclusions: list[Quote]
    parts: list["Investigation"]
    updated: date
    entries: list[Entry] = field(default_factory=list)  # only on its own page


@dataclass(slots=True)
class Home:
    investigations: list[Investigation]
    latest: list[Entry]
    runs: int
    pages: list[Quote]


def lineage(step: Step, investigation: str) -> list[Quote]:
    """An investigation and those that it is part of, outermost first."""
    targets = (target for name in enclosing(investigation) for target in step.gather(TARGETS, name))
    quotes = (step.find(QUOTES, target.place) for target in targets if target.kind == "investigation")
    return [quote for quote in quotes if quote]


def view_investigation(step: Step, source: Source) -> Investigation:
    view = _in_brief(step, source, _parts_by_whole(step))
    for index, member in enumerate(step.gather(MEMBERS, source.id)):
        entry = step.get(ENTRIES, member.path)
        view.entries.append(entry if index < RUNS_WITH_CLAIMS else structs.replace(entry, claims=[]))
    return view


def view_home(step: Step) -> Home:
    runs = [member for member in step.gather(MEMBERS) if member.is_run]
    pages = [page for page in step.gather(CONTENTS, "page") if page.kind == "page" and page.id != "index"]
    return Home(
        investigations=_parts_of(step, "", _parts_by_whole(step)),
        latest=[step.get(ENTRIES, run.path) for run in runs[:LATEST_RUNS]],
        runs=len(runs),
        pages=[step.get(QUOTES, place_of(page.path)) for page in pages],
    )


def investigations(step: Step) -> list[Source]:
    found = [page for page in step.gather(CONTENTS, "page") if page.kind == "investigation"]
    return sorted(found, key=lambda page: page.id.split("/"))


def _parts_by_whole(step: Step) -> dict[str, list[Source]]:
    """The investigations directly within each, and under "" those at the top."""
    sources = investigations(step)
    parts: dict[str, list[Source]] = {"": []} | {source.id: [] for source in sources}
    for source in sources:
        whole = [name for name in ["", *enclosing(source.id)[:-1]] if name in parts][-1]
        parts[whole].append(source)
    return parts


def _parts_of(step: Step, whole: str, parts: dict[str, list[Source]]) -> list[Investigation]:
    """Those with the newest runs come first."""
    views = [_in_brief(step, source, parts) for source in parts[whole]]
    return sorted(views, key=lambda view: view.updated, reverse=True)


def _in_brief(step: Step, source: Source, parts: dict[str, list[Source]]) -> Investigation:
    members = step.gather(MEMBERS, source.id)
    concluding = itertools.chain([source.path], (each.path for each in members if each.has_conclusions))
    conclusions = (quote for path in concluding for quote in step.get(ENTRIES, path).conclusions)
    return Investigation(
        quote=step.get(QUOTES, place_of(source.path)),
        id=source.id,
        runs=sum(member.is_run for member in members),
        conclusions=list(itertools.islice(conclusions, LATEST_CONCLUSIONS)),
        parts=_parts_of(step, source.id, parts),
        updated=members[0].day if members else date.min,
    )
