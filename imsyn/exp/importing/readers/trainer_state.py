"""Hugging Face's `trainer_state.json`, in an output folder or in its checkpoints."""

import re
from collections.abc import Iterator
from pathlib import Path

from imsyn.core.problems import Failure, error
from imsyn.exp.importing.configs import as_params, read_json
from imsyn.exp.importing.curve import Curve
from imsyn.exp.importing.found import FoundTrial, Options, Reading
from imsyn.exp.tasks.reading import MetricReader

KIND = "Hugging Face trainer states"


def recognises(file: Path, options: Options) -> bool:
    return file.name == "trainer_state.json"


def read(files: list[Path], reading: Reading) -> Iterator[FoundTrial]:
    # Each checkpoint has the history up to it, so only the latest of an output folder counts.
    latest: dict[Path, tuple[float, Path]] = {}
    for file in files:
        checkpoint = re.fullmatch(r"checkpoint-(\d+)", file.parent.name)
        folder, rank = (file.parents[1], int(checkpoint[1])) if checkpoint else (file.parent, float("inf"))
        latest[folder] = max(latest.get(folder, (rank, file)), (rank, file))
    return (_read_state(file, folder, reading) for folder, (_, file) in latest.items())


def _read_state(file: Path, folder: Path, reading: Reading) -> FoundTrial:
    state = as_params(read_json(file))
    history = state.get("log_history")
    if not isinstance(history, list) or not all(isinstance(row, dict) for row in history):
        raise Failure(error("this has no `log_history`", "Give the file as the Trainer saved it.", file))
    curve, reader = Curve(), MetricReader(reading.options.metric)
    for row in map(reader.read_mapping, history):
        if (step := row.pop("step", None)) is not None:
            curve.add(step, row)
    trial = FoundTrial(file, folder=folder)
    trial.params = {name: state[name] for name in ("train_batch_size", "max_steps") if name in state}
    searched = "trial_params."
    trial.params |= {name.removeprefix(searched): state[name] for name in state if name.startswith(searched)}
    reading.keep_curve(trial, curve, "step")
    ended = file.parent == folder or state.get("stateful_callbacks.TrainerControl.args.should_training_stop")
    if trial.counter == "step":
        trial.last_step = state.get("global_step", trial.last_step)
        trial.planned_steps = trial.last_step if ended else state.get("max_steps")
    return trial
