"""How an expression reaches a run. Whoever evaluates it decides what a name means."""

from collections.abc import Callable
from typing import NamedTuple

from imsyn.record.results import Results


class FoundRun(NamedTuple):
    id: str
    results: Results


# Given what follows `run=`, or None for the run at hand. It raises a Mistake where there is no such run.
RunFinder = Callable[[str | None], FoundRun]
