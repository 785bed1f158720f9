"""Finds the blocks that rest on something weak, and the way from each to it."""

from collections import defaultdict
from dataclasses import dataclass

from msgspec import Struct

from imsyn.site.checking.findings import DEPENDANTS, WEAKNESS_KINDS, WEAKNESSES, Weakness
from imsyn.site.engine.facts import Table
from imsyn.site.engine.step import Rule, Step
from imsyn.site.reading.config import PREVIEW
from imsyn.site.reading.outline import Place, is_page, path_of

STEPS_SHOWN = 5


class Notice(Struct, array_like=True, gc=False):
    reason: str  # what is wrong with the last of the path
    path: list[Place]  # from what the block rests on directly
    skipped: int  # steps left out before the last


@dataclass(frozen=True, slots=True)
class _Way:
    weakness: Weakness
    towards: Place | None
    distance: int


NOTICES = Table("notices", dict[Place, list[Notice]], bulky=True)  # by the source's path, if it has any


def _find_weak_foundations(step: Step, _preview: bool) -> None:
    notices: dict[str, dict[Place, list[Notice]]] = defaultdict(lambda: defaultdict(list))
    for kind in WEAKNESS_KINDS:
        ways = _spread(step, step.gather(WEAKNESSES, kind))
        for place, way in ways.items():
            wears_a_badge = kind == "retracted" and way.distance == 0
            if not (wears_a_badge or is_page(place)):
                notices[path_of(place)][place].append(_notice(way, ways))
    for path, by_place in notices.items():
        step.state(NOTICES, path, dict(sorted(by_place.items())))


def _spread(step: Step, weaknesses: list[Weakness]) -> dict[Place, _Way]:
    """One search outward from all of them: linear, and it finds each block's nearest."""
    ways = {weakness.place: _Way(weakness, None, 0) for weakness in weaknesses}
    waiting = list(ways)
    for place in waiting:  # which grows
        for dependant in step.gather(DEPENDANTS, path_of(place)).get(place, ()):
            if dependant not in ways:
                ways[dependant] = _Way(ways[place].weakness, place, ways[place].distance + 1)
                waiting.append(dependant)
    return ways


def _notice(way: _Way, ways: dict[Place, _Way]) -> Notice:
    path: list[Place] = []
    here = way
    while here.towards and len(path) < STEPS_SHOWN:
        path.append(here.towards)
        here = ways[here.towards]
    if here.towards:
        path.append(way.weakness.place)
    return Notice(way.weakness.reason, path, way.distance - len(path))


FIND_WEAK_FOUNDATIONS = Rule("foundations", PREVIEW, _find_weak_foundations)
