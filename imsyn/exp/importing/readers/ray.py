"""Ray Tune's trial folders."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from imsyn.exp.importing.found import FoundTrial, Options, Reading
from imsyn.exp.importing.tables.table import read_history

KIND = "Ray Tune trials"
_RAYS_OWN = (
    *("done", "should_checkpoint", "checkpoint_dir_name", "time_this_iter_s"),
    *("time_since_restore", "iterations_since_restore", "timesteps_since_restore"),
)


def recognises(file: Path, options: Options) -> bool:
    """By its config, since a trial that failed at once has no progress.csv."""
    if file.name == "progress.csv":
        return file.with_name("params.json").exists() and file.with_name("result.json").exists()
    is_error = file.name == "error.txt" and file.with_name("params.json").exists()
    return is_error and not file.with_name("progress.csv").exists()


def read(files: list[Path], reading: Reading) -> Iterator[FoundTrial]:
    options = reading.options
    options = replace(
        options, step=options.step or "training_iteration", ignore=(*options.ignore, *_RAYS_OWN)
    )
    for file in files:
        failed_at_once = file.name == "error.txt"
        trial = FoundTrial(file) if failed_at_once else read_history(file, replace(reading, options=options))
        # The folder's name only repeats the config, cut short.
        trial.folder, trial.place = file.parent, file.parent.parent
        failure = file.with_name("error.txt")
        # A trial that was restored keeps the file, and goes on to be done.
        if failure.exists() and (failed_at_once or not _is_done(file.with_name("result.json"))):
            trial.error = "Ray recorded an error"
        yield trial


def _is_done(results: Path) -> bool:
    return b'"done": true' in results.read_bytes().rstrip().rpartition(b"\n")[2]
