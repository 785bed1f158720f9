"""What other pages can know of a page before it is checked: that it exists, and what its names stand for."""

from collections import defaultdict
from datetime import date

from msgspec import Struct

from imsyn.site.engine.facts import Index, Table
from imsyn.site.reading.sources import Source, in_site_order

# A block or a whole page: something that can refer and be referred to. It is `PATH#ID` or `PATH#`.
Place = str


def place_of(path: str, block: str = "") -> Place:
    return f"{path}#{block}"


def path_of(place: Place) -> str:
    return place.rpartition("#")[0]


def is_page(place: Place) -> bool:
    return place.endswith("#")


class Outline(Struct, array_like=True, gc=False):
    source: Source
    name: str  # a run's, or the last part of a page's path
    draft: bool
    shown: bool  # whether it is in the site, as a draft is in a preview
    published: date | None
    investigation: str


class Target(Struct, array_like=True, gc=False):
    """One thing that a name in `@{…}` can stand for."""

    source: Source
    block: str
    kind: str
    draft: bool

    @property
    def place(self) -> Place:
        return place_of(self.source.path, self.block)


def _blocks_first(by_page: list[list[Target]]) -> list[Target]:
    targets = [target for each in by_page for target in each]
    return sorted(targets, key=lambda target: (not target.block, in_site_order(target.source.path)))


def name_ends(name: str) -> list[str]:
    return [name[:5], name[-5:], name[:2], name[-2:]]


def _by_ends(by_page: list[list[str]]) -> dict[str, list[str]]:
    """Comparing a misspelt name with every other is slow, so those that begin or end alike are tried."""
    groups = defaultdict(list)
    for names in by_page:
        for name in names:
            for end in name_ends(name):
                groups[end].append(name)
    return groups


OUTLINES = Table("outline", Outline)  # by the source's path
SHOWN = Table("shown", Outline)  # the same, for those in the site
AT_URL = Index("at_url", Outline, list[Outline])
TARGETS = Index("targets", list[Target], _blocks_first)  # by name
NAMES_BY_ENDS = Index("names", list[str], _by_ends)
# The shown sources of each kind under "run", and all the others under "page". Under "draft", the rest.
CONTENTS = Index("contents", Source, list[Source])
