"""Finds the trials in files and folders, by offering each file to the readers."""

import os
import re
from pathlib import Path

from imsyn.core.files import visible_files
from imsyn.core.problems import Failure, Problem, error, suggest
from imsyn.exp.importing.configs import CONFIG_FILES, hydra_job, hydra_params, params_beside
from imsyn.exp.importing.found import FoundTrial, LacksMetric, Reader, Reading
from imsyn.exp.importing.paths import match_layout
from imsyn.exp.importing.readers import (
    lightning,
    lm_eval,
    mlflow,
    ray,
    table,
    tensorboard,
    text_log,
    trainer_state,
    wandb,
)
from imsyn.record.folder import list_archived_runs, list_runs

# One trial is often logged in several ways at once. Those that say the most about it come first.
READERS: list[Reader] = [mlflow, wandb, lm_eval, ray, lightning, trainer_state, tensorboard, table, text_log]
_USUAL_FILE = re.compile(
    r"(train(ing)?|eval|test|main|run|std(out|err)|out(put)?|logs?|metrics|history|progress|results?|scalars"
    r"|all|final|summary|[._-])*",
    re.IGNORECASE,
)
_LOG = re.compile(r".*\.(txt|log|out|err)|stdout|log", re.IGNORECASE)


def read_sources(sources: list[Path], reading: Reading) -> list[FoundTrial]:
    named = {source for source in sources if not source.is_dir()}
    files = [
        file for source in sources for file in ([source] if source in named else _files(source, reading))
    ]
    trials: list[FoundTrial] = []
    causes: list[Problem] = []  # of there being none
    for reader in READERS:
        own = [file for file in files if reader.recognises(file, reading.options)]
        if reader is text_log and not reading.options.layout:
            own = [file for file in own if file in named or _LOG.fullmatch(file.name)]
        try:
            found = _read_with(reader, own, reading) if own else []
        except LacksMetric as lack:
            causes += lack.problems
            reading.leave_out(lack.problems[0].message, *map(os.path.relpath, own))
            found = []
        trials += found
        files = _without(files, set(own), {trial.folder for trial in found if trial.folder}, reading)
    fruitful = {folder for file in {trial.file for trial in trials} for folder in file.parents}
    for source in sources:
        if not trials or not (source in named or source in fruitful):
            hint = "Name a log itself, or use --layout, if its ending is an unusual one."
            raise Failure(*causes or [error("there is nothing here that can be imported", hint, source)])
    reading.leave_out(
        "not results", *(os.path.relpath(file) for file in files if file.name not in CONFIG_FILES)
    )
    return trials


def _files(folder: Path, reading: Reading) -> list[Path]:
    """Those that the layout admits, apart from the notebook's own runs."""
    recorded = {run.path for run in list_runs(reading.root) + list_archived_runs(reading.root)}
    files = [file for file in visible_files(folder) if file.is_file() and recorded.isdisjoint(file.parents)]
    if not (layout := reading.options.layout):
        return files
    matching = {
        file for file in files if match_layout(layout, file.relative_to(folder).as_posix()) is not None
    }
    if not matching:  # it may be meant for the names of a tracker's runs
        return files
    reading.leave_out("not in the layout", *(os.path.relpath(file) for file in files if file not in matching))
    return [file for file in files if file in matching]


def _without(files: list[Path], read: set[Path], folders: set[Path], reading: Reading) -> list[Path]:
    """The files that are still to be offered."""
    rest = [file for file in files if file not in read]
    inside = {file for file in rest if folders and not folders.isdisjoint(file.parents)}
    logs = (file for file in rest if file in inside and (file.suffix == ".csv" or _LOG.fullmatch(file.name)))
    reading.leave_out("in the folder of a trial that was read from another file", *map(os.path.relpath, logs))
    return [file for file in rest if file not in inside]


def _read_with(reader: Reader, files: list[Path], reading: Reading) -> list[FoundTrial]:
    options, trials = reading.options, list(reader.read(files, reading))
    if not any(options.metric_in(trial.metrics) for trial in trials):
        hint = suggest(options.metric, dict.fromkeys(name for trial in trials for name in trial.metrics))
        if reader is text_log:
            hint += f" If it isn't written as a pair, use --extract '{options.metric}=LABEL (\\S+)'."
        message = f"no {reader.KIND} here have a metric called `{options.metric}`"
        if failed := next((trial for trial in trials if trial.error), None):
            message += f". In {failed.where}, {failed.error}"
        raise LacksMetric(error(message, hint.strip(), files[0]))
    places = {file: _place(file) for file in {trial.file for trial in trials}}
    for trial in trials:
        trial.kind, trial.place = reader.KIND, trial.place or trial.folder or places[trial.file]
        if not trial.is_row:
            _add_configs(trial, reading.root)
    return trials


def _place(file: Path) -> Path:
    if _USUAL_FILE.fullmatch(file.stem):
        return file.parent
    return file if file.suffix[1:2].isdigit() else file.with_suffix("")  # `lr=0.1` has no ending


def _add_configs(trial: FoundTrial, root: Path) -> None:
    # A tracker has its own, and a config at the notebook's top may be anyone's.
    if not trial.started and (folder := trial.folder or trial.file.parent) != root:
        trial.params = params_beside(folder) | trial.params
    if job := hydra_job(trial.file):
        trial.params = hydra_params(job) | trial.params
        trial.folder, trial.place = job, job.parent if job.name.isdigit() else job  # its number is no seed
