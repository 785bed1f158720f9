"""What a run's pages show of its examples."""

from dataclasses import dataclass

from imsyn.charts.disagreements import Disagreements, Wins, find_disagreements
from imsyn.record.results import Results
from imsyn.site.engine.facts import Table
from imsyn.site.engine.step import Step
from imsyn.site.reading.outline import Outline


@dataclass(slots=True)
class WinsLink:
    count: int
    url: str  # from the run's folder


@dataclass(slots=True)
class WinsTable:
    """For the run's own page: how often each arm beats each other."""

    metric: str
    is_judged: bool
    losers: list[str]
    rows: list[tuple[str, list[WinsLink | None]]]


@dataclass(slots=True)
class RunDisagreements:
    page: Outline
    found: Disagreements


DISAGREEMENTS = Table("disagreements", RunDisagreements, bulky=True)  # by the source's path


def state_disagreements(step: Step, page: Outline, results: Results) -> WinsTable | None:
    """Returns their counts, for the run's own page."""
    if (found := find_disagreements(results)) is None:
        return None
    links = {(each.winner, each.loser): WinsLink(each.count, wins_url(found, each)) for each in found.wins}
    rows = [(winner, [links.get((winner, loser)) for loser in found.arms]) for winner in found.arms]
    step.state(DISAGREEMENTS, page.source.path, RunDisagreements(page, found))
    return WinsTable(found.metric, found.is_judged, found.arms, rows)


def wins_url(found: Disagreements, wins: Wins, page: int = 1) -> str:
    """Arms go by their numbers, since a name may hold anything."""
    winner, loser = (found.arms.index(arm) + 1 for arm in (wins.winner, wins.loser))
    return f"examples/{winner}-over-{loser}{f'-page-{page}' if page > 1 else ''}.html"
