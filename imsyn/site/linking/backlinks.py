"""Who refers to each place on a page, directly and transitively."""

from msgspec import Struct

from imsyn.site.checking.findings import PLACES, REFERRERS
from imsyn.site.engine.facts import Table
from imsyn.site.engine.step import Rule, Step
from imsyn.site.reading.outline import Place, path_of

MAX_TRANSITIVE = 100  # counting on would be quadratic, and one new reference would change every page
MAX_LISTED = 20


class Referrers(Struct, array_like=True, gc=False):
    direct: int
    transitive: int  # one above the limit stands for "more"
    nearest: list[list[Place]]  # the direct ones, then those at depth 1, and so on

    @property
    def heading(self) -> str:
        count = f"{MAX_TRANSITIVE}+" if self.transitive > MAX_TRANSITIVE else self.transitive
        return f"Referenced by ({self.direct} direct{f', {count} transitive' if self.transitive else ''})"

    @property
    def all_listed(self) -> bool:
        return self.direct + self.transitive <= MAX_LISTED


BACKLINKS = Table("backlinks", dict[Place, Referrers], bulky=True)  # by the source's path, if it has any


def _find_backlinks(step: Step, places: list[Place]) -> None:
    found = {
        place: _referrers(step, place, direct)
        for place in places
        if (direct := step.gather(REFERRERS, place))
    }
    if found:
        step.state(BACKLINKS, path_of(places[0]), found)


def _referrers(step: Step, target: Place, direct: list[Place]) -> Referrers:
    """Breadth first, so that each is counted at its shortest distance."""
    depths = dict.fromkeys(direct, 0)
    limit = len(direct) + MAX_TRANSITIVE
    waiting = list(direct)
    for place in waiting:  # which grows
        for referrer in step.gather(REFERRERS, place):
            if referrer not in depths and referrer != target:
                depths[referrer] = depths[place] + 1
                waiting.append(referrer)
                if len(waiting) > limit:
                    break
        if len(waiting) > limit:
            break
    nearest: list[list[Place]] = [[] for _ in range(depths[waiting[:MAX_LISTED][-1]] + 1)]
    for place in waiting[:MAX_LISTED]:
        nearest[depths[place]].append(place)
    return Referrers(len(direct), len(waiting) - len(direct), nearest)


FIND_BACKLINKS = Rule("backlinks", PLACES, _find_backlinks)
