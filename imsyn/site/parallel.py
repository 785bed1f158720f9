"""Spreads a phase of the build over the processor's cores."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from msgspec import msgpack

from imsyn.core.machine import usable_cores

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Item = TypeVar("Item")
Result = TypeVar("Result")

ITEMS_WORTH_A_PROCESS = 25


def parallel_map(
    function: Callable[[Item], Result], items: Sequence[Item], kind: type[Result]
) -> list[Result]:
    """Like `map`. The processes are forked, so they share all that is loaded and only results are sent."""
    count = min(usable_cores(), 8, len(items) // ITEMS_WORTH_A_PROCESS)
    if count < 2 or not hasattr(os, "fork"):
        return [function(item) for item in items]
    import multiprocessing

    # Neighbouring runs refer to each other, so a stretch of them shares most of what it works out.
    shares = [items[len(items) * i // count : len(items) * (i + 1) // count] for i in range(count)]
    fork, children = multiprocessing.get_context("fork"), []
    try:
        for share in shares[1:]:
            ours, theirs = fork.Pipe(duplex=False)
            child = fork.Process(target=_work, args=(function, share, theirs, ours, os.getpid()), daemon=True)
            child.start()
            theirs.close()
            children.append((child, ours, share))
        results = [function(item) for item in shares[0]]
        for _, pipe, share in children:
            try:
                results += msgpack.decode(pipe.recv_bytes(), type=list[kind])  # type: ignore[valid-type]
            except EOFError:  # whatever stopped it will show itself here, where it can be reported
                results += map(function, share)
        return results
    finally:
        for child, pipe, _ in children:
            child.kill()
            child.join()
            pipe.close()


def _work(
    function: Callable[[Item], Result],
    share: Sequence[Item],
    pipe: "Connection",
    far_end: "Connection",
    parent: int,
) -> None:
    far_end.close()
    with suppress(Exception, KeyboardInterrupt):
        # A child whose parent was killed must not go on writing under the next build.
        pipe.send_bytes(msgpack.encode([function(item) for item in share if os.getppid() == parent]))
