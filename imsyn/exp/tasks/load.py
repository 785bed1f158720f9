"""Chooses the kind of task that an experiment names."""

from pathlib import Path

from imsyn.exp.design.experiment import Experiment
from imsyn.exp.tasks.command import CommandTask
from imsyn.exp.tasks.function import FunctionTask
from imsyn.exp.tasks.task import Task


def load_task(experiment: Experiment, root: Path) -> Task:
    return (CommandTask if experiment.spec.command else FunctionTask)(experiment, root)
