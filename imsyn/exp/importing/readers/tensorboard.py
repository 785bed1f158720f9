"""TensorBoard's event files. A folder of them is a trial, with the folders that its writer made inside it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from imsyn.exp.importing.curve import Curve
from imsyn.exp.importing.found import FoundTrial, Options, Reading, require
from imsyn.exp.tasks.trial import as_number
from imsyn.record.manifest import Params

KIND = "TensorBoard logs"
_SPLIT_FOLDERS = ("train", "validation", "val", "eval", "test")  # as Keras writes them


def recognises(file: Path, options: Options) -> bool:
    return "tfevents" in file.name


def read(files: list[Path], reading: Reading) -> Iterator[FoundTrial]:
    require("tensorboard", files[0])
    by_folder = defaultdict(list)
    for file in files:
        by_folder[file.parent].append(file)
    # A trial's folders come together, its own first, so that only one trial is in memory at a time.
    trial, curve = None, Curve()
    for folder in sorted(by_folder):
        events = _Events(by_folder[folder])
        owner, names = _owner(folder, events, alone=len(by_folder) == 1)
        if events.params and not names and trial and trial.folder == owner and trial.params:
            owner = folder  # one writer recorded several configurations
        if trial is None or trial.folder != owner:
            if trial:
                yield _finished(trial, curve, reading)
            trial, curve = FoundTrial(by_folder[folder][0], folder=owner), Curve()
        trial.params |= events.params
        curve.restarted |= events.curve.restarted
        if names:
            curve.series |= {names[tag]: series for tag, series in events.curve.series.items()}
        else:
            trial.metrics |= events.curve.last_values()
    if trial:
        yield _finished(trial, curve, reading)


def _finished(trial: FoundTrial, curve: Curve, reading: Reading) -> FoundTrial:
    if curve.series.get("hp_metric", ([], []))[1] in ([-1], [-1, -1]):  # Lightning's stand-in for a metric
        del curve.series["hp_metric"]
    reading.keep_curve(trial, curve, "step")
    return trial


def _owner(folder: Path, events: "_Events", alone: bool) -> tuple[Path, dict[str, str]]:
    """The trial's folder, and the name of each tag in its curve. `add_hparams` gives no curve."""
    tags = list(events.curve.series)
    if events.params and re.fullmatch(r"\d{10}\.\d+", folder.name):
        return folder.parent, {}
    if alone:
        return folder, {tag: tag for tag in tags}
    if folder.name in _SPLIT_FOLDERS:
        return folder.parent, {tag: f"{folder.name}/{tag}" for tag in tags}
    # `add_scalars("loss", {"val": …})` writes the tag `loss` into `loss_val`, beside its writer's own file.
    for outer in list(folder.parents)[:3] if len(tags) == 1 else []:
        inner, start = folder.relative_to(outer).as_posix(), tags[0].replace("/", "_") + "_"
        if inner.startswith(start) and any(outer.glob("*tfevents*")):
            return outer, {tags[0]: f"{tags[0]}/{inner.removeprefix(start)}"}
    return folder, {tag: tag for tag in tags}


class _Events:
    """One folder's scalars and hyperparameters, read event by event: TensorBoard's own view is a sample."""

    def __init__(self, files: list[Path]) -> None:
        from tensorboard.backend.event_processing.event_file_loader import EventFileLoader

        self.curve = Curve()
        self.params: Params = {}
        self._scalar_tags: set[str] = set()
        for file in sorted(files, key=_begun):
            for event in EventFileLoader(str(file)).Load():
                if event.session_log.status == event.session_log.START:  # `purge_step`
                    self.curve.purge(event.step)
                for value in event.summary.value:
                    self._read_value(value, event.step)

    def _read_value(self, value: Any, step: int) -> None:
        from tensorboard.plugins.hparams import metadata
        from tensorboard.util.tensor_util import make_ndarray

        plugin = value.metadata.plugin_data
        if plugin.plugin_name == "scalars":  # said only with a tag's first value
            self._scalar_tags.add(value.tag)
        if value.tag in self._scalar_tags:
            # Through text, so that a float32 0.1 stays 0.1.
            self.curve.add(step, {value.tag: as_number(float(str(make_ndarray(value.tensor).ravel()[0])))})
        elif value.tag == metadata.SESSION_START_INFO_TAG:
            for name, given in sorted(
                metadata.parse_session_start_info_plugin_data(plugin.content).hparams.items()
            ):
                setting = getattr(given, given.WhichOneof("kind"))
                is_whole = isinstance(setting, float) and setting.is_integer()
                self.params[name.replace("/", ".")] = int(setting) if is_whole else setting


def _begun(file: Path) -> list[int]:
    """A file is named by the second that it began in, and ends with a count of its process's files."""
    numbers = [int(part) for part in file.name.split(".") if part.isdecimal()]
    return numbers[:1] + numbers[1:][-2:]
