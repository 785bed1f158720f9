"""Chooses the kind of task that an experiment names."""

from pathlib import Path

from imsyn.exp.command_task import CommandTask
from imsyn.exp.experiment import Experiment
from imsyn.exp.function_task import FunctionTask
from imsyn.exp.task import Task


def load_task(experiment: Experiment, root: Path) -> Task:
    return (CommandTask if experiment.spec.command else FunctionTask)(experiment, root)
