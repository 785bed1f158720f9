"""`imsyn exp`: run experiments, and look at runs."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from imsyn.cli.importing import import_
from imsyn.cli.output import example
from imsyn.core.root import find_root

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.group(epilog=example("imsyn exp run experiments/demo.yaml", "imsyn exp show demo"))
def exp() -> None:
    """Run experiments and look at runs. RUN is a folder, an id, or a name (its newest run)."""


workers_option = click.option("--workers", type=click.IntRange(min=1), help="Trials to run at once.")
device_option = click.option("--device", help="Such as cpu or cuda.  [default: a GPU if there is one]")
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Send the trials to this Dask cluster."
)
changed_code_option = click.option(
    "--allow-changed-code", is_flag=True, help="Go on although the code differs from the run's."
)


@exp.command(epilog=example("imsyn exp run experiments/demo.yaml --workers 4"))
@click.argument("file", type=FILE)
@workers_option
@device_option
@scheduler_option
@click.option("--dry-run", is_flag=True, help="Check the experiment and show its plan, but run nothing.")
def run(file: Path, dry_run: bool, **where: Any) -> None:
    """Run an experiment into a new run folder."""
    from imsyn.cli.training import show_plan, train_new
    from imsyn.exp.design.experiment import read_experiment
    from imsyn.exp.running.plan import make_plan

    root = find_root()
    plan = make_plan(read_experiment(file.resolve(), root), root, **where)
    show_plan(plan, with_cost=dry_run)
    if not dry_run:
        train_new(plan)


@exp.command(epilog=example("imsyn exp resume demo"))
@click.argument("run")
@workers_option
@device_option
@scheduler_option
@changed_code_option
def resume(run: str, **options: Any) -> None:
    """Run the trials that are missing or failed."""
    from imsyn.cli.training import train_more
    from imsyn.exp.design.extension import recorded_experiment
    from imsyn.record.folder import find_run
    from imsyn.record.journal import recover_runs

    root = find_root()
    recover_runs(root)
    folder = find_run(root, run)
    train_more(root, folder, recorded_experiment(folder, root), None, **options)


@exp.command(
    epilog=example(
        "imsyn exp extend demo --replicates 10",
        "imsyn exp extend demo --from more.yaml",
        "imsyn exp extend demo --until-decided --replicates 40",
    )
)
@click.argument("run")
@click.option("--replicates", type=click.IntRange(min=1), help="The new number of seeds.")
@click.option("--from", "file", type=FILE, help="An experiment file with more arms or points.")
@click.option(
    "--until-decided",
    is_flag=True,
    help="Double the seeds where a registered hypothesis is undecided, up to --replicates.",
)
@workers_option
@device_option
@scheduler_option
@changed_code_option
def extend(run: str, replicates: int | None, file: Path | None, until_decided: bool, **options: Any) -> None:
    """Add seeds, arms or points to a run. No trial that exists is changed."""
    from imsyn.cli.training import train_more, train_until_decided
    from imsyn.exp.design.experiment import read_experiment
    from imsyn.exp.design.extension import merged, recorded_experiment, with_replicates
    from imsyn.record.folder import find_run
    from imsyn.record.journal import recover_runs
    from imsyn.record.manifest import read_manifest

    if until_decided and (file or not replicates):
        raise click.UsageError("--until-decided takes --replicates, the most seeds to reach, and no --from.")
    if not (replicates or file):
        raise click.UsageError("Say what to add, with --replicates or --from.")
    root = find_root()
    recover_runs(root)
    folder = find_run(root, run)
    if until_decided and replicates:
        train_until_decided(root, folder, replicates, **options)
        return
    experiment = recorded_experiment(folder, root)
    if file:
        experiment = merged(experiment, read_experiment(file.resolve(), root), read_manifest(folder.manifest))
    if replicates:
        experiment = with_replicates(experiment, replicates)
    train_more(root, folder, experiment, file, **options)


@exp.command(epilog=example("imsyn exp plot demo"))
@click.argument("run")
def plot(run: str) -> None:
    """Draw a run's figures again."""
    from contextlib import chdir

    from imsyn.exp.design.experiment import read_experiment
    from imsyn.exp.figures.drawing import draw_run
    from imsyn.exp.tasks.load import load_task
    from imsyn.record.folder import find_run
    from imsyn.record.manifest import read_manifest
    from imsyn.record.writer import RunWriter

    root = find_root()
    folder = find_run(root, run)
    has_task = read_manifest(folder.manifest).origin == "runner" and folder.experiment.exists()
    with RunWriter.reopen(folder) as writer, chdir(root):
        task = load_task(read_experiment(folder.experiment, root), root) if has_task else None
        drawn = draw_run(writer, task)
    for file in drawn:
        click.echo(os.path.relpath(folder.images / file))


@exp.command(epilog=example("imsyn exp verify demo --sample 6"))
@click.argument("run")
@click.option(
    "--sample", type=click.IntRange(min=1), default=4, show_default=True, help="Trials to run again."
)
@click.option("--all", "everything", is_flag=True, help="Run every trial again.")
@workers_option
@device_option
def verify(run: str, sample: int, everything: bool, workers: int | None, device: str | None) -> None:
    """Run trials again from the pinned commit, and compare. The page shows the outcome."""
    from imsyn.exp.verifying.verify import verify_run
    from imsyn.record.folder import find_run
    from imsyn.record.provenance import verification_details, verified_count

    root = find_root()
    verification = verify_run(root, find_run(root, run), None if everything else sample, workers, device)
    click.echo(f"{verification.outcome}: {verified_count(verification)} run again")
    for line in verification_details(verification):
        click.echo(line)
    sys.exit({"differs": 1, "could not run": 3}.get(verification.outcome, 0))


@exp.command(epilog=example("imsyn exp new demo"))
@click.argument("name")
def new(name: str) -> None:
    """Write an experiment and a task that run as they are, to edit into your own."""
    from imsyn.exp.design.new import new_experiment

    experiment, task = map(os.path.relpath, new_experiment(find_root(), name))
    click.echo(f"Wrote {experiment} and {task}\nNext: imsyn exp run {experiment}")


@exp.command("list", epilog=example("imsyn exp list"))
def list_() -> None:
    """List the runs, oldest first."""
    from imsyn.cli.show import print_runs
    from imsyn.record.folder import list_runs

    print_runs(list_runs(find_root()))


@exp.command(epilog=example("imsyn exp show demo --json"))
@click.argument("run")
@click.option("--json", "as_json", is_flag=True, help="Print every number, for programs and LLMs.")
def show(run: str, as_json: bool) -> None:
    """Show a run's results."""
    from imsyn.cli.show import print_run, print_run_as_json
    from imsyn.record.folder import find_run

    (print_run_as_json if as_json else print_run)(find_run(find_root(), run))


exp.add_command(import_)
