"""`imsyn exp`: run experiments, and look at runs."""

from collections.abc import Callable
from pathlib import Path

import click

from imsyn.cli.output import example
from imsyn.core.root import find_root

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.group(epilog=example("imsyn exp run experiments/demo.yaml", "imsyn exp show demo"))
def exp() -> None:
    """Run experiments and look at runs. RUN is a folder, an id, or a name (its newest run)."""


def hardware_options(command: Callable[..., None]) -> Callable[..., None]:
    workers = click.option("--workers", type=click.IntRange(min=1), help="Trials to run at once.")
    device = click.option("--device", help="Such as cpu or cuda.  [default: a GPU if there is one]")
    return workers(device(command))


changed_code_option = click.option(
    "--allow-changed-code", is_flag=True, help="Go on although the code differs from the run's."
)


@exp.command(epilog=example("imsyn exp run experiments/demo.yaml --workers 4"))
@click.argument("file", type=FILE)
@hardware_options
@click.option("--dry-run", is_flag=True, help="Check the experiment and show its plan, but run nothing.")
def run(file: Path, workers: int | None, device: str | None, dry_run: bool) -> None:
    """Run an experiment into a new run folder."""
    from imsyn.cli.training import show_plan, train_new
    from imsyn.exp.experiment import read_experiment
    from imsyn.exp.plan import make_plan

    root = find_root()
    plan = make_plan(read_experiment(file.resolve(), root), root, workers, device)
    show_plan(plan, with_cost=dry_run)
    if not dry_run:
        train_new(plan)


@exp.command(epilog=example("imsyn exp resume demo"))
@click.argument("run")
@hardware_options
@changed_code_option
def resume(run: str, workers: int | None, device: str | None, allow_changed_code: bool) -> None:
    """Run the trials that are missing or failed."""
    from imsyn.cli.training import train_more
    from imsyn.exp.extension import recorded_experiment
    from imsyn.exp.plan import make_plan
    from imsyn.record.folder import find_run

    root = find_root()
    folder = find_run(root, run)
    train_more(
        folder, make_plan(recorded_experiment(folder, root), root, workers, device), allow_changed_code
    )


@exp.command(
    epilog=example("imsyn exp extend demo --replicates 10", "imsyn exp extend demo --from more.yaml")
)
@click.argument("run")
@click.option("--replicates", type=click.IntRange(min=1), help="The new number of seeds.")
@click.option("--from", "file", type=FILE, help="An experiment file with more arms or points.")
@hardware_options
@changed_code_option
def extend(
    run: str,
    replicates: int | None,
    file: Path | None,
    workers: int | None,
    device: str | None,
    allow_changed_code: bool,
) -> None:
    """Add seeds, arms or points to a run. No trial that exists is changed."""
    from imsyn.cli.training import train_more
    from imsyn.exp.experiment import read_experiment
    from imsyn.exp.extension import merged, recorded_experiment, with_replicates
    from imsyn.exp.plan import make_plan
    from imsyn.record.folder import find_run
    from imsyn.record.manifest import read_manifest

    if not (replicates or file):
        raise click.UsageError("Say what to add, with --replicates or --from.")
    root = find_root()
    folder = find_run(root, run)
    experiment = recorded_experiment(folder, root)
    if file:
        experiment = merged(experiment, read_experiment(file.resolve(), root), read_manifest(folder.manifest))
    if replicates:
        experiment = with_replicates(experiment, replicates)
    train_more(folder, make_plan(experiment, root, workers, device), allow_changed_code, file)


@exp.command(epilog=example("imsyn exp plot demo"))
@click.argument("run")
def plot(run: str) -> None:
    """Draw a run's figures again."""
    import os
    from contextlib import chdir

    from imsyn.exp.drawing import draw_run
    from imsyn.exp.experiment import read_experiment
    from imsyn.exp.load_task import load_task
    from imsyn.record.folder import find_run
    from imsyn.record.manifest import read_manifest

    root = find_root()
    folder = find_run(root, run)
    has_task = read_manifest(folder.manifest).origin == "runner" and folder.experiment.exists()
    with folder.locked(), chdir(root):
        drawn = draw_run(
            folder, load_task(read_experiment(folder.experiment, root), root) if has_task else None
        )
    for file in drawn:
        click.echo(os.path.relpath(folder.images / file))
