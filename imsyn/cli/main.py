"""The `imsyn` command. Each subcommand imports what it needs, so that --help is instant."""

from pathlib import Path

import click

from imsyn.cli.exp import exp
from imsyn.cli.gen import gen
from imsyn.cli.output import SETTINGS, Commands, example
from imsyn.core.root import find_root


@click.group(
    cls=Commands,
    invoke_without_command=True,
    context_settings=SETTINGS,
    epilog=example("imsyn exp new demo", "imsyn exp run experiments/demo.yaml"),
)
@click.option("--yes", is_flag=True, help="Start the paper reproduction without asking.")
@click.version_option(package_name="imsyn")
@click.pass_context
def main(context: click.Context, yes: bool) -> None:
    """Run experiments and record them. With no command, offer to reproduce the agreement paper."""
    if context.invoked_subcommand:
        return
    from imsyn.cli.training import show_plan, train_new
    from imsyn.exp.design.experiment import read_experiment
    from imsyn.exp.running.plan import make_plan

    root = find_root()
    plan = make_plan(read_experiment(Path(__file__).parents[1] / "agreement/paper.yaml", root), root)
    click.echo('This reproduces Figure 2 of Hobbs and McCoy 2026, "Collocational bootstrapping".\n')
    show_plan(plan, with_cost=True)
    try:
        agreed = yes or click.confirm("\nStart it?")
    except click.Abort:
        agreed = False
        click.echo()
    if agreed:
        train_new(plan)
    else:
        click.echo("Nothing was run. `imsyn --yes` starts it, and `imsyn --help` lists the other commands.")


main.add_command(exp)
main.add_command(gen)
