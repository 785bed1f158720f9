"""Runs batches of jobs on a Dask cluster.

Each Dask thread drives the same worker process that a local run uses, in its own checkout of the notebook.
So a trial runs exactly as it would here, and all that it leaves travels back in its outcome.
"""

import itertools
import threading
from collections.abc import Generator, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from importlib.util import find_spec
from multiprocessing.connection import wait
from pathlib import Path

from msgspec import Struct, msgpack, structs

from imsyn.core.problems import Failure, error
from imsyn.core.root import find_root
from imsyn.exp.design.experiment import parse_experiment
from imsyn.exp.pinning.checkout import checkout_for
from imsyn.exp.pinning.environment import describe_environment
from imsyn.exp.pinning.inputs import fetch_inputs
from imsyn.exp.tasks.load import load_task
from imsyn.exp.tasks.task import Hardware
from imsyn.exp.workers.jobs import Job, WorkerSetup
from imsyn.exp.workers.pool import Worker
from imsyn.record.folder import RunFolder
from imsyn.record.manifest import Code
from imsyn.record.writer import Outcome

CONNECT_SECONDS = 10


class _Order(Struct):
    setup: WorkerSetup
    run: str
    code: Code | None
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

    def run(
        self, setup: WorkerSetup, batches: Iterator[list[Job]], code: Code | None, experiment_files: list[str]
    ) -> Generator[Outcome]:
        from distributed import KilledWorker, as_completed

        order = msgpack.encode(_Order(setup, Path(setup.work).parent.name, code, experiment_files))
        pending = as_completed(loop=self.client.loop)
        in_flight: dict[object, list[Job]] = {}
        try:
            self.client.run(_setup_here, order)  # so that a worker on other code stops the run at once
            while True:
                # Only a little is queued, so memory stays flat. Workers that join later widen the window.
                room = 2 * sum(self.client.nthreads().values()) + 16 - len(in_flight)
                for jobs in itertools.islice(batches, max(room, 0)):
                    future = self.client.submit(_run_batch, order, msgpack.encode(jobs), pure=False)
                    in_flight[future] = jobs
                    pending.add(future)
                if not in_flight:
                    return
                for future in pending.next_batch():
                    jobs = in_flight.pop(future)
                    try:
                        yield from msgpack.decode(future.result(), type=list[Outcome])
                    except KilledWorker:
                        yield from (
                            job.failed("each worker that tried it was lost", Path(setup.root)) for job in jobs
                        )
        except CancelledError:
            raise Failure(error("the Dask scheduler was lost", "Resume the run once it is back.")) from None
        finally:
            with suppress(OSError, RuntimeError):  # the scheduler may be gone
                self.client.cancel(list(in_flight))
                self.client.run(_dismiss, order, on_error="ignore")
            self.client.close()


# The rest runs on Dask's workers.

_processes: dict[tuple[bytes, int], Worker] = {}  # by order and thread


def _survey(text: str, device: str | None) -> Hardware:
    root = find_root()
    hardware = load_task(parse_experiment(text, root / "experiment.yaml"), root).choose_hardware(device)
    hardware.details = describe_environment() | hardware.details
    return hardware


def _run_batch(order: bytes, jobs: bytes) -> bytes:
    key = order, threading.get_ident()
    if key not in _processes or _processes[key].stopped:
        _processes[key] = Worker(_setup_here(order))
    worker = _processes[key]
    worker.give(msgpack.decode(jobs, type=list[Job]))
    while (outcomes := worker.collect()) is None:
        wait([worker.connection], timeout=0.1)
    return msgpack.encode(outcomes)


def _dismiss(order: bytes) -> None:
    for key in [key for key in _processes if key[0] == order]:
        _processes.pop(key).kill()


def _setup_here(encoded: bytes) -> WorkerSetup:
    """The runner's setup with this machine's paths, if this machine has the same code."""
    order, root = msgpack.decode(encoded, type=_Order), find_root()
    folder = RunFolder(root / "runs" / order.run)
    experiment = parse_experiment(order.setup.experiment, folder.experiment)
    checkout = checkout_for(experiment, root, [root / file for file in order.experiment_files])
    if not checkout.holds(order.code):
        hint = "Start each worker in a checkout of the same commit, with the same uncommitted changes."
        raise Failure(error("a worker's code differs from the run's", hint))
    folder.make_work()
    return structs.replace(
        order.setup, root=str(root), work=str(folder.work), inputs=fetch_inputs(experiment, root)
    )
