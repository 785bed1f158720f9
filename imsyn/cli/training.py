"""What the terminal shows before, during and after training."""

import math
import os
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from imsyn.cli.show import print_hypotheses
from imsyn.cli.tables import print_results, print_table
from imsyn.core.problems import Failure, error
from imsyn.exp.design.experiment import Experiment
from imsyn.exp.design.extension import recorded_experiment, with_extra_replicates
from imsyn.exp.figures.drawing import draw_run
from imsyn.exp.pinning.delivery import REPLACED, UNDELIVERED
from imsyn.exp.pinning.warnings import pinning_warnings
from imsyn.exp.running.deciding import check_decidable, doubled_seeds, registered_hypotheses
from imsyn.exp.running.plan import Plan, make_plan
from imsyn.exp.running.runner import continue_run, start_run
from imsyn.record.folder import RunFolder, trial_name
from imsyn.record.labels import count_text, duration_text, point_text, symbol, trial_text, values_text
from imsyn.record.manifest import read_manifest
from imsyn.record.results import Results
from imsyn.record.trials import TrialRecord, point_key
from imsyn.record.writer import RunWriter
from imsyn.stats.runs import runs_beside

SECONDS_BETWEEN_LINES = 10  # of progress, where there is no terminal to redraw
FAILURES_SHOWN = 10


def show_plan(plan: Plan, with_cost: bool = False) -> None:
    experiment, hardware = plan.experiment, plan.hardware
    seeds = experiment.seeds
    click.echo(
        f"{experiment.spec.name}: {count_text(experiment.size, 'trial')}, {count_text(len(seeds), 'seed')}"
        f" from {seeds[0]}, {count_text(hardware.workers, 'worker')} on {hardware.device}"
    )
    if not with_cost:
        return
    print_table(
        ["arm", "parameters", "sweep", "trials"],
        [
            [name, point_text(arm.params), _sweep_text(arm.sweep), f"{arm.size() * len(seeds):,}"]
            for name, arm in experiment.arms.items()
        ],
    )
    if seconds := plan.estimate_seconds():
        click.echo(f"\nIt should take about {duration_text(seconds)}, by a short timing on this machine.")


def train_new(plan: Plan) -> None:
    with _progress(plan) as progress:
        folder = start_run(plan, progress)
    _conclude(folder, plan)


def train_more(
    root: Path, folder: RunFolder, experiment: Experiment, source: Path | None, **options: Any
) -> None:
    _conclude(folder, _carry_on(root, folder, experiment, source, **options))


def train_until_decided(root: Path, folder: RunFolder, most: int, **options: Any) -> None:
    experiment = recorded_experiment(folder, root)
    check_decidable(folder, experiment, most)
    plan = _carry_on(root, folder, experiment, None, **options)  # first whatever is missing or failed
    while extra := doubled_seeds(folder, hypotheses := registered_hypotheses(folder), most):
        points = {(each.arm, point_key(each.point)) for each in extra}
        seeds = max(each.replicates for each in extra)
        click.echo(f"Undecided, so going to {seeds} seeds at {count_text(len(points), 'point')}.")
        plan = _carry_on(root, folder, with_extra_replicates(plan.experiment, extra), None, **options)
    if left := sum(bool(each.verdict.undecided) for each in hypotheses):
        undecided = f"{left} {'hypothesis' if left == 1 else 'hypotheses'} still undecided"
        click.echo(f"{undecided}, with no point to take further within {most} seeds.\n")
    else:
        click.echo("Nothing is left that more seeds could decide.\n")
    _conclude(folder, plan)


def _carry_on(
    root: Path,
    folder: RunFolder,
    experiment: Experiment,
    source: Path | None,
    allow_changed_code: bool,
    device: str | None,
    **where: Any,
) -> Plan:
    manifest = read_manifest(folder.manifest)
    threads = manifest.environment.get("threads")
    plan = make_plan(experiment, root, device=device or manifest.device or None, threads=threads, **where)
    with _progress(plan) as progress:
        continue_run(folder, plan, progress, allow_changed_code, source)
    return plan


def _sweep_text(sweep: dict[str, list[object]]) -> str:
    return "; ".join(f"{symbol(name)}: {values_text(values)}" for name, values in sweep.items())


def _conclude(folder: RunFolder, plan: Plan) -> None:
    find_run = runs_beside(folder)
    results = find_run(None).results
    try:  # before anything is printed, since a closed pipe ends the command
        with RunWriter.reopen(folder) as writer, chdir(plan.root):
            draw_run(writer, plan.task)
    finally:
        print_results(find_run)
        print_hypotheses(folder)
        _print_caveats(folder, results)
        click.echo(f"\nWrite it up in {os.path.relpath(folder.notes)}")
    if failed := sum(trial.metrics is None for trial in results.trials):
        hint = f"`imsyn exp resume {folder.id}` tries again."
        raise Failure(error(f"{count_text(failed, 'trial')} failed", hint))


def _print_caveats(folder: RunFolder, results: Results) -> None:
    for warning in pinning_warnings(folder.root, results):
        click.echo(f"\n{warning}")
    if (old := folder.work / REPLACED).exists():
        click.echo(f"\nOlder files that trials replaced or removed are kept in {os.path.relpath(old)}")
    if (spare := folder.work / UNDELIVERED).exists():
        click.echo(
            f"\nTrials wrote to files that you changed meanwhile. Theirs are in {os.path.relpath(spare)}"
        )


@contextmanager
def _progress(plan: Plan) -> Iterator["_Meter"]:
    meter = _Meter(plan.hardware.workers * plan.hardware.together)
    try:
        yield meter
    except (KeyboardInterrupt, OSError, Failure):
        if meter.folder:
            meter.say(
                f"Stopped. Finished trials are kept: `imsyn exp resume {meter.folder.id}` runs the rest."
            )
        raise
    finally:
        if meter.folder and meter.console.is_terminal:
            meter.bar.stop()


class _Meter:
    def __init__(self, at_once: int) -> None:
        self.at_once = at_once
        self.console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
        columns = BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}")
        self.bar = Progress(*columns, console=self.console, transient=True)
        self.folder: RunFolder | None = None
        self.done = self.failed = 0

    def start(self, folder: RunFolder, trials: int) -> None:
        self.folder, self.total = folder, trials
        self.started = self.last_line = time.monotonic()
        self.task = self.bar.add_task("trials", total=trials)
        if self.console.is_terminal:
            self.bar.start()

    def advance(self, trial: TrialRecord) -> None:
        self.done += 1
        if trial.metrics is None:
            self.report_failure(trial)
        now = time.monotonic()
        # Trials end in rounds, and the rest of this round is nearly done too.
        rounds_done, rounds = (math.ceil(count / self.at_once) for count in (self.done, self.total))
        seconds = (now - self.started) / rounds_done * (rounds - rounds_done)
        left = f"trials, about {duration_text(seconds)} left"
        self.bar.update(self.task, completed=self.done, description=left)
        if not self.console.is_terminal and now - self.last_line > SECONDS_BETWEEN_LINES:
            self.last_line = now
            self.say(f"{self.done}/{self.total} {left}")

    def report_failure(self, trial: TrialRecord) -> None:
        assert self.folder
        self.failed += 1
        if self.failed <= FAILURES_SHOWN:
            logs = os.path.relpath(self.folder.work / trial_name(trial.arm, trial.point, trial.seed))
            name = trial_text(trial.arm, trial.point, trial.seed)
            self.say(f"{name} failed: {trial.error}\n  its output is in {logs}")

    def say(self, text: str) -> None:
        self.console.print(text)
