"""Runs and their results, printed as tables."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from imsyn.charts.results_table import headline_heading, table_rows
from imsyn.record.checks import run_checks
from imsyn.record.labels import count_text
from imsyn.record.results import Results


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


def print_results(results: Results) -> None:
    manifest = results.manifest
    print(f"{manifest.metric} (mean ±sd over {count_text(len(results.seeds), 'seed')})")
    print_table(
        ["arm", headline_heading(results), *manifest.report, f"against {manifest.baseline}", "flags"],
        [
            [
                row.arm,
                row.headline,
                *row.reported,
                f"{row.difference} {row.comparison.verdict}" if row.comparison else "",
                "; ".join(row.flags),
            ]
            for row in table_rows(results)
        ],
    )
    print("\n" + "  ".join(f"{check.outcome} {check.name}" for check in run_checks(results)))
