"""Spreads a phase of the build over the processor's cores."""

import multiprocessing
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import TypeVar

from msgspec import msgpack

from imsyn.core.machine import usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

ITEMS_WORTH_A_PROCESS = 25
STRETCHES = 32  # neighbouring runs refer to each other, so a stretch of them shares what it works out


def parallel_map(
    function: Callable[[Item], Result], items: Sequence[Item], kind: type[Result]
) -> list[Result]:
    """Like `map`. The processes are forked, so they share all that is loaded and only results are sent."""
    count = min(usable_cores(), 8, len(items) // ITEMS_WORTH_A_PROCESS)
    if count < 2 or not hasattr(os, "fork"):
        return [function(item) for item in items]

    def work(stretch: int) -> list[Result]:
        start, end = (len(items) * each // STRETCHES for each in (stretch, stretch + 1))
        return [function(item) for item in items[start:end]]

    # A pipe is a queue that needs no lock: each process takes the number of its next stretch from it.
    queue, filling = os.pipe()
    with open(filling, "wb") as numbers:  # noqa: PTH123
        numbers.write(bytes(range(STRETCHES)))
    fork, children = multiprocessing.get_context("fork"), []
    try:
        for _ in range(count - 1):
            ours, theirs = fork.Pipe(duplex=False)
            child = fork.Process(target=_help, args=(work, queue, theirs, ours, os.getpid()), daemon=True)
            child.start()
            theirs.close()
            children.append((child, ours))
        done = {stretch: work(stretch) for stretch in _taken_from(queue)}
        for _, pipe in children:
            with suppress(EOFError):
                done |= msgpack.decode(pipe.recv_bytes(), type=dict[int, list[kind]])  # type: ignore[valid-type]
        # Whatever stopped a child will show itself here, where it can be reported.
        return [result for stretch in range(STRETCHES) for result in done.get(stretch) or work(stretch)]
    finally:
        os.close(queue)
        for child, pipe in children:
            child.kill()
            child.join()
            pipe.close()


def _taken_from(queue: int) -> Iterator[int]:
    while taken := os.read(queue, 1):
        yield taken[0]


def _help(
    work: Callable[[int], list[Result]], queue: int, pipe: Connection, far_end: Connection, parent: int
) -> None:
    far_end.close()
    with suppress(Exception, KeyboardInterrupt):
        # A child whose parent was killed must not go on writing under the next build.
        done = {stretch: work(stretch) for stretch in _taken_from(queue) if os.getppid() == parent}
        pipe.send_bytes(msgpack.encode(done))
