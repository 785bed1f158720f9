"""Works out the arm, seed and parameters that a trial's path or its run's name gives."""

import os
import re
from collections.abc import Hashable
from pathlib import Path

from imsyn.core.problems import Failure, error
from imsyn.exp.importing.found import FoundTrial, Reading
from imsyn.exp.importing.paths import Name, match_layout, read_names
from imsyn.exp.importing.vocabulary import is_bookkeeping
from imsyn.record.labels import value_text
from imsyn.record.trials import point_key

_USUAL_FOLDERS = {"logs", "runs", "outputs", "results", "multirun", "experiments", "tensorboard", "tb_logs"}
# `bright-sun-12` and `calm-sweep-3` from W&B, and `bold-owl-482` from MLflow.
_MADE_UP_NAME = re.compile(r"([a-z]+-[a-z]+)-(\d+)")
_NAME_PARAMETERS = ("run_name", "exp_name", "experiment_name", "name")
FROM_PATH = "path"  # the parameter that keeps apart trials of one arm that lie in different places


def name_trials(trials: list[FoundTrial], sources: list[Path], reading: Reading) -> list[FoundTrial]:
    options = reading.options
    if options.layout:
        return _by_layout(trials, sources, options.layout, reading)
    known = {name for trial in trials for name in trial.params}
    made_up = _made_up({trial.name for trial in trials})
    paths = _paths(trials, sources)
    run_names = [
        "" if trial.name in made_up or options.ignores("name") else _run_name(trial) for trial in trials
    ]
    by_path, by_name = (read_names(set(texts), known, options.swept) for texts in (paths, run_names))
    labels = {name.label for name in by_name.values()}
    # Names that are all different say nothing of arms, where parameters tell the runs apart anyway.
    names_are_arms = len(labels) < len(trials) or len(set(map(_configuration, trials))) < len(trials)
    if not names_are_arms:
        reading.leave_out("as names of single runs", *sorted(filter(None, labels)))
    several_groups = len({trial.group for trial in trials}) > 1
    for trial, path, run_name in zip(trials, paths, run_names, strict=True):
        place, name = by_path[path], by_name[run_name]
        is_arm = (
            names_are_arms
            and not trial.arm
            and name.label not in (*place.label.split("/"), trial.group * several_groups)
        )
        parts = [place.label, trial.group * several_groups, name.label * is_arm]
        _describe(trial, "/".join(filter(None, parts)), [place, name])
        if not (trial.arm or trial.params) and trial.seed is None:  # nothing says that it repeats another
            trial.arm = trial.name if trial.name in made_up else place.serial or name.serial
    return trials


def set_arm(trial: FoundTrial, arm: str) -> None:
    """In place of the one that its path gave."""
    if trial.arm not in ("", arm):
        trial.params.setdefault(FROM_PATH, trial.arm)
    trial.arm = arm


def _describe(trial: FoundTrial, label: str, names: list[Name]) -> None:
    """What the source itself says comes first."""
    for name in names:
        trial.params = name.params | trial.params
        if trial.seed is None and "seed" not in trial.params:
            trial.seed = name.seed
    stated, trial.arm = trial.arm, label
    set_arm(trial, stated or label)


def _configuration(trial: FoundTrial) -> Hashable:
    settings = {name: value for name, value in trial.params.items() if not is_bookkeeping(name)}
    return trial.arm, trial.seed, point_key(settings)


def _paths(trials: list[FoundTrial], sources: list[Path]) -> list[str]:
    """Below what the sources have in common, and without the parts that any project's logs would have."""
    top = Path(os.path.commonpath(sources))
    places = {trial.file: trial.place or trial.file for trial in trials}
    if len({file.name for file in places}) == 1:  # a name that they all have says nothing
        places = {
            file: file.parent if place.parent == file.parent else place for file, place in places.items()
        }
    parts = {
        file: place.relative_to(top).parts if place.is_relative_to(top) else ()
        for file, place in places.items()
    }
    usual = _USUAL_FOLDERS.intersection(*parts.values()) | {"lightning_logs"}
    paths = {file: "/".join(part for part in its if part not in usual) for file, its in parts.items()}
    return [paths[trial.file] for trial in trials]


def _made_up(names: set[str]) -> set[str]:
    """A person who writes `my-model-1` uses the words or the number again, and a tracker seldom does."""
    matches = [match for name in names if (match := _MADE_UP_NAME.fullmatch(name))]
    is_varied = all(len({match[part] for match in matches}) >= 0.6 * len(matches) for part in (1, 2))
    return {match[0] for match in matches if is_varied}


def _run_name(trial: FoundTrial) -> str:
    """Without a seed at its end."""
    in_config = next((trial.params[name] for name in _NAME_PARAMETERS if name in trial.params), "")
    name, seed = trial.name or value_text(in_config or ""), str(trial.params.get("seed", trial.seed))
    ending = re.search(r"[-_ ]s?(\d+)$", name)
    if ending and ending[1] == seed:
        return name[: ending.start()]
    return "" if name.isdigit() else name


def _by_layout(
    trials: list[FoundTrial], sources: list[Path], layout: str, reading: Reading
) -> list[FoundTrial]:
    kept, given = [], set(sources)
    for trial in trials:
        source = next(filter(given.__contains__, trial.file.parents), None)
        # A file that was named by itself has no path under the source, so the end of its own will do.
        ends = trial.file.parts[-(layout.strip("/").count("/") + 1) :]
        path = trial.file.relative_to(source).as_posix() if source else "/".join(ends)
        matches = (match_layout(layout, text) for text in (trial.name, path) if text)
        if (found := next((match for match in matches if match is not None), None)) is None:
            reading.leave_out("not in the layout", trial.where)
            continue
        trial.arm = found.pop("arm", trial.arm)
        if isinstance(seed := found.pop("seed", trial.seed), int):  # any other only names a repeat
            trial.seed = seed
        trial.params |= found
        kept.append(trial)
    if not kept:
        hint = f"It is matched against paths under the source, such as `{trial.name or path}`."
        raise Failure(error(f"nothing here has the layout `{layout}`", hint))
    return kept
