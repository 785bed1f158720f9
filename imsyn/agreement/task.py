"""The hooks through which the runner reaches the task: the same that a user's module may define.

torch is imported only by those that need it, so that an experiment is checked in an instant.
"""

import functools
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from imsyn.agreement.description import EVALUATION, INSTRUMENT, setup_lines
from imsyn.agreement.grammar import Grammar
from imsyn.agreement.hardware import choose_device, device_details
from imsyn.agreement.settings import Settings, complaints, read_settings
from imsyn.core.machine import usable_cores
from imsyn.exp.tasks.trial import Trial
from imsyn.record.manifest import Params
from imsyn.record.results import Results

MODELS_ON_A_GPU = 64


def check_params(params: Params) -> Iterator[str]:
    return complaints(params)


def describe_params(params: Params) -> dict[str, Any]:
    return {"setup": setup_lines(read_settings(params)), "evaluation": EVALUATION, "instrument": INSTRUMENT}


def choose_hardware(device: str | None) -> dict[str, Any]:
    place, precision = choose_device(device)
    sharing = {"workers": usable_cores()} if place == "cpu" else {"together": MODELS_ON_A_GPU}
    return {"device": f"{place}/{precision}", "details": device_details(place), **sharing}


def estimate_seconds(params: Params, device: str) -> float:
    settings = read_settings(params)
    return settings.steps * _seconds_a_step(settings.shape, device)


def draw_figures(results: Results) -> dict[str, Any]:
    from imsyn.agreement.figure import seen_and_unseen

    return {"seen_and_unseen": figure} if (figure := seen_and_unseen(results)) else {}


def train(trial: Trial) -> dict[str, float]:
    return train_many([trial])[0]


def train_many(trials: list[Trial]) -> list[dict[str, float]]:
    by_shape = defaultdict(list)
    for trial in trials:
        by_shape[read_settings(trial.params).shape].append(trial)
    scores: dict[Trial, dict[str, float]] = {}
    for shape, group in by_shape.items():
        scores.update(zip(group, _train_together(shape, group), strict=True))
    return [scores[trial] for trial in trials]


def _train_together(shape: Settings, trials: list[Trial]) -> list[dict[str, float]]:
    from imsyn.agreement.evaluation import evaluate
    from imsyn.agreement.training import Trainer, batches

    grammars = [Grammar(read_settings(trial.params)) for trial in trials]
    seeds, (device, precision) = [trial.seed for trial in trials], choose_device(trials[0].device)
    trainer = Trainer(shape, seeds, device, precision)
    data = batches(grammars, seeds, device)
    for step in range(shape.steps + 1):
        if step:
            trainer.step(next(data))
        if step == shape.steps or (shape.eval_every and step % shape.eval_every == 0):
            scores = evaluate(trainer.models, grammars, seeds)
            for trial, score in zip(trials, scores, strict=True):
                trial.record(step if shape.eval_every else None, score)
    return scores


@functools.cache
def _seconds_a_step(shape: Settings, device: str) -> float:
    """For one model, from timing a few steps."""
    from imsyn.agreement.training import Trainer, batches

    device, precision = choose_device(device)
    seeds = list(range(1 if device == "cpu" else MODELS_ON_A_GPU))
    trainer = Trainer(shape, seeds, device, precision)
    data = batches([Grammar(shape)] * len(seeds), seeds, device)
    for _ in range(10):
        trainer.step(next(data))
    start = time.perf_counter()
    for _ in range(20):
        trainer.step(next(data))
    return (time.perf_counter() - start) / 20 / len(seeds)
