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
from imsyn.exp.pinning.environment import describe_environment
from imsyn.exp.pinning.inputs import fetch_inputs
from imsyn.exp.pinning.threads import every_core, thread_limit
from imsyn.exp.pinning.workspace import Workspace
from imsyn.exp.running.setup_rows import setup_rows
from imsyn.exp.tasks.load import load_task
from imsyn.exp.tasks.task import Hardware, Task
from imsyn.exp.tasks.values import for_trial
from imsyn.exp.workers.cluster import Cluster, Order
from imsyn.exp.workers.jobs import Job, WorkerSetup
from imsyn.exp.workers.pool import Report, run_locally, set_up_in
from imsyn.record.folder import RunFolder
from imsyn.record.manifest import SetupRow
from imsyn.record.trials import trial_key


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

    def worker_setup(self) -> WorkerSetup:
        spec = self.experiment.spec
        env = {"PYTHONUNBUFFERED": "1", "PYTHONHASHSEED": "0"}
        if self.hardware.workers > 1:
            # Idle threads that spin starve the other workers. Fewer threads would change the arithmetic.
            env["OMP_WAIT_POLICY"] = "PASSIVE"
        env = {name: value for name, value in env.items() if name not in os.environ}
        env |= {name: with_home(value) for name, value in spec.env.items()}
        threads = self.hardware.details["threads"]
        return WorkerSetup(self.experiment.text, self.hardware.device, env, spec.timeout, threads)

    def workspace(self, *other_experiment_files: Path) -> Workspace:
        in_place = self.experiment.spec.in_place or self.cluster is not None  # whose workers make their own
        return Workspace(self.experiment, self.root, self.inputs, list(other_experiment_files), in_place)

    def train(
        self, folder: RunFolder, done: Collection[Hashable], workspace: Workspace, digests: dict[str, str]
    ) -> Generator[Report]:
        """Train all that is not done. `digests` are of the files that every machine must have alike."""
        setup, batches, pin = self.worker_setup(), self.batches(done), workspace.pin
        if self.cluster is None:
            return run_locally(set_up_in(workspace, setup, folder), workspace, batches, self.hardware.workers)
        files = [os.path.relpath(file, self.root) for file in pin.checkout.experiment_files]
        return self.cluster.run(Order(setup, folder.id, pin.code, digests, files), batches)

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
    threads: str | None = None,
) -> Plan:
    """`threads` are those that a run began with, if this carries one on."""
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
    asked = thread_limit(experiment.spec.env) or thread_limit(os.environ) or threads
    hardware.details["threads"] = asked or hardware.details.get("threads") or every_core()
    if not cluster:
        hardware.workers = min(workers or experiment.spec.workers or hardware.workers, experiment.size)
    setup = setup_rows([(arm, point, description.setup) for arm, point, description in described])
    for row in setup:
        row.text = without_secrets(row.text, root)
    evaluation = " ".join(dict.fromkeys(description.evaluation for _, _, description in described)).strip()
    evaluation = without_secrets(evaluation, root)
    return Plan(root, experiment, task, inputs, hardware, setup, evaluation, cluster, device or "")
