"""The pages of examples on which one arm of a run beats another."""

from dataclasses import dataclass

from imsyn.charts.disagreements import Example, Wins
from imsyn.site.engine.step import Rule, Step
from imsyn.site.rendering.frame import View, make_page
from imsyn.site.runs.examples import DISAGREEMENTS, RunDisagreements, wins_url

EXAMPLES_ON_A_PAGE = 50


@dataclass
class ExamplesPage(View):
    template = "examples.html"
    run: str
    draft: bool
    metric: str
    is_judged: bool
    wins: Wins
    examples: list[Example]
    number: int
    pages: list[str]  # their addresses, like the next, from the run's folder
    reverse_url: str
    reverse_count: int


def _render_examples(step: Step, run: RunDisagreements) -> None:
    page, found = run.page, run.found
    step.is_draft = page.draft
    by_pair = {(wins.winner, wins.loser): wins for wins in found.wins}
    for wins in found.wins:
        starts = range(0, len(wins.examples), EXAMPLES_ON_A_PAGE)
        urls = [wins_url(found, wins, number) for number in range(1, len(starts) + 1)]
        reverse = by_pair[wins.loser, wins.winner]
        for index, start in enumerate(starts):
            view = ExamplesPage(
                run=page.name,
                draft=page.draft,
                metric=found.metric,
                is_judged=found.is_judged,
                wins=wins,
                examples=wins.examples[start : start + EXAMPLES_ON_A_PAGE],
                number=index + 1,
                pages=urls,
                reverse_url=wins_url(found, reverse),
                reverse_count=reverse.count,
            )
            make_page(step, f"{page.source.path}/{urls[index]}", view)


RENDER_EXAMPLES = Rule("examples", DISAGREEMENTS, _render_examples)
