"""Runs and their results, printed as tables."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from imsyn.charts.results_table import results_table
from imsyn.record.checks import run_checks
from imsyn.stats.comparison import Comparison
from imsyn.stats.runs import RunFinder


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Columns with nothing in them are left out."""
    columns = [column for column in zip(headings, *rows, strict=True) if any(column[1:])]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        table.add_column(column[0], overflow="fold")
    for row in list(zip(*columns, strict=True))[1:]:
        table.add_row(*row)
    # Names are users' text, not markup; and a pipe has no width to wrap at.
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = console.width if console.is_terminal else 10_000
    console.print(table)


def print_results(find_run: RunFinder) -> None:
    results, table = find_run(None).results, results_table(find_run)
    manifest = results.manifest
    print(f"{manifest.metric} ({table.spread})")
    print_table(
        ["arm", *table.across, table.heading, table.against, *manifest.report, "flags"],
        [
            [
                row.arm,
                *row.across,
                row.headline,
                _against(row.comparison),
                *row.reported,
                "; ".join(row.flags),
            ]
            for row in table.rows
        ],
    )
    print("\n" + "  ".join(f"{check.outcome} {check.name}" for check in run_checks(results)))


def _against(comparison: Comparison | None) -> str:
    if comparison is None:
        return ""
    return ": ".join(filter(None, [f"{comparison.text()} {comparison.verdict}".strip(), comparison.reason]))
