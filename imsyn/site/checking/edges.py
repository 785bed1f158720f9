"""States what a page's blocks refer to and rest on, and which of them are weak in themselves."""

from collections import defaultdict
from collections.abc import Iterator

from imsyn.notes.document import Section
from imsyn.notes.tree import FINDINGS
from imsyn.record.labels import count_text, trial_text
from imsyn.site.checking.findings import INCOMING, WEAKNESSES, Edge, Weakness
from imsyn.site.checking.slots import Uses
from imsyn.site.engine.step import Step
from imsyn.site.reading.outline import Outline, Place, path_of, place_of
from imsyn.stats.selection import Selection


def state_edges(
    step: Step, page: Outline, sections: list[Section], uses: dict[str, Uses]
) -> dict[str, list[Place]]:
    """Returns what each section refers to."""
    path = page.source.path
    edges: list[Edge] = []
    weaknesses: dict[str, list[Weakness]] = defaultdict(list)
    refers_to = {}
    for section in sections:
        here, used = place_of(path, section.id), uses[section.id]
        if references := _references(here, section, used):
            edges += references
            refers_to[section.id] = [edge.target for edge in references]
        if section.block is None:
            continue
        runs = dict.fromkeys(selection.run.id for selection in used.selections)
        edges += (Edge(here, place_of(f"runs/{run}"), False, True) for run in runs)
        edges += _structure(path, section)
        if section.block.retracted:
            weaknesses["retracted"].append(Weakness(here, "is retracted"))
        if gap := next(filter(None, map(_gap, used.selections)), None):
            weaknesses["incomplete"].append(Weakness(here, gap))

    by_page = defaultdict(list)
    for edge in edges:
        by_page[path_of(edge.target)].append(edge)
    for target, leading_there in by_page.items():
        step.state(INCOMING, target, leading_there)
    for kind, found in weaknesses.items():
        step.state(WEAKNESSES, kind, found)
    return refers_to


def _references(here: Place, section: Section, uses: Uses) -> list[Edge]:
    edges: dict[Place, Edge] = {}
    for target, is_mention in uses.targets:
        if (place := target.place) != here:
            edge = edges.setdefault(place, Edge(here, place, refers=True, depends=False))
            # A page is only a place: that its prose refers to something weak says nothing of its trials.
            edge.depends |= not is_mention and section.block is not None
    return list(edges.values())


def _structure(path: str, section: Section) -> Iterator[Edge]:
    """A finding rests on its own run, and a block on the results that are nested in it."""
    assert section.block
    here = place_of(path, section.id)
    if section.block.kind in FINDINGS:
        yield Edge(here, place_of(path), refers=False, depends=True)
    if section.block.kind == "result":
        for outer in list(section.outward())[1:]:
            yield Edge(place_of(path, outer.id), here, refers=False, depends=True)


def _gap(selection: Selection) -> str | None:
    for cell, metric in selection.needed():
        if gaps := cell.gaps(metric):
            where = f"{selection.results.manifest.name}, arm {trial_text(cell.arm, cell.point)}"
            return f"quotes a point that lacks {count_text(len(gaps), 'trial')} ({where})"
    return None
