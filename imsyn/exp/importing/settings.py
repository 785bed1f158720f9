"""Decides which of a trial's values are its settings, so that trials which differ are never averaged."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import Any

from imsyn.core.privacy import is_secret, scrub
from imsyn.core.problems import Failure, Mistake, suggest
from imsyn.exp.importing.curve import PEAK
from imsyn.exp.importing.found import FoundTrial, Reading
from imsyn.exp.importing.naming import FROM_PATH
from imsyn.exp.importing.paths import DATED_HOST, without_repeat_marks
from imsyn.exp.importing.vocabulary import (
    find_name,
    is_bookkeeping,
    is_learning_rate,
    is_measure,
    is_seed,
    is_setting,
    short_name,
)
from imsyn.exp.tasks.values import non_finite_text
from imsyn.record.labels import value_text, values_text
from imsyn.record.trials import point_key, value_key

_ADDRESS = re.compile(r"\b\d{1,3}(\.\d{1,3}){3}\b|[\w.+-]+@[\w.-]+")


def settle(trials: list[FoundTrial], reading: Reading) -> None:
    options = reading.options
    for name in options.settings:
        _adopt(trials, name)
    named = [short_name(name) for name in options.settings]
    usual = {
        name for name in _names(trials, "unsure") if is_setting(name) and not find_name(options.report, name)
    }
    for trial in trials:
        for name in [name for name in trial.unsure if name in usual]:
            if name.startswith(PEAK) and any(map(is_learning_rate, trial.params)):
                del trial.unsure[name]
                continue
            trial.params.setdefault(name, trial.unsure.pop(name))
            trial.metrics.pop(name, None)
        if options.arm and (arm := trial.params.pop(short_name(options.arm), None)) is not None:
            trial.arm = value_text(arm)
    _drop(trials, [name for name in _names(trials) if options.ignores(name)])
    private = [name for name in _names(trials) if name not in named and is_bookkeeping(name)]
    reading.leave_out_names(_drop(trials, private))
    _take_seeds(trials, options.seed and short_name(options.seed))
    if options.ignores("seed"):
        for trial in trials:
            trial.seed = None
    reading.leave_out_names(
        _drop(trials, [n for n in _names(trials) if n not in named and _names_repeats(trials, n)])
    )
    for name in _names(trials):
        _make_public(trials, name, name in named, reading)
    if determines(trials, lambda trial: trial.arm, FROM_PATH):
        _drop(trials, [FROM_PATH] if FROM_PATH not in named else [])
    _check_unsure(trials, reading)


def determines(trials: Iterable[FoundTrial], key: Callable[[FoundTrial], Hashable], name: str) -> bool:
    """Whether trials with the same key always agree in a parameter."""
    seen: dict[Hashable, Hashable] = {}
    values = ((key(trial), value_key(trial.params.get(name))) for trial in trials)
    return all(seen.setdefault(whose, value) == value for whose, value in values)


def _names(trials: list[FoundTrial], of: str = "params") -> list[str]:
    return list(dict.fromkeys(name for trial in trials for name in getattr(trial, of)))


def _drop(trials: list[FoundTrial], names: list[str]) -> list[str]:
    for name in names:
        for trial in trials:
            trial.params.pop(name, None)
    return names


def _adopt(trials: list[FoundTrial], wanted: str) -> None:
    """Make a parameter of what the user named, under that name. `lr` finds the only `optim.lr`."""
    names = list(dict.fromkeys([*_names(trials), *_names(trials, "unsure")]))
    nested = [name for name in names if name.endswith(f".{wanted}")]
    found = find_name(names, wanted) or (nested[0] if len(nested) == 1 else None)
    if found is None:
        raise Mistake(f"no column or parameter is called `{wanted}`", suggest(wanted, nested or names))
    for trial in trials:
        for values in (trial.unsure, trial.params):
            if found in values:
                trial.params[short_name(wanted)] = values.pop(found)
                trial.metrics.pop(found, None)


def _take_seeds(trials: list[FoundTrial], named: str | None) -> None:
    """Of several parameters that could be the seed, one that varies. Those that follow from it go with it."""
    candidates = sorted(
        filter(is_seed, _names(trials)), key=lambda name: (name != "seed", "seed" not in name)
    )
    varying = [name for name in candidates if not determines(trials, lambda trial: trial.arm, name)]
    if chosen := named or next(iter(varying or candidates), None):
        for trial in trials:
            seed = trial.params.pop(chosen, None) if named or trial.seed is None else None
            if isinstance(seed, int | float) and seed % 1 == 0:
                trial.seed = int(seed)
    followers = [n for n in varying if determines(trials, lambda trial: (trial.arm, trial.seed), n)]
    _drop(trials, followers + [name for name in candidates if name == "seed" and name not in varying])


def _names_repeats(trials: list[FoundTrial], name: str) -> bool:
    """Whether its values are names such as `out/seed1`, which differ only as repeats do."""
    values = [trial.params.get(name) for trial in trials]
    if (
        len(values) < 2
        or not all(isinstance(value, str) for value in values)
        or len(set(values)) < len(values)
    ):
        return False
    return len({without_repeat_marks(str(value)) for value in values}) < len(values) and not is_setting(name)


def _make_public(trials: list[FoundTrial], name: str, is_named: bool, reading: Reading) -> None:
    """What names a person or a machine is cut down if it differs between trials, and else left out."""
    written = {value_key(value := trial.params.get(name)): value for trial in trials}
    public = {key: _public(value, reading.root) for key, value in written.items()}
    texts = [value_text(value) for value in written.values()]
    is_private = any(_public(text, reading.root) != text for text in texts)
    if any(is_secret(name, text) for text in texts) or (is_private and len(written) == 1 and not is_named):
        reading.leave_out_names(_drop(trials, [name]))
    elif len(set(map(value_key, public.values()))) < len(written):
        message = f"`{name}` differs between trials, but only in a private path or address"
        raise Mistake(message, f"If that makes no difference, give --ignore {name}.")
    elif public != written:
        for trial in trials:
            if name in trial.params:
                trial.params[name] = public[value_key(trial.params[name])]


def _public(value: Any, root: Path) -> Any:
    if isinstance(value, list):
        return [_public(item, root) for item in value]
    if isinstance(value, dict):
        return {name: _public(item, root) for name, item in value.items()}
    if isinstance(value, float) and not math.isfinite(value):
        return non_finite_text(value)
    return scrub(_ADDRESS.sub("…", DATED_HOST.sub(r"\1", value)), root) if isinstance(value, str) else value


def _check_unsure(trials: list[FoundTrial], reading: Reading) -> None:
    """Stop at a value of unknown meaning that differs between repeats as a setting would."""
    cells = defaultdict(list)
    for trial in trials:
        cells[trial.arm, point_key(trial.params)].append(trial)
    options = reading.options
    for name in _names(trials, "unsure"):
        if (
            is_measure(name)
            or is_bookkeeping(name)
            or options.ignores(name)
            or find_name(options.report, name)
        ):
            continue
        for repeats in cells.values():
            values = [trial.unsure[name] for trial in repeats if name in trial.unsure]
            distinct = list({value_key(value): value for value in values}.values())
            is_grid = len(distinct) <= len(values) / 2
            is_round = repeats[0].seed is None and all(map(_is_round, distinct))
            if len(distinct) > 1 and (is_grid or is_round):
                message = f"`{name}` differs between trials that would be averaged: {values_text(distinct)}"
                hint = f"Give --sweep {name} if it was set, --report if it was measured, or else --ignore."
                raise Failure(repeats[0].problem(message, hint))


def _is_round(value: Any) -> bool:
    if isinstance(value, str):
        return without_repeat_marks(value) == value
    if not isinstance(value, int | float):
        return True
    return float(f"{value:.2g}") == value or (value > 0 and math.log2(value).is_integer())
