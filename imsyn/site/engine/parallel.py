"""Spreads work over the processor's cores."""

import gc
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from imsyn.core.machine import usable_cores
from imsyn.core.problems import Failure, error

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_PROCESSES = 8
MAX_BATCH = 64

_function: Callable[[Any], Any]  # in a forked process, what it was forked to call


def parallel_map(
    function: Callable[[Item], Result], items: Sequence[Item], worth_a_process: int, most: int = MAX_PROCESSES
) -> Iterator[Result]:
    """Like `map`, with a process for every `worth_a_process` items."""
    processes = min(usable_cores(), most, len(items) // worth_a_process)
    if processes < 2 or threading.active_count() > 1:  # forking among threads isn't safe
        return map(function, items)
    return _in_processes(function, items, processes)


def _in_processes(
    function: Callable[[Item], Result], items: Sequence[Item], processes: int
) -> Iterator[Result]:
    """They are forked, so they share all that is loaded and only results are sent."""
    import multiprocessing  # a small edit never needs these
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    gc.freeze()  # or each process would copy every page of memory that the collector visits
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _start, (function,))
    try:
        # Neighbouring runs refer to each other, so a batch of them shares what it loads.
        yield from pool.map(_call, items, chunksize=max(1, min(MAX_BATCH, len(items) // (8 * processes))))
    except BrokenProcessPool:
        raise Failure(
            error("one of the build's processes was killed", "It may have run out of memory.")
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)
        gc.unfreeze()


def _start(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears it too, and stops the pool
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """An orphan would hold the build's lock, and write under the next build."""
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _call(item: Any) -> Any:
    return _function(item)
