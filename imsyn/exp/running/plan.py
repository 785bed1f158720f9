"""An experiment with its task loaded, its inputs found and everything checked: ready to train."""

import itertools
import math
import os
import sys
from collections.abc import Collection, Generator, Hashable, Iterator
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

from imsyn.core.privacy import with_home, without_secrets
from imsyn.core.problems import raise_if_errors
from imsyn.exp.design.experiment import Experiment
from imsyn.exp.design.extension import with_pinned_baseline
from imsyn.exp.pinning.checkout import Checkout, checkout_for
from imsyn.exp.pinning.environment import describe_environment
from imsyn.exp.pinning.inputs import fetch_inputs
from imsyn.exp.running.setup_rows import setup_rows
from imsyn.exp.tasks.load import load_task
from imsyn.exp.tasks.task import Hardware, Task
from imsyn.exp.tasks.values import for_trial
from imsyn.exp.workers.cluster import Cluster
from imsyn.exp.workers.jobs import Job, WorkerSetup
from imsyn.exp.workers.pool import run_locally
from imsyn.record.manifest import Code, SetupRow
from imsyn.record.trials import trial_key
from imsyn.record.writer import Outcome


@dataclass(frozen=True)
class Plan:
    root: Path
    experiment: Experiment
    task: Task
    inputs: dict[str, str]
    hardware: Hardware
    setup: list[SetupRow]
    evaluation: str
    cluster: Cluster | None
    asked_device: str

    def batches(self, done: Collection[Hashable]) -> Iterator[list[Job]]:
        jobs = (Job(*trial) for trial in self.experiment.trials() if trial_key(*trial) not in done)
        while batch := list(itertools.islice(jobs, self.hardware.together)):
            yield batch

    def worker_setup(self, work: Path) -> WorkerSetup:
        spec = self.experiment.spec
        env = {"PYTHONUNBUFFERED": "1", "PYTHONHASHSEED": "0"}
        if self.hardware.workers > 1:
            # Idle threads that spin starve the other workers. Fewer threads would change the arithmetic.
            env["OMP_WAIT_POLICY"] = "PASSIVE"
        env = {name: value for name, value in env.items() if name not in os.environ}
        env |= {name: with_home(value) for name, value in spec.env.items()}
        text, device = self.experiment.text, self.hardware.device
        return WorkerSetup(text, str(self.root), str(work), self.inputs, device, env, spec.timeout)

    def outcomes(
        self, work: Path, done: Collection[Hashable], code: Code | None, checkout: Checkout
    ) -> Generator[Outcome]:
        """Train all that is not done."""
        if self.cluster is None:
            return run_locally(self.worker_setup(work), self.batches(done), self.hardware.workers)
        files = [os.path.relpath(file, self.root) for file in checkout.experiment_files]
        return self.cluster.run(self.worker_setup(work), self.batches(done), code, files)

    def checkout(self, *other_experiment_files: Path) -> Checkout:
        return checkout_for(self.experiment, self.root, other_experiment_files)

    def environment(self) -> dict[str, str]:
        here = {} if self.cluster else describe_environment()
        return here | {"device": self.hardware.device} | self.hardware.details

    def estimate_seconds(self) -> float | None:
        """How long all the trials should take, if the task can say."""
        cells = [for_trial(params) | self.inputs for _, _, params in self.experiment.cells()]
        seconds = 0.0
        for params in cells:
            if (each := self.task.estimate_seconds(params, self.hardware.device)) is None:
                return None
            seconds += each / len(cells)
        return seconds * math.ceil(self.experiment.size / self.hardware.workers)


def make_plan(
    experiment: Experiment,
    root: Path,
    workers: int | None = None,
    device: str | None = None,
    scheduler: str | None = None,
) -> Plan:
    # Where imsyn is run without activating its environment, `python` in a command still means something.
    os.environ["PATH"] = os.pathsep.join([*os.get_exec_path(), str(Path(sys.executable).parent)])
    experiment = with_pinned_baseline(experiment, root)
    inputs = fetch_inputs(experiment, root)
    with chdir(root):
        task = load_task(experiment, root)
        raise_if_errors(task.check(experiment, inputs))
        cluster = Cluster(scheduler) if scheduler else None
        hardware = cluster.survey(experiment.text, device) if cluster else task.choose_hardware(device)
        described = [
            (arm, point, task.describe(for_trial(params) | inputs))
            for arm, point, params in experiment.cells()
        ]
    if not cluster:
        hardware.workers = min(workers or experiment.spec.workers or hardware.workers, experiment.size)
    setup = setup_rows([(arm, point, description.setup) for arm, point, description in described])
    for row in setup:
        row.text = without_secrets(row.text, root)
    evaluation = " ".join(dict.fromkeys(description.evaluation for _, _, description in described)).strip()
    evaluation = without_secrets(evaluation, root)
    return Plan(root, experiment, task, inputs, hardware, setup, evaluation, cluster, device or "")
