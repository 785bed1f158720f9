"""Growing a run's experiment without changing any trial that it already has."""

import itertools
from collections.abc import Hashable, Iterator
from pathlib import Path

import msgspec
from msgspec import structs

from imsyn.core.problems import Failure, Mistake, Problem, error, raise_if_errors
from imsyn.core.yamlfile import dump_yaml
from imsyn.exp.design.experiment import Experiment, parse_experiment, read_experiment
from imsyn.exp.design.spec import ArmSpec, Spec
from imsyn.record.baseline import pinned_baseline
from imsyn.record.folder import RunFolder, is_run_id
from imsyn.record.manifest import Arm, ExtraReplicates, Manifest, read_manifest
from imsyn.record.rules import split_baseline
from imsyn.record.trials import point_key, value_key

_START_ANEW = "Trials that exist can't change. Undo that, or start a new run."


def recorded_experiment(folder: RunFolder, root: Path) -> Experiment:
    if read_manifest(folder.manifest).origin != "runner" or not folder.experiment.exists():
        hint = "Only a run made by `imsyn exp run` can be run again."
        raise Failure(error(f"{folder.id} has no experiment to run", hint))
    return read_experiment(folder.experiment, root)


def with_replicates(experiment: Experiment, replicates: int) -> Experiment:
    if replicates < experiment.spec.replicates:
        message = f"the run already has {experiment.spec.replicates} seeds"
        raise Failure(error(message, "--replicates is the new total, not the number to add."))
    if replicates == experiment.spec.replicates:
        return experiment
    return _rewritten(experiment, structs.replace(experiment.spec, replicates=replicates))


def with_extra_replicates(experiment: Experiment, added: list[ExtraReplicates]) -> Experiment:
    """With more seeds at some points. Those that every point then has become its `replicates`."""
    spec = experiment.spec
    ascending = sorted([*spec.extra_replicates, *added], key=lambda each: each.replicates)
    most = {(each.arm, point_key(each.point)): each for each in ascending}
    everywhere = len(most) == sum(arm.size() for arm in experiment.arms.values())
    replicates = max(spec.replicates, min(each.replicates for each in most.values()) if everywhere else 0)
    extra = [each for each in most.values() if each.replicates > replicates]
    if (replicates, extra) == (spec.replicates, spec.extra_replicates):
        return experiment
    return _rewritten(experiment, structs.replace(spec, replicates=replicates, extra_replicates=extra))


def with_pinned_baseline(experiment: Experiment, root: Path) -> Experiment:
    """A baseline in another run is recorded by that run's id.

    One that is named so already need not be here, or a reader couldn't run the recorded experiment again.
    """
    spec = experiment.spec
    if spec.baseline is None or is_run_id(split_baseline(spec.baseline, experiment.arms)[0] or ""):
        return experiment
    try:
        return _with_baseline(experiment, pinned_baseline(root, spec.baseline, experiment.arms, spec.metric))
    except Mistake as mistake:
        raise Failure(experiment.source.error(("baseline",), mistake.message, mistake.hint)) from None


def _with_baseline(experiment: Experiment, baseline: str | None) -> Experiment:
    if baseline is None or experiment.spec.baseline in (None, baseline):
        return experiment
    # Only that line changes, so the file keeps its comments and layout.
    lines, at = experiment.text.split("\n"), experiment.source.line(("baseline",)) - 1
    lines[at] = lines[at].replace(str(experiment.spec.baseline), baseline, 1)
    edited = parse_experiment("\n".join(lines), experiment.source.file)
    spec = structs.replace(experiment.spec, baseline=baseline)
    return edited if edited.spec == spec else _rewritten(experiment, spec)


def merged(old: Experiment, new: Experiment, manifest: Manifest) -> Experiment:
    """The run's experiment, with the arms, points and seeds that a file adds."""
    raise_if_errors(_conflicts(new, manifest))
    if new.spec.baseline and old.spec.baseline and old.spec.baseline.endswith(f"_{new.spec.baseline}"):
        new = _with_baseline(new, old.spec.baseline)  # its name still means the run that it first did
    extra_replicates = [*old.spec.extra_replicates, *new.spec.extra_replicates]
    return with_extra_replicates(_with_arms_of(old, new), extra_replicates)


def _with_arms_of(old: Experiment, new: Experiment) -> Experiment:
    arms = dict(old.arms)
    for name, arm in new.arms.items():
        before = arms.get(name, arm)
        sweep = {key: _union(values, arm.sweep[key]) for key, values in before.sweep.items()}
        arms[name] = Arm(arm.params, sweep)
    replicates = max(old.spec.replicates, new.spec.replicates)
    if new.spec.replicates == replicates and _points(new.arms) == _points(arms):
        return new  # it holds all of the old one, and keeps its comments and layout
    spelled_out = {name: ArmSpec(arm.params, {**arm.sweep}) for name, arm in arms.items()}
    spec = structs.replace(old.spec, params={}, sweep={}, arms=spelled_out, replicates=replicates)
    return _rewritten(old, spec)


def _points(arms: dict[str, Arm]) -> set[tuple[str, Hashable]]:
    return {(name, point_key(point)) for name, arm in arms.items() for point in arm.points()}


def check_extends(experiment: Experiment, manifest: Manifest) -> None:
    """Refuse an experiment that would change or drop a trial of the run."""
    raise_if_errors(_conflicts(experiment, manifest))
    keeps_extras = all(
        each.replicates
        <= experiment.extra_replicates.get((each.arm, point_key(each.point)), len(experiment.seeds))
        for each in manifest.extra_replicates
    )
    keeps_seeds = set(manifest.seeds) <= set(experiment.seeds) and keeps_extras
    if not (_points(manifest.arms) <= _points(experiment.arms) and keeps_seeds):
        raise Failure(experiment.source.error((), "the file lacks trials that the run has", _START_ANEW))


def _conflicts(experiment: Experiment, manifest: Manifest) -> Iterator[Problem]:
    spec, source = experiment.spec, experiment.source
    fixed = {"metric": manifest.metric, "goal": manifest.goal, "seed": min(manifest.seeds, default=spec.seed)}
    for key, value in (fixed | {"checkpoint": manifest.checkpoint, "across": manifest.across}).items():
        if getattr(spec, key) != value:
            yield source.error((key,), f"the run's `{key}` is {value}", _START_ANEW)
    if manifest.recipe and experiment.recipe != manifest.recipe:
        message = "the task, command, `env`, `extract` or `inputs` differ from the run's"
        yield source.error(("command",) if spec.command else ("task",), message, _START_ANEW)
    for name, arm in experiment.arms.items():
        before = manifest.arms.get(name, arm)
        changed = {key for key, _ in _items(arm) ^ _items(before)} | (arm.sweep.keys() ^ before.sweep.keys())
        for key in sorted(changed):
            message = f"`{key}` differs from what arm `{name}` ran with"
            yield source.error(experiment.path_of(name, key), message, _START_ANEW)


def _items(arm: Arm) -> set[tuple[str, object]]:
    return {(key, value_key(value)) for key, value in arm.params.items()}


def _union(first: list[object], second: list[object]) -> list[object]:
    known = set(map(value_key, first))
    return first + [value for value in second if value_key(value) not in known]


def _rewritten(experiment: Experiment, spec: Spec) -> Experiment:
    header = itertools.takewhile(lambda line: line.startswith("#"), experiment.text.splitlines(keepends=True))
    return parse_experiment("".join(header) + dump_yaml(msgspec.to_builtins(spec)), experiment.source.file)
