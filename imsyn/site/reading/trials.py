"""A run's manifest and trials, which are read from its folder by each step that needs them."""

from collections.abc import Callable
from pathlib import Path

from imsyn.record.folder import RunFolder
from imsyn.record.manifest import read_manifest
from imsyn.record.results import Results
from imsyn.record.trials import read_trials
from imsyn.site.engine.step import Step
from imsyn.site.reading.sources import Source


def results_of(step: Step, run: Source) -> Results:
    """Other steps get the same object, so it must not be changed."""

    def load(exists: Callable[[Path], bool]) -> Results:
        folder = RunFolder(step.root / run.path)

        def locate(relative: str) -> Path:
            """For the curves and examples, which are read only if something asks for them."""
            exists(folder.path / relative)
            return folder.locate(relative)

        exists(folder.manifest)
        exists(folder.metrics)
        return Results(read_manifest(folder.manifest), read_trials(folder.metrics), locate)

    return step.share(run.path, load)
