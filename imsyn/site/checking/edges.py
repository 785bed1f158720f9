"""States what a page's blocks refer to and rest on, and which of them are weak in themselves."""

from collections import defaultdict
from collections.abc import Iterator

from imsyn.notes.document import Section
from imsyn.notes.tree import FINDINGS
from imsyn.record.labels import count_text, trial_text
from imsyn.site.checking.findings import DEPENDANTS, PLACES, REFERRERS, WEAKNESSES, Weakness
from imsyn.site.checking.slots import Uses
from imsyn.site.engine.step import Step
from imsyn.site.reading.outline import Outline, Place, path_of, place_of
from imsyn.stats.selection import Selection


def state_references(step: Step, page: Outline, uses: dict[str, Uses]) -> dict[str, list[Place]]:
    """Returns what each section refers to."""
    path, refers_to, referrers = page.source.path, {}, defaultdict(list)
    for section, used in uses.items():
        here = place_of(path, section)
        if others := [place for place in dict.fromkeys(t.place for t, _ in used.targets) if place != here]:
            refers_to[section] = others
        for place in others:
            referrers[place].append(here)
    step.state(PLACES, path, [place_of(path, section) for section in uses])
    for place, from_here in referrers.items():
        step.state(REFERRERS, place, from_here)
    return refers_to


def state_foundations(step: Step, page: Outline, sections: list[Section], uses: dict[str, Uses]) -> None:
    """Only of blocks: that a page's prose refers to something weak says nothing of its trials."""
    path = page.source.path
    dependants: dict[str, dict[Place, list[Place]]] = defaultdict(lambda: defaultdict(list))
    weaknesses: dict[str, list[Weakness]] = defaultdict(list)
    for section in sections:
        if section.block is None:
            continue
        here, used = place_of(path, section.id), uses[section.id]
        for dependant, foundation in _dependences(path, section, used):
            dependants[path_of(foundation)][foundation].append(dependant)
        if section.block.retracted:
            weaknesses["retracted"].append(Weakness(here, "is retracted"))
        if gap := next(filter(None, map(_gap, used.selections)), None):
            weaknesses["incomplete"].append(Weakness(here, gap))
    for other, by_place in dependants.items():
        step.state(DEPENDANTS, other, by_place)
    for kind, found in weaknesses.items():
        step.state(WEAKNESSES, kind, found)


def _dependences(path: str, section: Section, uses: Uses) -> Iterator[tuple[Place, Place]]:
    """Pairs of a block and something that it rests on."""
    assert section.block
    here = place_of(path, section.id)
    foundations = [target.place for target, is_mention in uses.targets if not is_mention]
    foundations += (place_of(f"runs/{selection.run.id}") for selection in uses.selections)
    if section.block.kind in FINDINGS:
        foundations.append(place_of(path))  # its own run
    yield from ((here, place) for place in dict.fromkeys(foundations))
    if section.block.kind == "result":
        yield from ((place_of(path, outer.id), here) for outer in list(section.outward())[1:])


def _gap(selection: Selection) -> str | None:
    for cell, metric in selection.needed():
        if gaps := cell.gaps(metric):
            where = f"{selection.results.manifest.name}, arm {trial_text(cell.arm, cell.point)}"
            return f"quotes a point that lacks {count_text(len(gaps), 'trial')} ({where})"
    return None
