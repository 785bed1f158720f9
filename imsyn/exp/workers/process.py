"""The process that trials run in. It takes batches of jobs from a socket until its runner is gone."""

import os
import shutil
import signal
import sys
import threading
import time
import traceback
from functools import cached_property
from multiprocessing.connection import Connection
from pathlib import Path

from msgspec import msgpack

from imsyn.core.problems import Failure
from imsyn.exp.design.experiment import parse_experiment
from imsyn.exp.tasks.load import load_task
from imsyn.exp.tasks.task import Task, TrialError
from imsyn.exp.tasks.trial import Trial
from imsyn.exp.tasks.values import for_trial
from imsyn.exp.workers.descendants import end_descendants
from imsyn.exp.workers.jobs import Job, WorkerSetup, exception_text
from imsyn.record.rules import lacks_metric
from imsyn.record.writer import Outcome


class _TrialRunner:
    def __init__(self, setup: WorkerSetup) -> None:
        self.setup, self.root = setup, Path(setup.root)
        self.experiment = parse_experiment(setup.experiment, Path("experiment.yaml"))

    @cached_property
    def task(self) -> Task:
        return load_task(self.experiment, Path(self.setup.cwd))

    def run(self, jobs: list[Job], connection: Connection) -> list[Outcome]:
        trials = [self.prepare(job) for job in jobs]
        _send_output_to(trials[0].dir)
        failure, instruments, started = None, [], time.perf_counter()
        try:
            instruments = [self.task.describe(trial.params).instrument for trial in trials]
            connection.send_bytes(b"")  # the time limit starts now, with the task's imports done
            started = time.perf_counter()
            self.task.train(trials)
        except (TrialError, Failure) as cause:
            failure = str(cause)
        except (Exception, SystemExit) as cause:
            traceback.print_exc()
            failure = exception_text(cause, self.root)
        seconds = (time.perf_counter() - started) / len(jobs)
        outcomes = [
            job.outcome(trial, self.root, seconds, failure or trial.failure or self.lacks_metric(trial))
            for job, trial in zip(jobs, trials, strict=True)
        ]
        for outcome, instrument in zip(outcomes, instruments, strict=False):
            outcome.record.instrument = instrument
        return outcomes

    def prepare(self, job: Job) -> Trial:
        folder = Path(self.setup.work, job.name)
        shutil.rmtree(folder, ignore_errors=True)  # what an earlier attempt left must not affect this one
        (folder / "show").mkdir(parents=True)
        params = for_trial(self.experiment.arms[job.arm].params | job.point) | self.setup.inputs
        return Trial(params, job.seed, self.setup.device, folder)

    def lacks_metric(self, trial: Trial) -> str | None:
        spec = self.experiment.spec
        advice = "Print it in a JSON object, or use `extract`." if spec.command else "Return it."
        return lacks_metric(spec.metric, trial.metrics, advice)


def _send_output_to(folder: Path) -> None:
    for descriptor, name in ((1, "stdout.log"), (2, "stderr.log")):
        with (folder / name).open("ab") as log:
            os.dup2(log.fileno(), descriptor)


def _die_with_runner(lifeline: int, mark: str) -> None:
    os.read(lifeline, 1)  # nothing is ever written: this returns when the runner's end closes
    end_descendants(mark, os.getpid())
    os.killpg(0, signal.SIGKILL)


def main(socket: int, lifeline: int, mark: str) -> None:
    threading.Thread(target=_die_with_runner, args=[lifeline, mark], daemon=True).start()
    os.set_inheritable(socket, False)
    connection = Connection(socket)
    runner = _TrialRunner(msgpack.decode(connection.recv_bytes(), type=WorkerSetup))
    while True:
        jobs = msgpack.decode(connection.recv_bytes(), type=list[Job])
        connection.send_bytes(msgpack.encode(runner.run(jobs, connection)))


if __name__ == "__main__":
    socket, lifeline, mark = sys.argv[1:]
    del sys.argv[1:]  # a task that parses its own arguments should find none
    main(int(socket), int(lifeline), mark)
