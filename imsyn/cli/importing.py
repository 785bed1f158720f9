"""`imsyn exp import`, and its account of what it took and what it left out."""

import os
from collections import Counter, defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from imsyn.cli.output import example
from imsyn.core.root import find_root

if TYPE_CHECKING:
    from imsyn.exp.importing.backfill import Backfill, Import

NAMES_SHOWN = 20
PATHS_SHOWN = 3
ARMS_SHOWN = 50


def _read_patterns(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    from imsyn.exp.tasks.reading import pattern_fault

    patterns = {}
    for text in given:
        name, _, pattern = text.partition("=")
        if fault := pattern_fault(pattern):
            raise click.BadParameter(f"in `{text}`, {fault.message}. Write it like 'loss=loss: (\\S+)'.")
        patterns[name.strip()] = pattern
    return patterns


@click.command(
    "import",
    epilog=example(
        "imsyn exp import old.csv --name old --metric loss --goal min --sweep lr",
        "imsyn exp import logs --layout '{arm}/*.txt' --name old --metric val_loss --goal min",
    ),
)
@click.argument(
    "sources", metavar="SOURCE...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path)
)
@click.option("--name", required=True, help="The run's name.")
@click.option("--metric", required=True, help="What it is judged by.")
@click.option("--goal", required=True, type=click.Choice(["max", "min"], case_sensitive=False))
@click.option(
    "--layout", help="Reads arms, seeds and parameters from paths, as in '{arm}/lr{lr}/{seed}.log'."
)
@click.option(
    "--extract",
    multiple=True,
    metavar="NAME=PATTERN",
    callback=_read_patterns,
    help="A metric or the step in a text log. May be repeated.",
)
@click.option("--arm", help="The column or parameter that names arms.  [default: arm]")
@click.option("--seed", help="The column or parameter that holds seeds.  [default: seed]")
@click.option("--step", help="What counts steps.  [default: step, iteration or epoch]")
@click.option("--example", help="The column that names examples.")
@click.option("--sweep", multiple=True, help="A column or parameter that was swept. May be repeated.")
@click.option("--across", multiple=True, help="One to average over, such as benchmark. May be repeated.")
@click.option("--report", multiple=True, help="Another metric for the results table. May be repeated.")
@click.option("--ignore", multiple=True, help="A column or parameter to leave out. May be repeated.")
@click.option("--baseline", help="The arm that the others are compared with, or OTHER_RUN/ARM.")
@click.option(
    "--checkpoint",
    type=click.Choice(["last", "best"]),
    default="last",
    show_default=True,
    help="The step of each trial's result.",
)
@click.option("--commit", help="The commit that made the results.")
@click.option(
    "--experiment",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="An experiment file that would make them again.",
)
@click.option(
    "--early-stopping", is_flag=True, help="A trial that stops short of its stated end has not failed."
)
@click.option("--add", is_flag=True, help="Add the new trials to the run that was imported under this name.")
@click.option("--dry-run", is_flag=True, help="Show what would be recorded, but record nothing.")
def import_(sources: tuple[Path, ...], **given: Any) -> None:
    """Make a run from logs, tables or a tracker's files.

    Reads text logs, CSV and JSON, TensorBoard, MLflow, W&B, Lightning, Keras, Ray Tune, Hydra, Hugging
    Face's Trainer and lm-evaluation-harness.
    """
    from dataclasses import fields

    from imsyn.cli.show import print_run
    from imsyn.exp.importing.backfill import Backfill, import_run
    from imsyn.exp.importing.found import Options

    options = Options(**{field.name: given.pop(field.name) for field in fields(Options)})
    about = Backfill(**given)
    folder = import_run(
        find_root(), list(sources), options, about, lambda taken: _print_account(taken, about)
    )
    if folder:
        print_run(folder)
        click.echo(f"\nWrite it up in {os.path.relpath(folder.notes)}")
    else:
        click.echo("Nothing was recorded.")


def _print_account(taken: "Import", about: "Backfill") -> None:
    from imsyn.record.labels import count_text

    found, manifest = [trial for trial, _ in taken.placed.new], taken.manifest
    kinds = Counter(trial.kind for trial in found)
    read = ", ".join(f"{count:,} from {kind}" for kind, count in kinds.items())
    beside = (
        f", beside the {len(taken.placed.kept):,} in {taken.namesake.id}"
        if about.add and taken.namesake
        else ""
    )
    count = count_text(len(found), "new trial" if beside else "trial")
    click.echo(f"Took {count}{beside}{f' ({read})' if read else ''}\n")
    if found:
        _print_arms(taken)
        metrics = dict.fromkeys([manifest.metric, *(name for trial in found for name in trial.metrics)])
        click.echo(f"\nMetrics: {_some(list(metrics))}")
    if manifest.across:
        click.echo(f"Averaged across: {', '.join(manifest.across)}")
    swept = {name: values for arm in manifest.arms.values() for name, values in arm.sweep.items()}
    words = [
        name for name, values in swept.items() if isinstance(values[0], str) and name not in manifest.across
    ]
    if words and len(manifest.arms) == 1:
        click.echo(
            f"An arm is shown at its best point. To compare by `{words[0]}` instead, give --arm {words[0]}."
        )
    for trial in [trial for trial in found if trial.error][:NAMES_SHOWN] if about.dry_run else []:
        click.echo(f"{trial.where} failed: {trial.error}")
    remarks = defaultdict(list)
    for trial in found:
        for remark in trial.remarks:
            remarks[remark].append(trial.where)
    for reason, things in taken.left_out.items():
        if things:
            most = PATHS_SHOWN if "/" in things[0] else NAMES_SHOWN
            click.echo(f"Left out, {reason}: {_some(list(dict.fromkeys(things)), most)}")
    for remark, places in remarks.items():
        click.echo(f"Left out {remark}: {_some(places, PATHS_SHOWN)}")
    if taken.namesake and not about.add:
        click.echo(f"{taken.namesake.id} has this name too. To add to it instead, give --add.")
    click.echo()


def _print_arms(taken: "Import") -> None:
    from imsyn.cli.tables import print_table
    from imsyn.record.labels import values_text
    from imsyn.record.trials import point_key

    by_arm = defaultdict(list)
    for trial, record in taken.placed.new:
        by_arm[record.arm].append((trial, record))
    rows = []
    for arm, its in list(by_arm.items())[:ARMS_SHOWN]:
        sweep = taken.manifest.arms[arm].sweep
        repeats = Counter(point_key(record.point) for _, record in its)
        points = "; ".join(f"{name}: {values_text(values)}" for name, values in sweep.items())
        seeds = sorted({record.seed for _, record in its if record.seeded})
        ends = [trial.last_step for trial, _ in its if trial.last_step is not None]
        counter = next((trial.counter for trial, _ in its if trial.curve), "")
        failed = sum(taken.manifest.metric not in (record.metrics or {}) for _, record in its)
        rows.append(
            [
                arm,
                f"{len(repeats):,} ({points})" if sweep else "",
                _span(list(repeats.values())),
                values_text(seeds) or "none",
                f"{counter} {_span(ends)}" if ends else "",
                str(failed or ""),
            ]
        )
    print_table(["arm", "points", "repeats", "seeds", "ends at", "failed"], rows)
    if len(by_arm) > ARMS_SHOWN:
        click.echo(f"and {len(by_arm) - ARMS_SHOWN:,} more arms")


def _span(numbers: list[Any]) -> str:
    return " to ".join(dict.fromkeys(map(str, (min(numbers), max(numbers)))))


def _some(names: list[str], most: int = NAMES_SHOWN) -> str:
    from imsyn.record.provenance import some_of

    return some_of(names, most)
