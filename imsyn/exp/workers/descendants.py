"""Finds and ends all that a worker has started.

A process group is not enough, since launchers such as torchrun give their children groups of their own. So
each worker has a variable in its environment that marks it, and whatever it starts inherits that, even once
orphaned.
"""

import os
import secrets
from contextlib import suppress

import psutil


def new_mark() -> str:
    return f"IMSYN_WORKER_{secrets.token_hex(8).upper()}"


def descendants(mark: str, worker: int) -> set[psutil.Process]:
    marked = [each for each in psutil.process_iter() if mark in _environment(each)]
    found = set(marked)
    for process in marked:  # a child may have been given an empty environment
        with suppress(psutil.Error):
            found.update(process.children(recursive=True))
    return {each for each in found if each.pid not in (worker, os.getpid())}


def end_descendants(mark: str, worker: int) -> None:
    ended: set[psutil.Process] = set()
    while left := descendants(mark, worker) - ended:  # one may start another as it is ended
        for process in left:
            with suppress(psutil.Error):
                process.kill()
        ended |= left


def _environment(process: psutil.Process) -> dict[str, str]:
    try:
        return dict(process.environ())
    except (psutil.Error, OSError):  # it has gone, or is another user's
        return {}
