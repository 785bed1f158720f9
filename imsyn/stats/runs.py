"""How an expression reaches a run. Whoever evaluates it decides what a name means."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from imsyn.core.problems import Failure, Mistake
from imsyn.record.folder import RunFolder, find_run
from imsyn.record.results import Results


class FoundRun(NamedTuple):
    id: str
    results: Results


# Given what follows `run=`, or None for the run at hand. It raises a Mistake where there is no such run.
RunFinder = Callable[[str | None], FoundRun]


def runs_beside(folder: RunFolder) -> RunFinder:
    """For commands about one run. A name means its newest run that is no newer than this one, if any is."""

    @functools.cache
    def read(found: RunFolder) -> FoundRun:
        return FoundRun(found.id, Results.read(found))

    def find(name: str | None) -> FoundRun:
        if name is None:
            return read(folder)
        with unreadable_as_mistake():
            return read(find_run(folder.root, name, as_of=folder.id))

    return functools.cache(find)


@contextmanager
def unreadable_as_mistake() -> Iterator[None]:
    """A run, curve or example file that can't be read spoils only the expression that needs it."""
    try:
        yield
    except Failure as failure:
        problem = failure.problems[0]
        where = f" ({problem.relative().file})" if problem.file else ""
        raise Mistake(problem.message + where, problem.hint) from None
