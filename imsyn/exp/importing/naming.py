"""Works out the arm, seed and parameters that a trial's path or its run's name gives."""

import os
import re
from pathlib import Path

from imsyn.core.problems import Failure, error
from imsyn.exp.importing.found import FoundTrial, Reading
from imsyn.exp.importing.paths import Name, match_layout, read_names
from imsyn.record.trials import point_key

_USUAL_FOLDERS = {"logs", "runs", "outputs", "results", "multirun", "experiments", "tensorboard", "tb_logs"}
# `bright-sun-12` and `calm-sweep-3` from W&B, and `bold-owl-482` from MLflow.
_MADE_UP_NAME = re.compile(r"[a-z]+-[a-z]+-\d+")
FROM_PATH = "path"  # the parameter that keeps apart trials of one arm that lie in different places


def name_trials(trials: list[FoundTrial], sources: list[Path], reading: Reading) -> list[FoundTrial]:
    if reading.options.layout:
        return _by_layout(trials, sources, reading.options.layout, reading)
    known = {name for trial in trials for name in trial.params}
    paths = _paths(trials, sources)
    run_names = _run_names(trials)
    by_path, by_name = (read_names(set(texts), known, reading.options.swept) for texts in (paths, run_names))
    labels = {name.label for name in by_name.values()}
    # Names that are all different say nothing of arms, where parameters tell the runs apart anyway.
    configurations = {(trial.arm, trial.seed, point_key(trial.params)) for trial in trials}
    names_are_arms = len(labels) < len(trials) or len(configurations) < len(trials)
    several_groups = len({trial.group for trial in trials}) > 1
    for trial, path, run_name in zip(trials, paths, run_names, strict=True):
        place, name = by_path[path], by_name[run_name]
        parts = [place.label, trial.group * several_groups, name.label * (names_are_arms and not trial.arm)]
        _describe(trial, "/".join(filter(None, parts)), [place, name])
    return trials


def _describe(trial: FoundTrial, label: str, names: list[Name]) -> None:
    """What the source itself says comes first."""
    for name in names:
        trial.params = name.params | trial.params
        if trial.seed is None and "seed" not in trial.params:
            trial.seed = name.seed
    if trial.arm:
        trial.params |= {FROM_PATH: label} if label else {}
    elif label or trial.params or trial.seed is not None:
        trial.arm = label
    else:  # nothing says that it repeats any other
        trial.arm = trial.name if _MADE_UP_NAME.fullmatch(trial.name) else names[0].serial or names[1].serial


def _paths(trials: list[FoundTrial], sources: list[Path]) -> list[str]:
    """Below what the sources have in common, and without the parts that any project's logs would have."""
    top = Path(os.path.commonpath(sources))
    one_name = len({trial.file.name for trial in trials}) == 1
    places: dict[Path, tuple[str, ...]] = {}
    for trial in trials:
        if trial.file not in places:
            place = (
                trial.place or trial.folder or trial.file.with_suffix(_ending_that_is_no_suffix(trial.file))
            )
            if not (trial.place or trial.folder) and one_name:
                place = place.parent
            parts = place.relative_to(top).parts if place.is_relative_to(top) else ()
            places[trial.file] = tuple(part for part in parts if part != "lightning_logs")
    shared = _USUAL_FOLDERS.intersection(*places.values())
    paths = {file: "/".join(part for part in parts if part not in shared) for file, parts in places.items()}
    return [paths[trial.file] for trial in trials]


def _ending_that_is_no_suffix(file: Path) -> str:
    """As in `lr=0.1`."""
    return file.suffix if file.suffix[1:2].isdigit() else ""


def _run_names(trials: list[FoundTrial]) -> list[str]:
    names = []
    for trial in trials:
        name = "" if _MADE_UP_NAME.fullmatch(trial.name) or trial.name.isdigit() else trial.name
        seed = trial.params.get("seed", trial.seed)
        names.append(re.sub(rf"[-_ ]s?{re.escape(str(seed))}$", "", name))
    return names


def _by_layout(
    trials: list[FoundTrial], sources: list[Path], layout: str, reading: Reading
) -> list[FoundTrial]:
    kept = []
    for trial in trials:
        source = next(source for source in sources if trial.file.is_relative_to(source))
        # A file that was named by itself has no path under the source, so the end of its own will do.
        ends = trial.file.parts[-(layout.strip("/").count("/") + 1) :]
        path = trial.file.relative_to(source).as_posix() if source.is_dir() else "/".join(ends)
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
