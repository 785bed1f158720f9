"""Checks each `mean ±sd` that was typed by hand against the real ones."""

import bisect
import itertools
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from imsyn.core.problems import Failure, warning
from imsyn.notes.tree import BLOCK_TAGS, Borrowed, Element, Node, Parent, Text, Typeset
from imsyn.record.labels import trial_text
from imsyn.site.engine.step import Step
from imsyn.site.reading.outline import Outline
from imsyn.site.reading.sources import Source
from imsyn.site.reading.trials import results_of

_NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"
_TYPED_FIGURE = re.compile(rf"(?<![\w.,])([-−]?{_NUMBER})\s*+%?\s*+(?:±|\+/?-|\\pm)\s*({_NUMBER})")
_GAP = "\ufffc"  # stands for what is not the writer's own words, so that no figure spans it


def check_typed_figures(step: Step, page: Outline, nodes: list[Node], runs: list[Source]) -> None:
    """`runs` are those that a figure could have come from."""
    pieces = list(_own_words(nodes))
    text = "".join([words for _, words in pieces])
    if not ("±" in text or "+" in text or "\\pm" in text):
        return
    starts = list(itertools.accumulate((len(words) for _, words in pieces), initial=0))
    for figure in _TYPED_FIGURE.finditer(text):
        if nearest := _nearest_if_unmatched(step, figure[1], figure[2], runs):
            message = f"{figure[1]} ±{figure[2]} matches no result; the nearest is {nearest}"
            hint = "Use a live number, or mark a figure from elsewhere as `[…]{source=key}`."
            piece = bisect.bisect(starts, figure.start()) - 1
            line = pieces[piece][0] + text.count("\n", starts[piece], figure.start())
            step.report(warning(message, hint, step.root / page.source.notes, line))


def _own_words(nodes: Iterable[Node]) -> Iterator[tuple[int, str]]:
    """With their lines, and without code, slots or figures from other works."""
    for node in nodes:
        if isinstance(node, Text | Typeset):
            yield node.line, node.text
        elif (
            isinstance(node, Borrowed)
            or not isinstance(node, Parent)
            or (isinstance(node, Element) and node.tag == "code")
        ):
            yield node.line, _GAP
        else:
            yield from _own_words(node.children)
            if isinstance(node, Element) and node.tag in BLOCK_TAGS:
                yield node.line, _GAP


def _nearest_if_unmatched(step: Step, typed_mean: str, typed_sd: str, runs: list[Source]) -> str | None:
    (mean, mean_slack), (sd, sd_slack) = _read(typed_mean), _read(typed_sd)
    candidates = []
    for run in runs:
        with suppress(Failure):
            results = results_of(step, run)
            for cell in results.cells():
                for metric in results.metrics:
                    if (sample := cell.sample(metric)) is None:
                        continue
                    off_mean, off_sd = abs(sample.mean - mean), abs((sample.sd or 0) - sd)
                    if off_mean <= mean_slack and off_sd <= sd_slack:
                        return None
                    candidates.append((off_mean + off_sd, results, cell, metric))
    if not candidates:
        return None
    _, results, cell, metric = min(candidates, key=lambda candidate: candidate[0])
    where = f"{metric} in {results.manifest.name}, arm {trial_text(cell.arm, cell.point)}"
    return f"{results.text(cell, metric)} ({where})"


def _read(typed: str) -> tuple[float, float]:
    """A number, and how far rounding to its decimals could have moved it."""
    decimals = len(typed.partition(".")[2])
    return float(typed.replace(",", "").replace("−", "-")), 0.5000001 * 10**-decimals
