"""Checks each `mean ±sd` that was typed by hand against the real ones."""

from collections.abc import Iterator
from contextlib import suppress

from imsyn.core.problems import Failure, Mistake
from imsyn.notes.document import PAGE, TypedFigure
from imsyn.record.labels import trial_text
from imsyn.site.notebook import Notebook
from imsyn.site.outline import Outline
from imsyn.site.sources import Source


def doubt_about(notebook: Notebook, page: Outline, figure: TypedFigure) -> str | None:
    """The nearest real figure, if this one matches none in the runs that it could have come from."""
    (mean, mean_slack), (sd, sd_slack) = _read(figure.mean), _read(figure.sd)
    candidates = []
    for source in dict.fromkeys(_runs_in_reach(notebook, page, figure.block)):
        with suppress(Failure):
            results = notebook.results(source)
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


def _runs_in_reach(notebook: Notebook, page: Outline, block: int) -> Iterator[Source]:
    """The page's own run, and those that the block or the blocks around it refer to."""
    if page.run:
        yield page.source
    while block != PAGE:
        for name, _ in page.blocks[block].references:
            with suppress(Mistake):
                if (target := notebook.targets.resolve(name, page).page).run:
                    yield target.source
        block = page.blocks[block].parent
