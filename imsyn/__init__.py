"""Turns experiments into a lab notebook that a reader can check.

Names are loaded on first use, so that importing the package costs a training script nothing.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from imsyn.exp.scripts.run import Run, run
    from imsyn.exp.tasks.trial import Trial
    from imsyn.record.results import Results

__all__ = ["Results", "Run", "Trial", "run"]

_MODULES = {
    "Results": "record.results",
    "Run": "exp.scripts.run",
    "Trial": "exp.tasks.trial",
    "run": "exp.scripts.run",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'imsyn' has no attribute {name!r}")
    return getattr(importlib.import_module(f"imsyn.{_MODULES[name]}"), name)
