"""What checking a page finds out. Later phases show it, and can no longer go wrong over the notes."""

from collections import defaultdict
from typing import Literal

from markupsafe import Markup
from msgspec import Struct

from imsyn.notes.tree import By
from imsyn.site.checking.data_files import FileTable
from imsyn.site.checking.verdicts import ShownJudgement, ShownVerdict
from imsyn.site.engine.facts import Index, Table
from imsyn.site.reading.bibliography import Work
from imsyn.site.reading.outline import Place, path_of
from imsyn.site.reading.registration import Change, Registration
from imsyn.site.reading.sources import in_site_order

Review = Literal["author", "reviewed", "unreviewed", "lapsed"]


class Quote(Struct, frozen=True, array_like=True, gc=False, cache_hash=True):
    """A block or page as it is named elsewhere. Its title keeps its provenance."""

    url: str  # from the site's root
    html: str
    text: str
    by: By
    has_llm_text: bool  # for where spans can't be marked
    kind: str
    page: str  # the name of the page that a block is on
    draft: bool
    retracted: bool

    @property
    def title(self) -> Markup:
        return Markup(self.html)


class Pinned(Struct, array_like=True, gc=False):
    """Where a reader can see a hypothesis in the commit that its run was made on."""

    commit: str
    file: str
    url: str  # if the repository is public


class Claim(Struct, array_like=True, gc=False):
    """How a block stands."""

    quote: Quote
    verdict: ShownVerdict | None
    registration: Registration | None
    review: Review
    within: str = ""  # the kind of block that it is nested in
    registration_caveat: str = ""  # says it more exactly, where its words alone didn't decide that
    pinned: Pinned | None = None


class Number(Struct, array_like=True, gc=False):
    text: str
    sources: str  # the expression, and the trials that it reads
    caveat: str  # what a reader must see beside it
    fixed: str  # without the digits that a small value gains


class Resolved(Struct):
    """What a page's slots and links stand for, each by what was written. Wrong ones are left out."""

    references: dict[str, Place] = {}
    numbers: dict[str, Number] = {}
    judgements: dict[int, ShownJudgement] = {}  # by the condition's line
    works: dict[str, Work] = {}
    addresses: dict[str, str] = {}
    tables: dict[str, FileTable] = {}  # by address

    def number_text(self, expression: str) -> str:
        return self.numbers[expression].text if expression in self.numbers else "?"


class Checked(Struct):
    resolved: Resolved
    claims: dict[str, Claim]  # by the block's id
    changes: dict[str, list[Change]]  # since each was registered
    withdrawn: list[tuple[str, Claim]]  # hypotheses that were registered and then deleted, with their words
    refers_to: dict[str, list[Place]]  # by the block's id, and "" for the page's own prose
    typed: dict[str, list[str]]  # by the block's id, its typed figures that match nothing
    review: Review  # of the page's own prose


def _in_site_order(by_page: list[list[Place]]) -> list[Place]:
    if len(by_page) > 1:
        by_page.sort(key=lambda places: in_site_order(path_of(places[0])))
    return [place for places in by_page for place in places]


def _by_place(by_page: list[dict[Place, list[Place]]]) -> dict[Place, list[Place]]:
    gathered = defaultdict(list)
    for each in by_page:
        for place, others in each.items():
            gathered[place].append(others)
    return {place: _in_site_order(others) for place, others in gathered.items()}


class Weakness(Struct, array_like=True, gc=False):
    place: Place
    reason: str  # it completes "This block …"


WEAKNESS_KINDS = ("retracted", "differs", "incomplete")


def _in_order(by_page: list[list[Weakness]]) -> list[Weakness]:
    weaknesses = [weakness for each in by_page for weakness in each]
    return sorted(weaknesses, key=lambda weakness: in_site_order(path_of(weakness.place)))


# These are stated only for pages that are shown.
CHECKED = Table("checked", Checked, bulky=True)  # by the source's path
QUOTES = Table("quote", Quote)  # by place
PLACES = Table("places", list[Place])  # by the source's path
REFERRERS = Index("referrers", list[Place], _in_site_order)  # by place
# By the source's path, for each place there, those that a weakness of it would reach.
DEPENDANTS = Index("dependants", dict[Place, list[Place]], _by_place)
WEAKNESSES = Index("weaknesses", list[Weakness], _in_order)  # by kind
