"""The steps that repeat a run, and the history of the code that it was made on."""

import shlex
from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from imsyn.record.manifest import Code, Manifest
from imsyn.record.results import Results


@dataclass(slots=True)
class LaunchView:
    action: str
    time: datetime
    seeds: int
    trials: int
    code: Code | None
    changed: dict[str, str]  # of its environment, since the run began


@dataclass(slots=True)
class ReplicateView:
    code: Code
    fetch: str  # commands that get and install the code
    command: str
    has_experiment: bool
    history: list[LaunchView]
    other_code: list[tuple[str, Code]]  # trials that were not made on the pinned code, and what they were


def view_replicate(results: Results, manifest: Manifest, has_experiment: bool) -> ReplicateView | None:
    """`manifest` is the run's, as it is published."""
    code = manifest.code or Code()
    if manifest.origin == "import" and not (code.commit and has_experiment):
        return None
    counts = Counter(trial.launch for trial in results.trials)
    history = [
        LaunchView(
            event.action,
            event.time,
            event.seeds,
            counts[index],
            manifest.code_of(index),
            {
                name: value
                for name, value in event.environment.items()
                if manifest.environment.get(name) != value
            },
        )
        for index, event in enumerate(manifest.history)
    ]
    device = f" --device {shlex.quote(manifest.device)}" if manifest.device else ""
    command = f"imsyn exp run experiment.yaml{device}" if has_experiment else manifest.command
    return ReplicateView(
        code, _fetch(manifest, code), command, has_experiment, history, _other_code(results, manifest)
    )


def _fetch(manifest: Manifest, code: Code) -> str:
    lines = []
    if code.commit and code.repo:
        lines += [f"git clone {shlex.quote(code.repo)}", f"cd {shlex.quote(code.repo.rpartition('/')[2])}"]
    if code.commit:
        lines.append(f"git checkout {code.commit}")
    if code.folder:
        lines.append(f"cd {shlex.quote(code.folder)}")
    return "\n".join(filter(None, [*lines, manifest.install]))


def _other_code(results: Results, manifest: Manifest) -> list[tuple[str, Code]]:
    found = []
    for index, event in enumerate(manifest.history):
        if event.code:
            arms: dict[str, set[int]] = {}
            for trial in results.trials:
                if trial.launch == index:
                    arms.setdefault(trial.arm, set()).add(trial.seed)
            which = "; ".join(
                f"{arm}, seeds {', '.join(map(str, sorted(seeds)[:50]))}" for arm, seeds in arms.items()
            )
            found += [(which, event.code)] if arms else []
    return found
