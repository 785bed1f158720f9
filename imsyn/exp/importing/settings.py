"""Decides which of a trial's values are its settings, so that trials which differ are never averaged."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from imsyn.core.privacy import is_secret
from imsyn.core.problems import Failure, Mistake, suggest
from imsyn.core.yamlfile import read_scalar
from imsyn.exp.importing.curve import PEAK
from imsyn.exp.importing.found import FoundTrial, Options, Reading
from imsyn.exp.importing.naming import FROM_PATH, set_arm
from imsyn.exp.importing.paths import without_repeat_marks
from imsyn.exp.importing.public import public_setting
from imsyn.exp.importing.vocabulary import (
    find_name,
    is_bookkeeping,
    is_learning_rate,
    is_measure,
    is_seed,
    is_setting,
    short_name,
)
from imsyn.record.labels import is_number, value_text, values_text
from imsyn.record.trials import point_key, value_key


def settle(trials: list[FoundTrial], reading: Reading) -> None:
    options = reading.options
    for name in options.settings:
        _adopt(trials, name)
    _adopt_usual(trials, options)
    for trial in trials if options.arm else []:
        if (arm := trial.params.pop(short_name(options.arm or ""), None)) is not None:
            set_arm(trial, value_text(arm))
    named = [short_name(name) for name in options.settings]

    def unnamed(test: Callable[[str], bool]) -> list[str]:
        return [name for name in _names(trials) if name not in named and test(name)]

    drop(trials, unnamed(options.ignores))
    reading.leave_out_names(drop(trials, unnamed(is_bookkeeping)))
    _take_seeds(trials, options)
    reading.leave_out_names(drop(trials, unnamed(lambda name: _names_repeats(trials, name))))
    for name in _names(trials):
        _make_public(trials, name, name in named, reading)
    drop(trials, unnamed(lambda name: name == FROM_PATH and determines(trials, _apart_from_path, name)))
    _check_unsure(trials, options)


def determines(trials: Iterable[FoundTrial], key: Callable[[FoundTrial], Hashable], name: str) -> bool:
    """Whether trials with the same key always agree in a parameter."""
    seen: dict[Hashable, Hashable] = {}
    values = ((key(trial), value_key(trial.params.get(name))) for trial in trials)
    return all(seen.setdefault(whose, value) == value for whose, value in values)


def _names(trials: list[FoundTrial], of: str = "params") -> list[str]:
    return list(dict.fromkeys(name for trial in trials for name in getattr(trial, of)))


def drop(trials: list[FoundTrial], names: list[str]) -> list[str]:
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


def _adopt_usual(trials: list[FoundTrial], options: Options) -> None:
    """A learning rate's peak only stands in for one that the source doesn't give."""
    usual = {
        name for name in _names(trials, "unsure") if is_setting(name) and not find_name(options.report, name)
    }
    for trial in trials:
        for name in [name for name in trial.unsure if name in usual]:
            value = trial.unsure.pop(name)
            trial.metrics.pop(name, None)
            if not (name.startswith(PEAK) and any(map(is_learning_rate, trial.params))):
                trial.params.setdefault(name, value)


def _apart_from_path(trial: FoundTrial) -> Hashable:
    return trial.arm, point_key({name: value for name, value in trial.params.items() if name != FROM_PATH})


def _take_seeds(trials: list[FoundTrial], options: Options) -> None:
    """Of several parameters that could be the seed, one that varies. Those that follow from it go with it."""
    named = options.seed and short_name(options.seed)
    candidates = sorted(
        filter(is_seed, _names(trials)), key=lambda name: (name != "seed", "seed" not in name)
    )
    varying = [name for name in candidates if not determines(trials, lambda trial: trial.arm, name)]
    if chosen := named or next(iter(varying or candidates), None):
        for trial in trials:
            seed = trial.params.pop(chosen, None) if named or trial.seed is None else None
            seed = read_scalar(seed) if isinstance(seed, str) else seed
            if isinstance(seed, int | float) and seed % 1 == 0:
                trial.seed = int(seed)
    followers = [n for n in varying if determines(trials, lambda trial: (trial.arm, trial.seed), n)]
    drop(trials, followers + [name for name in candidates if name == "seed" and name not in varying])
    for trial in trials if options.ignores("seed") else []:
        trial.seed = None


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
    texts = [value_text(value) for value in written.values()]
    if (is_named or is_setting(name)) and all(text.isalpha() for text in texts):
        return  # an optimizer is `adam` even to a user of that name
    public = {key: public_setting(value, reading.root) for key, value in written.items()}
    is_private = any(public_setting(text, reading.root) != text for text in texts)
    if any(is_secret(name, text) for text in texts) or (is_private and len(written) == 1 and not is_named):
        reading.leave_out_names(drop(trials, [name]))
    elif len(set(map(value_key, public.values()))) < len(written):
        message = f"`{name}` differs between trials, but only in a private path or address"
        raise Mistake(message, f"If that makes no difference, give --ignore {name}.")
    elif public != written:
        for trial in trials:
            if name in trial.params:
                trial.params[name] = public[value_key(trial.params[name])]


def _check_unsure(trials: list[FoundTrial], options: Options) -> None:
    """Stop at a value of unknown meaning that differs between repeats as a setting would."""
    cells = defaultdict(list)
    for trial in trials:
        cells[trial.arm, point_key(trial.params)].append(trial)
    for name in _names(trials, "unsure"):
        if is_bookkeeping(name) or options.ignores(name) or find_name(options.report, name):
            continue
        elsewhere: set[frozenset[Hashable]] = set()  # the values that other cells have
        for repeats in cells.values():
            values = [trial.unsure[name] for trial in repeats if name in trial.unsure]
            if is_measure(name):  # but not `loss_fn=mse`
                values = [value for value in values if isinstance(value, str) and value[:1].isalpha()]
            keyed = {value_key(value): value for value in values}
            distinct, is_numeric = list(keyed.values()), all(map(is_number, values))
            is_grid = len(distinct) <= len(values) / 2 or (is_numeric and frozenset(keyed) in elsewhere)
            elsewhere.add(frozenset(keyed))
            # Seeds say that these are repeats, so it takes more to doubt it.
            is_round = all(map(_is_round if repeats[0].seed is None else _is_very_round, distinct))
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


def _is_very_round(value: Any) -> bool:
    """As 0.3, 0.25, 0.999 and 128 are."""
    if not is_number(value):
        return False
    digits = f"{abs(value):e}".partition("e")[0].replace(".", "").rstrip("0")
    return bool(re.fullmatch(r"\d?5?|9+", digits)) or (value > 0 and math.log2(value).is_integer())
