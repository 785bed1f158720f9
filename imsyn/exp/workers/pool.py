"""Runs batches of jobs on local worker processes.

The standard library's pools can't stop one trial that is over its time, and one dead worker breaks them.
"""

import math
import os
import signal
import subprocess
import sys
import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from multiprocessing.connection import Pipe, wait
from pathlib import Path

from msgspec import Struct, msgpack, structs

from imsyn.exp.pinning.pin import Usage
from imsyn.exp.pinning.threads import thread_variables
from imsyn.exp.pinning.workspace import Workspace
from imsyn.exp.tasks.command import exit_text
from imsyn.exp.workers.descendants import descendants, end_descendants, new_mark
from imsyn.exp.workers.jobs import Job, WorkerSetup
from imsyn.record.folder import RunFolder
from imsyn.record.writer import Outcome


class Report(Struct):
    outcomes: list[Outcome]
    usage: Usage  # of all trials so far in the workspace that they ran in


class Worker:
    """One worker process. What its trials start ends with it."""

    def __init__(self, setup: WorkerSetup) -> None:
        self.setup = setup
        self.jobs: list[Job] = []
        self.deadline = math.inf
        self.mark = new_mark()
        self.connection, theirs = Pipe()
        their_lifeline, self.lifeline = Pipe(duplex=False)
        with theirs, their_lifeline:
            descriptors = [theirs.fileno(), their_lifeline.fileno()]
            self.process = subprocess.Popen(
                [sys.executable, "-m", "imsyn.exp.workers.process", *map(str, descriptors), self.mark],
                cwd=setup.cwd,
                env=os.environ | setup.env | {self.mark: "1"},
                stdin=subprocess.DEVNULL,
                pass_fds=descriptors,
                start_new_session=True,
            )
        self._send(setup)

    @property
    def stopped(self) -> bool:
        return self.connection.closed

    def give(self, jobs: list[Job]) -> None:
        self.jobs, self.deadline = jobs, math.inf
        self._send(jobs)

    def collect(self) -> list[Outcome] | None:
        """The outcomes of the jobs in hand, or None while they are still running."""
        timeout = self.setup.timeout or math.inf
        try:
            while self.connection.poll():
                if message := self.connection.recv_bytes():
                    return self._received(msgpack.decode(message, type=list[Outcome]))
                self.deadline = time.monotonic() + timeout * len(self.jobs)
            died = self.process.poll() is not None
        except (EOFError, OSError):
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(1)  # for its own exit status, and not the one that `stop` would give it
            died = True
        if not died and time.monotonic() < self.deadline:
            return None
        self.stop()
        reason = f"its worker {exit_text(self.process.returncode)}"
        if not died:
            reason = f"it was stopped at the time limit of {timeout:g} s"
        root, work = Path(self.setup.root), Path(self.setup.work)
        return [job.failed(reason, root, work / job.name) for job in self.jobs]

    def kill(self) -> None:
        """End the process and all that it has started. Any thread may."""
        end_descendants(self.mark, self.process.pid)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)

    def stop(self) -> None:
        if not self.stopped:
            self.kill()
            self.process.wait()
            self.connection.close()
            self.lifeline.close()

    def _received(self, outcomes: list[Outcome]) -> list[Outcome]:
        failed = any(outcome.record.metrics is None for outcome in outcomes)
        if failed and descendants(self.mark, self.process.pid):
            self.stop()  # and not only those, some of which its libraries may count on
        return outcomes

    def _send(self, message: object) -> None:
        with suppress(ConnectionError):  # `collect` reports a worker that has died
            self.connection.send_bytes(msgpack.encode(message))


def set_up_in(workspace: Workspace, setup: WorkerSetup, folder: RunFolder) -> WorkerSetup:
    """Make a workspace ready for a run's trials, and give the setup its paths."""
    workspace.start(folder.work)
    return structs.replace(
        setup,
        env=thread_variables(setup.threads) | setup.env | workspace.environment(os.environ | setup.env),
        root=str(workspace.pin.checkout.root),
        cwd=str(workspace.cwd),
        work=str(folder.work),
        inputs=workspace.inputs,
    )


def report_on(outcomes: list[Outcome], workspace: Workspace) -> Report:
    changed = workspace.after_trial(outcomes[0].record.seconds)
    for outcome in outcomes:
        outcome.record.changed = changed
    return Report(outcomes, workspace.usage)


def run_locally(
    setup: WorkerSetup, workspace: Workspace, batches: Iterator[list[Job]], size: int
) -> Generator[Report]:
    """A report as each batch ends. Closing the generator stops the workers."""
    busy: list[Worker] = []
    try:
        while True:
            while len(busy) < size and (jobs := next(batches, None)):
                busy.append(Worker(setup))
                busy[-1].give(jobs)
            if not busy:
                return
            wait([worker.connection for worker in busy], timeout=0.1)
            for worker in list(busy):
                if (outcomes := worker.collect()) is None:
                    continue
                report = report_on(outcomes, workspace)
                if not worker.stopped and (jobs := next(batches, None)):
                    worker.give(jobs)
                else:
                    worker.stop()
                    busy.remove(worker)
                yield report
    finally:
        for worker in busy:
            worker.stop()
