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

# One trial is often logged in several ways at once. Those that say the most about it come first.
READERS: list[Reader] = [mlflow, wandb, lm_eval, ray, lightning, trainer_state, tensorboard, table, text_log]
_USUAL_FILE = re.compile(
    r"(train(ing)?|eval|test|main|run|std(out|err)|out(put)?|logs?|metrics|history|progress|results?|scalars"
    r"|all|final|summary|[._-])*",
    re.IGNORECASE,
)
_LOG_SUFFIXES = (".txt", ".log", ".out", ".err")


def read_source(source: Path, reading: Reading) -> list[FoundTrial]:
    files, layout = _files(source, reading), reading.options.layout
    trials: list[FoundTrial] = []
    causes: list[Problem] = []  # of there being none
    for reader in READERS:
        own = [file for file in files if reader.recognises(file, reading.options)]
        if reader is text_log and not (layout or source.is_file()):
            own = [file for file in own if file.suffix in _LOG_SUFFIXES or file.name in ("stdout", "log")]
        if not own:
            continue
        try:
            found = _read_with(reader, own, source, reading)
        except LacksMetric as lack:
            causes += lack.problems
            reading.leave_out(lack.problems[0].message, *map(os.path.relpath, own))
            found = []
        trials += found
        taken = {*own, *(trial.folder for trial in found)}
        files = [file for file in files if file not in taken and taken.isdisjoint(file.parents)]
    if not trials:
        hint = "Name a log itself, or use --layout, if its ending is an unusual one."
        raise Failure(*causes or [error("there is nothing here that can be imported", hint, source)])
    reading.leave_out(
        "not results", *(os.path.relpath(file) for file in files if file.name not in CONFIG_FILES)
    )
    return trials


def _files(source: Path, reading: Reading) -> list[Path]:
    if not source.is_dir():
        return [source]
    runs = reading.root / "runs"
    recorded = (
        {manifest.parent for manifest in runs.glob("**/manifest.json")}
        if runs.is_relative_to(source)
        else set()
    )
    files = [file for file in visible_files(source) if file.is_file() and recorded.isdisjoint(file.parents)]
    if not (layout := reading.options.layout):
        return files
    names = {file: file.relative_to(source).as_posix() for file in files}
    matching = {file for file in files if match_layout(layout, names[file]) is not None}
    if not matching:  # it may be meant for the names of a tracker's runs
        return files
    reading.leave_out("not in the layout", *(os.path.relpath(file) for file in files if file not in matching))
    return [file for file in files if file in matching]


def _read_with(reader: Reader, files: list[Path], source: Path, reading: Reading) -> list[FoundTrial]:
    options, trials = reading.options, list(reader.read(files, reading))
    if not any(options.metric_in(trial.metrics) for trial in trials):
        names = dict.fromkeys(name for trial in trials for name in trial.metrics)
        hint = suggest(options.metric, names)
        if reader is text_log:
            hint += f" If it isn't written as a pair, use --extract '{options.metric}=LABEL (\\S+)'."
        message = f"no {reader.KIND} here has a metric called `{options.metric}`"
        raise LacksMetric(error(message, hint.strip(), source))
    for trial in trials:
        trial.kind = reader.KIND
        if not trial.place and not trial.folder and _USUAL_FILE.fullmatch(trial.file.stem):
            trial.place = trial.file.parent
        # Beside a file that was named by itself, a config may be anyone's.
        if not trial.is_row and not trial.started and (trial.folder or source.is_dir()):
            _add_configs(trial)
    return trials


def _add_configs(trial: FoundTrial) -> None:
    trial.params = params_beside(trial.folder or trial.file.parent) | trial.params
    if job := hydra_job(trial.file):
        trial.params = hydra_params(job) | trial.params
        trial.folder, trial.place = job, job.parent if job.name.isdigit() else job  # its number is no seed
