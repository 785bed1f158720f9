"""Checks typed figures against the real ones: anyone's `mean ±sd`, and an LLM's decimals."""

import bisect
import itertools
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from imsyn.charts.results_table import ErrorBars
from imsyn.core.problems import Failure, Mistake, warning
from imsyn.notes.tree import BLOCK_TAGS, Borrowed, Element, Node, Parent, Text, Typeset
from imsyn.record.cells import Cell
from imsyn.record.labels import is_number, trial_text
from imsyn.site.checking.names import Names
from imsyn.stats.comparison import compare_arms
from imsyn.stats.evidence import LEAST_P_SHOWN
from imsyn.stats.runs import RunFinder
from imsyn.stats.verdicts import BlockVerdict

_NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"
_WITH_SPREAD = re.compile(rf"(?<![\w.,])([-−]?{_NUMBER})\s*+%?\s*+(?:±|\+/?-|\\pm)\s*({_NUMBER})(?:\s?\\?%)?")
_SINGLE = re.compile(
    r"(?P<label>(?i:\b(?:section|table|figure|fig\.|eq\.|equation|appendix|theorem|version|arXiv:?)|§)\s*)?"
    r"(?<![\w.,])(?<![^\W\d][-/])"  # not GPT-3.5, or part of an address
    rf"(?P<number>(?>{_NUMBER}|\.\d+)(?:[eE][-+−]?\d{{1,3}})?+)"
    r"(?!\.\d|[BMkK]\b)"  # not 1.2.3 or 1.5B
    r"(?P<percent>\s?\\?%|\s?per\s?cent\b)?+"
    r"(?!\s(?:interval|confidence|CI\b|level))"
)
_GAP = "\ufffc"  # stands for what is not the writer's own words, so that no figure spans it
_HINT = "Use a live number, mark a figure from elsewhere as `[…]{source=key}`, or put a version in backticks."


class KnownFigures:
    """What a page's typed figures may match. Each part is gathered only once one needs it."""

    def __init__(self, names: Names, verdicts: Iterable[BlockVerdict]) -> None:
        self.names, self._verdicts = names, verdicts
        self._by_run: dict[str, _RunFigures | None] = {}

    @cached_property
    def in_verdicts(self) -> list[float]:
        """The page's thresholds, and the differences, bounds and p values that it shows beside them."""
        lines = [line for verdict in self._verdicts for line in verdict.lines]
        differences = [each.difference for line in lines for each in line.comparisons]
        texts = [line.condition for line in lines]
        texts += (text for each in differences if each for text in each.signed())
        p_values = [max(line.p, LEAST_P_SHOWN) for line in lines if line.p is not None]
        return sorted([*_numbers_in(texts), *p_values])

    def of(self, runs: Iterable[str]) -> list["_RunFigures"]:
        for run in runs:
            if run not in self._by_run:
                self._by_run[run] = None
                with suppress(Mistake):
                    self._by_run[run] = _RunFigures(self.names, run)
        return [figures for run in runs if (figures := self._by_run[run])]


class _RunFigures:
    def __init__(self, names: Names, run: str) -> None:
        self.find_run: RunFinder = lambda name: names.find_run(name or run)
        self.results = self.find_run(None).results

    @cached_property
    def with_spreads(self) -> list[tuple[float, float, Cell, str]]:
        """Each mean, with its sd and with its error bar where that is something else."""
        results, bars = self.results, ErrorBars(self.results)
        cells = dict.fromkeys([*results.cells(), *itertools.chain(*results.choices.values())])
        return [
            (sample.mean, spread or 0, cell, metric)
            for cell in cells
            for metric in results.metrics
            if (sample := cell.sample(metric))
            for spread in {sample.sd, bars.of(cell, metric)}
        ]

    @cached_property
    def sizes(self) -> list[float]:
        """Of every trial's value, mean, spread and parameter, in order."""
        results, manifest = self.results, self.results.manifest
        values = [
            value for trial in results.trials for value in (trial.metrics or {}).values() if value is not None
        ]
        values += (value for mean, spread, *_ in self.with_spreads for value in (mean, spread))
        settings = [[name, arm.params, arm.sweep] for name, arm in manifest.arms.items()]
        values += _numbers_in([settings, [row.text for row in manifest.setup]])
        return sorted(map(abs, values))

    @cached_property
    def differences(self) -> list[float]:
        """The sizes of those from the baseline, and of their bounds."""
        try:
            found = [each.difference for each in compare_arms(self.find_run).values() if each.difference]
        except Mistake:
            return []
        return sorted(abs(value) for each in found for value in (each.value, *(each.interval or ())))


def check_typed_figures(known: KnownFigures, nodes: list[Node], runs: list[str]) -> list[str]:
    """Warns of each that matches nothing in the runs that it could have come from, and returns those."""
    pieces = list(_own_words(nodes))
    text = "".join([piece.text for piece in pieces])
    if not re.search(r"\d", text):
        return []
    starts = list(itertools.accumulate((len(piece.text) for piece in pieces), initial=0))
    step, unmatched = known.names.step, []

    def piece_at(position: int) -> tuple[Text | Typeset, int]:
        index = bisect.bisect(starts, position) - 1
        return pieces[index], pieces[index].line + text.count("\n", starts[index], position)

    def complain(figure: str, message: str, position: int) -> None:
        file = step.root / known.names.origin.source.notes
        step.report(warning(f"{figure} {message}", _HINT, file, piece_at(position)[1]))
        unmatched.append(figure)

    with suppress(Failure):  # examples that can't be read are reported with their run
        checked: set[int] = set()
        for pair in _WITH_SPREAD.finditer(text):
            if candidates := [(run, *each) for run in known.of(runs) for each in run.with_spreads]:
                checked.update(range(*pair.span()))
                if nearest := _nearest_if_unmatched(pair[1], pair[2], candidates):
                    complain(
                        f"{pair[1]} ±{pair[2]}", f"matches no result; the nearest is {nearest}", pair.start()
                    )
        for figure in _SINGLE.finditer(text):
            is_figure = not figure["label"] and ("." in figure["number"] or figure["percent"])
            is_llms = figure.start() not in checked and piece_at(figure.start())[0].by == "llm"
            if is_figure and is_llms and not _is_known(figure, known, runs):
                complain(
                    figure[0].replace("\\", ""), "matches no trial, statistic or parameter", figure.start()
                )
    return unmatched


def _own_words(nodes: Iterable[Node]) -> Iterator[Text | Typeset]:
    """Without code, slots or figures from other works."""
    for node in nodes:
        if isinstance(node, Text | Typeset):
            yield node
        elif (
            isinstance(node, Borrowed)
            or not isinstance(node, Parent)
            or (isinstance(node, Element) and node.tag == "code")
        ):
            yield Text(node.by, node.line, _GAP)
        else:
            yield from _own_words(node.children)
            if isinstance(node, Element) and node.tag in BLOCK_TAGS:
                yield Text(node.by, node.line, _GAP)


def _nearest_if_unmatched(
    typed_mean: str, typed_spread: str, candidates: list[tuple[_RunFigures, float, float, Cell, str]]
) -> str | None:
    (mean, mean_slack), (spread, spread_slack) = _read(typed_mean), _read(typed_spread)
    if any(abs(m - mean) <= mean_slack and abs(s - spread) <= spread_slack for _, m, s, *_ in candidates):
        return None
    run, _, _, cell, metric = min(candidates, key=lambda each: abs(each[1] - mean) + abs(each[2] - spread))
    where = f"{metric} in {run.results.manifest.name}, arm {trial_text(cell.arm, cell.point)}"
    return f"{ErrorBars(run.results).text(cell, metric)} ({where})"


def _is_known(figure: re.Match[str], known: KnownFigures, runs: list[str]) -> bool:
    """A percentage may be of a metric that runs to 1 or to 100."""
    value, slack = _read(figure["number"])
    scales = (1, 0.01) if figure["percent"] else (1,)

    def is_among(ordered: list[float]) -> bool:
        return any(
            bisect.bisect_left(ordered, (value - slack) * scale)
            < bisect.bisect(ordered, (value + slack) * scale)
            for scale in scales
        )

    in_reach = known.of(runs)
    return (
        any(is_among(run.sizes) for run in in_reach)
        or is_among(known.in_verdicts)
        or any(is_among(run.differences) for run in in_reach)
    )


def _numbers_in(value: Any) -> Iterator[float]:
    """Those within text count too, such as the 3.1 of a model's name."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _numbers_in(item)
    elif isinstance(value, str):
        yield from map(float, re.findall(r"\d+(?:\.\d+)?(?:[eE][-+]?\d+)?", value))
    elif is_number(value):
        yield value


def _read(typed: str) -> tuple[float, float]:
    """A number, and how far rounding to its last digit could have moved it."""
    plain = typed.replace(",", "").replace("−", "-").lower()
    digits, _, exponent = plain.partition("e")
    return float(plain), float(f"0.5000001e{int(exponent or 0) - len(digits.partition('.')[2])}")
