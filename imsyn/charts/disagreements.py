"""The examples on which one arm scores better than another, with their text."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from imsyn.charts.results_table import across_text
from imsyn.record.cells import Cell
from imsyn.record.examples import read_examples_among
from imsyn.record.labels import value_text
from imsyn.record.results import Results

MAX_ARMS_ALL_PAIRED = 16  # beyond which each is set only beside the baseline, or else the best
SHOWN_IN_ALL = 20_000
SHOWN_FOR_A_PAIR = (20, 1000)  # at least and at most
MAX_TEXT = 3000  # characters of one field


@dataclass(slots=True)
class Example:
    id: str
    group: str  # its benchmark or the like
    scores: tuple[str, str]  # the winner's first, here and below
    shared: list[tuple[str, str]]  # by name, the fields that are the same for both arms
    differing: list[tuple[str, str, str]]


@dataclass(slots=True)
class Wins:
    winner: str
    loser: str
    count: int
    compared: int  # examples that both have
    examples: list[Example]  # the widest gaps of each group, in turn


@dataclass(slots=True)
class Disagreements:
    metric: str
    is_judged: bool  # whether that is the run's own metric, the only one of which we know which way is better
    arms: list[str]
    wins: list[Wins]


class _Pick(NamedTuple):
    id: str
    winner: Cell
    loser: Cell


def find_disagreements(results: Results) -> Disagreements | None:
    """At each arm's reported point, by the first metric that is a score of examples."""
    if not any(trial.examples for trial in results.trials):
        return None
    reported = {arm: cell for arm, cell in results.reported.items() if cell}
    for metric in results.metrics:
        arms = {
            arm: cell.parts
            for arm, cell in reported.items()
            if all(results.scores(part, metric) for part in cell.parts)
        }
        if len(arms) > 1:
            is_judged = metric == results.manifest.metric
            return Disagreements(metric, is_judged, list(arms), _wins(results, metric, arms))
    return None


def _wins(results: Results, metric: str, arms: dict[str, Sequence[Cell]]) -> list[Wins]:
    pairs = _pairs(results, list(arms))
    limit = min(max(SHOWN_IN_ALL // len(pairs), SHOWN_FOR_A_PAIR[0]), SHOWN_FOR_A_PAIR[1])
    wins = {pair: Wins(*pair, 0, 0, []) for pair in pairs}
    by_group: dict[tuple[str, str], list[list[_Pick]]] = defaultdict(list)
    for cells in zip(*arms.values(), strict=True):
        by_arm = dict(zip(arms, cells, strict=True))
        for pair, count, compared, ids in _compare(results, metric, by_arm, pairs, limit):
            wins[pair].count += count
            wins[pair].compared += compared
            by_group[pair].append([_Pick(example, by_arm[pair[0]], by_arm[pair[1]]) for example in ids])

    picks = {
        pair: [pick for turn in itertools.zip_longest(*groups) for pick in turn if pick][:limit]
        for pair, groups in by_group.items()
    }
    rows = _rows(results, itertools.chain(*picks.values()))
    for pair, chosen in picks.items():
        wins[pair].examples = [_example(results, metric, pick, rows) for pick in chosen]
    return list(wins.values())


def _pairs(results: Results, arms: list[str]) -> list[tuple[str, str]]:
    if len(arms) <= MAX_ARMS_ALL_PAIRED:
        return list(itertools.permutations(arms, 2))
    preferred = [results.manifest.baseline, results.best and results.best.arm, arms[0]]
    centre = next(arm for arm in preferred if arm in arms)
    return [pair for arm in arms if arm != centre for pair in ((arm, str(centre)), (str(centre), arm))]


def _compare(
    results: Results, metric: str, cells: dict[str, Cell], pairs: list[tuple[str, str]], limit: int
) -> Iterator[tuple[tuple[str, str], int, int, list[str]]]:
    """For each pair: the first's wins, the examples that both have, and the ids of the widest wins."""
    import numpy as np  # slow to import, and only a run with examples needs it

    by_id = {arm: scores.by_id for arm, cell in cells.items() if (scores := results.scores(cell, metric))}
    ids = list(dict.fromkeys(itertools.chain(*by_id.values())))
    sign = -1 if (results.manifest.metric, results.manifest.goal) == (metric, "min") else 1
    columns = {arm: sign * np.array(list(map(scores.get, ids)), dtype=float) for arm, scores in by_id.items()}
    for winner, loser in pairs:
        lead = columns[winner] - columns[loser]  # NaN where either lacks the example
        (won,) = np.nonzero(lead > 0)
        widest = won[np.argsort(-lead[won], kind="stable")[:limit]]
        compared = int(np.count_nonzero(~np.isnan(lead)))
        yield (winner, loser), len(won), compared, [ids[index] for index in widest]


def _rows(results: Results, picks: Iterator[_Pick]) -> dict[Cell, dict[str, dict[str, Any]]]:
    """Each file is read once. Of several seeds, the first gives the text."""
    wanted: dict[Cell, set[str]] = defaultdict(set)
    for pick in picks:
        wanted[pick.winner].add(pick.id)
        wanted[pick.loser].add(pick.id)
    return {
        cell: read_examples_among(results.locate(next(iter(cell.trials.values())).examples or ""), ids)
        for cell, ids in wanted.items()
    }


def _example(
    results: Results, metric: str, pick: _Pick, rows: dict[Cell, dict[str, dict[str, Any]]]
) -> Example:
    cells = pick.winner, pick.loser
    first, second = (
        f"{scores.by_id[pick.id]:.4g}" for cell in cells if (scores := results.scores(cell, metric))
    )
    ours, theirs = (rows[cell].get(pick.id, {}) for cell in cells)
    names = [name for name in ours | theirs if name not in ("id", metric)]
    return Example(
        id=pick.id,
        group=across_text(
            {name: value for name, value in pick.winner.point.items() if name in results.manifest.across}
        ),
        scores=(first, second),
        shared=[(name, _text(ours.get(name))) for name in names if ours.get(name) == theirs.get(name)],
        differing=[
            (name, _text(ours.get(name)), _text(theirs.get(name)))
            for name in names
            if ours.get(name) != theirs.get(name)
        ],
    )


def _text(value: Any) -> str:
    text = "" if value is None else f"{value:.6g}" if isinstance(value, float) else value_text(value)
    return text if len(text) <= MAX_TEXT else f"{text[:MAX_TEXT]}… ({len(text) - MAX_TEXT:,} more characters)"
