"""Reads an experiment file into its arms, points and seeds, or says all that is wrong with it."""

import hashlib
import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from imsyn.core.files import read_text
from imsyn.core.privacy import is_secret, mask_arguments, mask_credentials, portable
from imsyn.core.problems import Failure, Mistake, Problem, error, raise_if_errors
from imsyn.core.schema import fit
from imsyn.core.yamlfile import KeyPath, YamlFile, parse_yaml
from imsyn.exp.design.spec import ArmSpec, Range, Spec
from imsyn.record.labels import trial_text, value_text
from imsyn.record.manifest import MAX_TRIALS, Arm, Params
from imsyn.record.rules import check_seed, unknown_names
from imsyn.record.trials import point_key, value_key


@dataclass(frozen=True)
class Experiment:
    spec: Spec
    source: YamlFile
    text: str  # the file, fit to be committed
    arms: dict[str, Arm]

    @property
    def seeds(self) -> list[int]:
        return list(range(self.spec.seed, self.spec.seed + self.spec.replicates))

    @cached_property
    def extra_replicates(self) -> dict[tuple[str, Hashable], int]:
        """By arm and point's key, where they have more seeds than the rest."""
        extras = (each for each in self.spec.extra_replicates if each.replicates > self.spec.replicates)
        return {(each.arm, point_key(each.point)): each.replicates for each in extras}

    @property
    def size(self) -> int:
        replicates = self.spec.replicates
        extra = sum(count - replicates for count in self.extra_replicates.values())
        return replicates * sum(arm.size() for arm in self.arms.values()) + extra

    def trials(self) -> Iterator[tuple[str, Params, int]]:
        """Each one's arm, point and seed. Seed by seed, so that a run cut short has some of each."""
        cells = [(arm, point) for arm, point, _ in self.cells()]
        extra = self.extra_replicates
        for index in range(max([self.spec.replicates, *extra.values()])):
            if index >= self.spec.replicates:
                cells = [
                    (arm, point) for arm, point in cells if extra.get((arm, point_key(point)), 0) > index
                ]
            yield from ((arm, point, self.spec.seed + index) for arm, point in cells)

    @property
    def recipe(self) -> str:
        """A digest of all but the parameters and seed that decides a trial's result."""
        spec = self.spec
        inputs = {name: source.sha256 or source.path for name, source in spec.inputs.items()}
        parts = [spec.task, spec.command_lines, spec.env, spec.extract, inputs]
        return hashlib.blake2s(msgspec.json.encode(parts, order="sorted"), digest_size=8).hexdigest()

    def cells(self) -> Iterator[tuple[str, Params, Params]]:
        """Each arm's name, a point of its sweep, and all the parameters there."""
        for name, arm in self.arms.items():
            for point in arm.points():
                yield name, point, arm.params | point

    def path_of(self, arm: str, parameter: str) -> KeyPath:
        """Where the file sets a parameter for an arm."""
        places = [(*top, key, parameter) for top in (("arms", arm), ()) for key in ("params", "sweep")]
        return next((place for place in places if place in self.source.lines), ("arms", arm))


def read_experiment(file: Path, root: Path) -> Experiment:
    return parse_experiment(portable(read_text(file), root), file)


def parse_experiment(text: str, file: Path) -> Experiment:
    source = parse_yaml(text, file)
    spec = fit(source, Spec)
    problems = [*_check_keys(spec, source), *_check_for_secrets(text, source)]
    arms = {}
    for name, arm in (spec.arms or {"main": ArmSpec()}).items():
        where: KeyPath = ("sweep",) if arm.sweep is None else ("arms", name, "sweep")
        sweep = {}
        for key, values in (spec.sweep if arm.sweep is None else arm.sweep).items():
            try:
                sweep[key] = _sweep_values(values)
            except ValueError as cause:
                problems.append(source.error((*where, key), f"the sweep of `{key}` {cause}"))
        arms[name] = Arm(spec.params | arm.params, sweep)
    experiment = Experiment(spec, source, text, arms)
    raise_if_errors([*problems, *_check_arms(experiment)])
    if experiment.size > MAX_TRIALS:
        message = f"{experiment.size:,} trials is over the limit of {MAX_TRIALS:,}"
        raise Failure(source.error(("sweep",), message, "Sweep fewer values, or split the experiment."))
    return experiment


def _sweep_values(values: list[Any] | Range) -> list[Any]:
    if isinstance(values, Range):
        return _range_values(values)
    if not values:
        raise ValueError("has no values")
    seen = set()
    for value in values:
        if value_key(value) in seen:
            raise ValueError(f"lists {value_text(value)} twice")
        seen.add(value_key(value))
    return values


def _range_values(span: Range) -> list[Any]:
    # In decimal, so that three steps of 0.2 make exactly 0.6.
    start, end, step = (Decimal(repr(number)) for number in (span.start, span.to, span.step))
    if not step or (end - start) / step < 0:
        raise ValueError(f"never gets from {start} to {end} in steps of {step}")
    count = int((end - start) / step) + 1
    if count > MAX_TRIALS:
        raise ValueError(f"has {count:,} points, over the limit of {MAX_TRIALS:,} trials")
    kind = int if isinstance(span.start, int) and isinstance(span.step, int) else float
    return [kind(start + index * step) for index in range(count)]


def _check_keys(spec: Spec, source: YamlFile) -> Iterator[Problem]:
    if bool(spec.task) == bool(spec.command):
        hint = "For example `task: train.py:train`, or `command: python train.py --seed {seed}`."
        yield source.error(("command",), "give exactly one of `task` and `command`", hint)
    if spec.extract and not spec.command:
        yield source.error(("extract",), "`extract` reads a command's output", "A task returns its metrics.")
    if spec.seed_split and spec.seed_split.low > spec.seed_split.high:
        yield source.error(("seed_split",), "`low` is above `high`", "Swap them.")
    try:
        check_seed(spec.seed + spec.replicates - 1)
    except Mistake as mistake:
        yield mistake.at(source.file, source.line(("seed",)))
    if spec.timeout is not None and spec.timeout <= 0:
        yield source.error(("timeout",), "`timeout` must be above 0 seconds")
    for name, value in spec.env.items():
        if not re.fullmatch(r"[^=\s\0]+", name) or "\0" in value:
            yield source.error(("env", name), f"`{name}` can't be a variable", "Write `NAME: value`.")
    for name, given in spec.inputs.items():
        if bool(given.url) == bool(given.path):
            yield source.error(("inputs", name), f"give `{name}` exactly one of `url` and `path`")
        elif given.url and not given.sha256:
            hint = "Add what `sha256sum FILE` prints, so that readers get the same bytes."
            yield source.error(("inputs", name), f"`{name}` has a `url` and no `sha256`", hint)


def _check_arms(experiment: Experiment) -> Iterator[Problem]:
    spec, source = experiment.spec, experiment.source
    for key, mistake in unknown_names(experiment.arms, spec.baseline, spec.x, spec.across):
        yield mistake.at(source.file, source.line((key,)))
    if spec.extra_replicates and experiment.size <= MAX_TRIALS:
        planned = {(arm, point_key(point)) for arm, point, _ in experiment.cells()}
        for index, each in enumerate(spec.extra_replicates):
            if (each.arm, point_key(each.point)) not in planned:
                message = f"the experiment has no point `{trial_text(each.arm, each.point)}`"
                yield source.error(("extra_replicates", index), message, "Remove it.")
    for name, arm in experiment.arms.items():
        for key in (*arm.params, *arm.sweep):
            where = experiment.path_of(name, key)
            if key in arm.params and key in arm.sweep:
                hint = "Remove one, or give the arm a `sweep` of its own (`{}` for none)."
                yield source.error(where, f"`{key}` is both fixed and swept", hint)
            if key in spec.inputs:
                yield source.error(where, f"`{key}` is both a parameter and an input", "Rename one.")
            if key == "seed":
                hint = "Set `seed` and `replicates` at the top level."
                yield source.error(where, "`seed` can't be a parameter", hint)


def _check_for_secrets(text: str, source: YamlFile) -> Iterator[Problem]:
    """The file is published with the run, so it is refused while it holds a credential."""
    lines = {number for number, line in enumerate(text.split("\n"), 1) if mask_credentials(line) != line}
    for path, value in source.typed.items():
        if not path or path[0] == "extract" or ("{" in value and path[0] != "command"):
            continue
        if path[0] == "command":
            words = [word if "{" not in word else "" for word in value.split()]
            exposed = mask_arguments(words) != words
        else:
            exposed = is_secret(str(path[-1]), value)
        if exposed:
            lines.add(source.line(path))
    for line in sorted(lines):
        hint = "Export it in your shell instead: trials inherit the environment."
        yield error("this looks like a credential, and the file will be published", hint, source.file, line)
