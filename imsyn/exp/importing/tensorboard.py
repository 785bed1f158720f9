"""Reads TensorBoard logs. Each folder of event files is a trial, and its path gives the arm and seed."""

import re
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path

from imsyn.core.problems import Failure, error, suggest
from imsyn.core.yamlfile import read_scalar
from imsyn.exp.importing.found import Columns, Found, FoundTrial
from imsyn.exp.tasks.trial import as_number
from imsyn.record.trials import Metrics

_SEED = re.compile(r"(?:^|[/_,-])(?:seed[=_-]?|s|version_)(\d+)(?=$|[/_,-])|(?:^|/)(\d+)$", re.IGNORECASE)
_SPLIT_FOLDERS = ("train", "validation", "val", "eval", "test")  # as Keras writes them
# Torch's default folder is `Jan02_19-45-22_` and then the machine's name.
_DATED_HOST = re.compile(r"(\b[A-Z][a-z]{2}\d\d_\d\d-\d\d-\d\d)_[^/]*")


def read_logs(source: Path, columns: Columns) -> Found:
    if not find_spec("tensorboard"):
        raise Failure(
            error("reading these logs needs TensorBoard", "Install it with `pip install tensorboard`.")
        )
    top = source if source.is_dir() else source.parent
    steps_of: dict[Path, dict[int, Metrics]] = defaultdict(lambda: defaultdict(dict))
    # Event files are named by when they began, so what a restarted job logged again replaces the old.
    for file in sorted(source.rglob("*tfevents*")) if source.is_dir() else [source]:
        is_split = file.parent != top and file.parent.name in _SPLIT_FOLDERS
        folder, prefix = (file.parent.parent, f"{file.parent.name}/") if is_split else (file.parent, "")
        for step, tag, value in _scalars(file):
            steps_of[folder][step][prefix + tag] = value
    tags = sorted({tag for steps in steps_of.values() for row in steps.values() for tag in row})
    if columns.metric not in tags:
        message = (
            f"no log has a scalar called `{columns.metric}`"
            if tags
            else "there are no TensorBoard scalars here"
        )
        raise Failure(error(message, suggest(columns.metric, tags), source))

    trials = []
    for folder, steps in steps_of.items():
        trial = _identify(folder.relative_to(top).as_posix(), columns.sweep)
        for step in sorted(steps):
            trial.metrics |= steps[step]
            trial.curve.append(steps[step] | {"step": step})
        trials.append(trial)
    return Found(columns.metric, trials)


def _scalars(file: Path) -> list[tuple[int, str, float | None]]:
    """Read event by event: TensorBoard's accumulator would keep only a sample."""
    from tensorboard.backend.event_processing.event_file_loader import EventFileLoader
    from tensorboard.util.tensor_util import make_ndarray

    scalar_tags, found = set(), []
    for event in EventFileLoader(str(file)).Load():
        for value in event.summary.value:
            if value.metadata.plugin_data.plugin_name == "scalars":  # said only with a tag's first value
                scalar_tags.add(value.tag)
            if value.tag in scalar_tags:
                # Through text, so that a float32 0.1 stays 0.1.
                found.append(
                    (event.step, value.tag, as_number(float(str(make_ndarray(value.tensor).ravel()[0]))))
                )
    return found


def _identify(path: str, sweep: tuple[str, ...]) -> FoundTrial:
    path, seed, point = _DATED_HOST.sub(r"\1", path), 0, {}
    if match := _SEED.search(path):
        path, seed = path[: match.start()] + path[match.end() :], int(match[1] or match[2])
    for name in sweep:
        if match := re.search(rf"(?:^|[/_,-]){re.escape(name)}[=_]?([^/_,]+)", path):
            path, point[name] = path[: match.start()] + path[match.end() :], read_scalar(match[1])
    return FoundTrial(path.strip("./_,-") or "main", point, seed, {})
