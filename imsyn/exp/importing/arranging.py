"""From what the readers found to the trials of a run: each once, with its arm, point and seed."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Hashable
from functools import cache
from pathlib import Path

from imsyn.core.privacy import scrub, without_secrets
from imsyn.core.problems import Failure, Mistake, suggest
from imsyn.exp.importing.found import FoundTrial, Reading
from imsyn.exp.importing.naming import name_trials
from imsyn.exp.importing.settings import determines, drop, settle
from imsyn.exp.importing.sources import read_sources
from imsyn.exp.importing.vocabulary import find_name, is_benchmark, short_name
from imsyn.record.manifest import MAX_TRIALS
from imsyn.record.rules import check_seed
from imsyn.record.trials import point_key, value_key

DEFAULT_ARM = "main"


def find_trials(given: list[Path], reading: Reading) -> list[FoundTrial]:
    """With all their parameters. Which of those are the sweep is decided with the run that they join."""
    paths = dict.fromkeys(Path(os.path.abspath(path)) for path in given)  # noqa: PTH100
    sources = [path for path in paths if paths.keys().isdisjoint(path.parents)]
    trials = _with_histories(read_sources(sources, reading))
    if len(trials) > MAX_TRIALS:
        raise Mistake(f"there are {len(trials):,} trials here, and a run has at most {MAX_TRIALS:,}")
    trials = name_trials([trial for trial in trials if _is_trial(trial, reading)], sources, reading)
    trials = _in_one_form(trials, reading)
    settle(trials, reading)
    _make_arms_public(trials, reading.root)
    for trial in trials:
        check_seed(trial.seed or 0)
    if not reading.options.early_stopping:
        _fail_those_cut_short(trials)
    _check_counters(trials, reading.options.step)
    _identify(trials, reading.root)
    return _each_once(trials, reading)


def choose_across(trials: list[FoundTrial], reading: Reading) -> list[str]:
    """Nobody chooses the best benchmark, so one that varies is averaged over, unless it is named as swept."""
    options, names = reading.options, dict.fromkeys(name for trial in trials for name in trial.params)
    varying = [name for name in names if not determines(trials, lambda trial: trial.arm, name)]
    named = [short_name(name) for name in options.swept]
    across = [short_name(name) for name in options.across]
    across += [name for name in varying if is_benchmark(name) and name not in named]

    def benchmark(trial: FoundTrial) -> Hashable:
        return trial.arm, *(value_key(trial.params.get(name)) for name in across)

    # Each benchmark may have its own number of shots, which is then no choice either.
    for name in varying:
        if name not in (*named, *across) and determines(trials, benchmark, name):
            reading.leave_out(f"set by {', '.join(across)}", *drop(trials, [name]))
    return across


def _with_histories(trials: list[FoundTrial]) -> list[FoundTrial]:
    """A table of results and one of steps are joined by a run's name, or by the folder that holds both."""
    by_name: dict[Hashable, list[FoundTrial]] = defaultdict(list)
    for trial in trials:
        if trial.line and (whose := trial.name if trial.is_row else trial.folder or trial.place):
            by_name[whose].append(trial)
    joined = set()
    for its in by_name.values():
        summaries, histories = ([trial for trial in its if bool(trial.curve) == has] for has in (False, True))
        if len(summaries) == len(histories) == 1 and summaries[0].file != histories[0].file:
            (summary,), (history,) = summaries, histories
            summary.curve, summary.counter = history.curve, history.counter
            summary.metrics, summary.last_step = history.metrics | summary.metrics, history.last_step
            joined.add(history)
    return [trial for trial in trials if trial not in joined]


def _is_trial(trial: FoundTrial, reading: Reading) -> bool:
    """One without the metric has failed, unless it is something else: a note, or a tracker's other work."""
    options = reading.options
    if options.metric_in(trial.metrics) or trial.error:
        return True
    if (
        not trial.started
        and not trial.examples
        and (trial.curve or trial.folder or trial.is_row or options.layout)
    ):
        return True
    reading.leave_out(f"without `{options.metric}`", trial.where)
    return False


def _in_one_form(trials: list[FoundTrial], reading: Reading) -> list[FoundTrial]:
    """Where an arm was logged in several ways at once, only the first way counts."""
    kinds: dict[str, str] = {}
    seeds: dict[str, set[int | None]] = defaultdict(set)
    kept = []
    for trial in trials:
        kind = kinds.setdefault(trial.arm, trial.kind)
        others = seeds[trial.arm]
        if kind == trial.kind:
            others.add(trial.seed)
        elif trial.seed is None or trial.seed in others or None in others:
            reading.leave_out(f"since its arm is in {kind} too, which may hold the same trial", trial.where)
            continue
        kept.append(trial)
    return kept


def _make_arms_public(trials: list[FoundTrial], root: Path) -> None:
    """A model may be named by its path."""
    written = {trial.arm or DEFAULT_ARM for trial in trials}
    public = {arm: (scrub if arm.startswith("/") else without_secrets)(arm, root) for arm in written}
    if len(set(public.values())) < len(written):
        raise Mistake("two arms differ only in a private path or a credential", "Name them with --layout.")
    for trial in trials:
        trial.arm = public[trial.arm or DEFAULT_ARM]


def _fail_those_cut_short(trials: list[FoundTrial]) -> None:
    """Unless all were: then that is where the study was stopped."""
    planned = [trial for trial in trials if trial.planned_steps and trial.last_step is not None]
    short = [trial for trial in planned if (trial.last_step or 0) < (trial.planned_steps or 0)]
    for trial in short if len(short) < len(planned) else []:
        where = f"{trial.counter} {trial.last_step} of {trial.planned_steps}"
        trial.error = trial.error or f"it stops at {where}. If that was meant, import with --early-stopping"


def _check_counters(trials: list[FoundTrial], named: str | None) -> None:
    if named and not find_name({trial.counter for trial in trials}, named) and not trials[0].line:
        raise Mistake(f"nothing here counts `{named}`", suggest(named, trials[0].metrics))
    by_epoch = {
        trial.counter.lower() == "epoch": trial for trial in trials if trial.curve and not trial.error
    }
    if len(by_epoch) > 1:
        message = f"this counts epochs, and {by_epoch[False].where} counts `{by_epoch[False].counter}`"
        raise Failure(by_epoch[True].problem(message, "Choose one with --step, or import them as two runs."))


def _identify(trials: list[FoundTrial], root: Path) -> None:
    """Give each a digest by which a later import knows it. Rows of one table may share theirs."""

    @cache
    def digest(known_as: str | Path) -> str:
        text = os.path.relpath(known_as, root) if isinstance(known_as, Path) else known_as
        return hashlib.blake2s(os.fsencode(text), digest_size=6).hexdigest()

    for trial in trials:
        trial.id = digest(trial.id or trial.name or trial.folder or trial.place or trial.file)


def _each_once(trials: list[FoundTrial], reading: Reading) -> list[FoundTrial]:
    """An attempt that failed gives way to one that didn't. Two that finished can't both count."""
    for key in (_source_key, _trial_key):
        kept: dict[Hashable, FoundTrial] = {}
        for trial in trials:
            if (first := kept.setdefault(key(trial), trial)) is trial:
                continue
            failed = [
                each for each in (first, trial) if each.error or not reading.options.metric_in(each.metrics)
            ]
            if not failed:
                raise Failure(trial.problem(*_twins_text(first, same_source=key is _source_key)))
            kept[key(trial)] = trial if failed[0] is first else first
            reading.leave_out("failed, where another attempt did not", failed[0].where)
        trials = list(kept.values())
    return trials


def _source_key(trial: FoundTrial) -> Hashable:
    return trial if trial.is_row else trial.id


def _trial_key(trial: FoundTrial) -> Hashable:
    return trial if trial.seed is None else (trial.arm, point_key(trial.params), trial.seed)


def _twins_text(first: FoundTrial, same_source: bool) -> tuple[str, str]:
    if same_source:
        return f"this is the same trial as {first.where}", "Give one of them, or choose with --layout."
    hint = "Leave one out, say what differs with --layout, or give --ignore seed if they are independent."
    return f"this has the same arm, parameters and seed ({first.seed}) as {first.where}", hint
