"""Runs batches of jobs on a Dask cluster.

Each Dask thread drives the same worker process that a local run uses, in a snapshot of its own checkout of
the notebook. So a trial runs exactly as it would here, and all that it leaves travels back in its outcome.
"""

import asyncio
import itertools
import os
import threading
from collections.abc import Generator, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from importlib.util import find_spec
from multiprocessing.connection import wait

from msgspec import Struct, msgpack

from imsyn.core.problems import Failure, error
from imsyn.core.root import find_root
from imsyn.exp.design.experiment import parse_experiment
from imsyn.exp.pinning.environment import describe_environment
from imsyn.exp.pinning.inputs import fetch_inputs
from imsyn.exp.pinning.pin import Usage
from imsyn.exp.pinning.threads import every_core, thread_limit
from imsyn.exp.pinning.workspace import Workspace
from imsyn.exp.tasks.load import load_task
from imsyn.exp.tasks.task import Hardware
from imsyn.exp.workers.jobs import Job, WorkerSetup
from imsyn.exp.workers.pool import Report, Worker, report_on, set_up_in
from imsyn.record.folder import RunFolder
from imsyn.record.manifest import Code
from imsyn.record.provenance import names_text

CONNECT_SECONDS = 10


class Order(Struct):
    setup: WorkerSetup
    run: str
    code: Code | None
    digests: dict[str, str]  # of the files that must be as they are on the runner
    experiment_files: list[str]  # from the root; they are not code


class Cluster:
    def __init__(self, address: str) -> None:
        if not find_spec("distributed"):
            raise Failure(error("--scheduler needs Dask", "Install it with `pip install distributed`."))
        from distributed import Client

        try:
            self.client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError):
            hint = "Start one with `dask scheduler`."
            raise Failure(error(f"no Dask scheduler answers at {address}", hint)) from None

    def survey(self, experiment: str, device: str | None) -> Hardware:
        """Ask a worker, since the runner's own machine may be nothing like it. Waits for one to join."""
        hardware: Hardware = self.client.submit(_survey, experiment, device, pure=False).result()
        hardware.workers = max(sum(self.client.nthreads().values()), 1)
        return hardware

    def run(self, order: Order, batches: Iterator[list[Job]]) -> Generator[Report]:
        from distributed import KilledWorker, as_completed

        encoded = msgpack.encode(order)
        pending = as_completed(loop=self.client.loop)
        in_flight: dict[object, list[Job]] = {}
        try:
            self.client.run(_prepare_aside, encoded)  # so that a worker on other code stops the run at once
            while True:
                # Only a little is queued, so memory stays flat. Workers that join later widen the window.
                room = 2 * sum(self.client.nthreads().values()) + 16 - len(in_flight)
                for jobs in itertools.islice(batches, max(room, 0)):
                    future = self.client.submit(_run_batch, encoded, msgpack.encode(jobs), pure=False)
                    in_flight[future] = jobs
                    pending.add(future)
                if not in_flight:
                    return
                for future in pending.next_batch():
                    jobs = in_flight.pop(future)
                    try:
                        yield msgpack.decode(future.result(), type=Report)
                    except KilledWorker:
                        yield Report(
                            [job.failed("each worker that tried it was lost", find_root()) for job in jobs],
                            Usage(),
                        )
        except CancelledError:
            raise Failure(error("the Dask scheduler was lost", "Resume the run once it is back.")) from None
        finally:
            with suppress(OSError, RuntimeError):  # the scheduler may be gone
                self.client.cancel(list(in_flight))
                self.client.run(_dismiss, encoded, on_error="ignore")
            self.client.close()


# The rest runs on Dask's workers.

_processes: dict[tuple[bytes, int], Worker] = {}  # by order and thread
_workspaces: dict[bytes, tuple[Workspace, WorkerSetup]] = {}  # by order
_preparing = threading.Lock()


def _survey(text: str, device: str | None) -> Hardware:
    root = find_root()
    hardware = load_task(parse_experiment(text, root / "experiment.yaml"), root).choose_hardware(device)
    hardware.details = (
        describe_environment() | {"threads": thread_limit(os.environ) or every_core()} | hardware.details
    )
    return hardware


def _run_batch(order: bytes, jobs: bytes) -> bytes:
    workspace, setup = _prepare(order)
    key = order, threading.get_ident()
    if key not in _processes or _processes[key].stopped:
        _processes[key] = Worker(setup)
    worker = _processes[key]
    worker.give(msgpack.decode(jobs, type=list[Job]))
    while (outcomes := worker.collect()) is None:
        wait([worker.connection], timeout=0.1)
    return msgpack.encode(report_on(outcomes, workspace))


# What `Client.run` calls blocks a worker's heartbeat unless it is a coroutine, and a silent worker is killed.


async def _prepare_aside(order: bytes) -> None:
    await asyncio.to_thread(_prepare, order)


async def _dismiss(order: bytes) -> None:
    for key in [key for key in _processes if key[0] == order]:
        _processes.pop(key).kill()
    if order in _workspaces:
        await asyncio.to_thread(_workspaces.pop(order)[0].close)


def _prepare(encoded: bytes) -> tuple[Workspace, WorkerSetup]:
    """Once for each order: this machine's inputs and snapshot, if it has the same code as the runner."""
    with _preparing:
        if encoded not in _workspaces:
            order, root = msgpack.decode(encoded, type=Order), find_root()
            folder = RunFolder(root / "runs" / order.run)
            experiment = parse_experiment(order.setup.experiment, folder.experiment)
            files = [root / file for file in order.experiment_files]
            folder.make_work()
            workspace = Workspace(
                experiment, root, fetch_inputs(experiment, root), files, experiment.spec.in_place
            )
            if differences := workspace.pin.differences(order.code, order.digests):
                workspace.close()
                hint = (
                    "Start each worker in a checkout of the same commit, with the same uncommitted changes."
                )
                raise Failure(
                    error(f"a worker's code differs from the run's: {names_text(differences)}", hint)
                )
            _workspaces[encoded] = workspace, set_up_in(workspace, order.setup, folder)
        return _workspaces[encoded]
