"""A run's manifest and trials, which are read from its folder by each step that needs them."""

from collections.abc import Callable
from pathlib import Path

from msgspec import structs

from imsyn.record.folder import RunFolder
from imsyn.record.manifest import Code, Manifest, read_manifest
from imsyn.record.results import Results
from imsyn.record.trials import read_trials
from imsyn.site.engine.step import Step
from imsyn.site.reading.config import CONFIG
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


def published_manifest(step: Step, manifest: Manifest) -> Manifest:
    """With the repository that site.yaml names, in place of the one that the run recorded."""
    if not (repo := step.get(CONFIG).repo):
        return manifest

    def there(code: Code | None) -> Code | None:
        return code and structs.replace(code, repo=repo)

    history = [structs.replace(event, code=there(event.code)) for event in manifest.history]
    return structs.replace(manifest, code=there(manifest.code), history=history)
