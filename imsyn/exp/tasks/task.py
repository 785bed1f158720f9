"""What the runner asks of a task, with the answers of one that has no opinion."""

import functools
import os
import shutil
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec import Struct

from imsyn.core.problems import Problem
from imsyn.exp.design.experiment import Experiment
from imsyn.exp.tasks.trial import Trial
from imsyn.record.manifest import Params
from imsyn.record.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Description(Struct, forbid_unknown_fields=True):
    setup: dict[str, str] = {}  # lines of the page's Setup, by label
    evaluation: str = ""  # the results table's caption
    instrument: str | None = None  # names the evaluation, so that a mix of two is noticed


class Hardware(Struct, forbid_unknown_fields=True):
    device: str = "cpu"
    workers: int = 1
    together: int = 1  # trials in one call of `train_many`
    details: dict[str, str] = {}  # recorded with the run's environment


class TrialError(Exception):
    """A failure whose message needs no traceback."""


class Task(ABC):
    @abstractmethod
    def check(self, experiment: Experiment, inputs: Params) -> Iterator[Problem]:
        """Everything that can be known to be wrong before a trial runs."""

    @abstractmethod
    def train(self, trials: list[Trial]) -> None:
        """Run the trials, leaving the results in their `metrics`."""

    def describe(self, params: Params) -> Description:
        return Description()

    def choose_hardware(self, device: str | None) -> Hardware:
        return Hardware(device or ("cuda" if _has_gpu() else "cpu"))

    def estimate_seconds(self, params: Params, device: str) -> float | None:
        return None

    def draw_figures(self, results: Results) -> dict[str, "Figure"]:
        return {}


@functools.cache
def _has_gpu() -> bool:
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1") or not shutil.which("nvidia-smi"):
        return False
    return subprocess.run(["nvidia-smi", "-L"], capture_output=True).stdout.startswith(b"GPU")
