"""The steps that repeat a run, and the history of the code that it was made on."""

import re
import shlex
from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from imsyn.record.manifest import Code, Manifest
from imsyn.record.provenance import (
    names_text,
    pinning_caveats,
    trials_text,
    verification_details,
    verified_count,
)
from imsyn.record.results import Results

MAX_EXPERIMENT_BYTES = 4000


@dataclass(slots=True)
class LaunchView:
    action: str
    time: datetime
    seeds: int
    trials: int
    code: Code | None
    changed: dict[str, str]  # of its environment, since the run began


@dataclass(slots=True)
class VerificationView:
    time: datetime
    outcome: str
    trials: str  # 4 of 12 trials
    details: list[str]


@dataclass(slots=True)
class ReplicateView:
    code: Code
    fetch: str  # commands that get and install the code
    command: str
    has_experiment: bool
    writes_experiment: bool  # whether `fetch` does, so that nothing need be downloaded
    caveats: list[str]  # what the commit doesn't pin
    history: list[LaunchView]
    other_code: list[tuple[str, Code]]  # trials that were not made on the pinned code, and what they were
    verifications: list[VerificationView]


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
    writing = _write_experiment(results) if has_experiment else ""
    return ReplicateView(
        code=code,
        fetch="\n".join([*_fetch(manifest, code), *filter(None, [writing])]),
        command=command,
        has_experiment=has_experiment,
        writes_experiment=bool(writing),
        caveats=list(pinning_caveats(results)),
        history=history,
        other_code=_other_code(results, manifest),
        verifications=[
            VerificationView(each.time, each.outcome, verified_count(each), list(verification_details(each)))
            for each in manifest.verifications
        ],
    )


def _fetch(manifest: Manifest, code: Code) -> list[str]:
    lines = []
    if code.commit and code.repo:
        lines += [f"git clone {shlex.quote(code.repo)}", f"cd {shlex.quote(code.repo.rpartition('/')[2])}"]
    if code.commit:
        lines.append(f"git checkout {code.commit}")
    if manifest.submodules:
        lines.append("git submodule update --init --recursive")
    if folder := code.folder:
        # That marks the notebook's root, and the commit may be older than it.
        lines += [f"mkdir -p {shlex.quote(f'{folder}/site_src')}", f"cd {shlex.quote(folder)}"]
    if manifest.install:
        lines.append(manifest.install)
    if (threads := manifest.environment.get("threads", "")).isdigit():
        lines.append(f"export OMP_NUM_THREADS={threads}")
    return lines


def _write_experiment(results: Results) -> str:
    """A command that writes experiment.yaml, unless that is too long to show."""
    file, manifest = results.locate("experiment.yaml"), results.manifest
    if file.stat().st_size > MAX_EXPERIMENT_BYTES:
        return ""
    text = file.read_text(encoding="utf-8-sig", errors="replace").rstrip("\n")
    if manifest.baseline and manifest.baseline not in manifest.arms:  # in a run that a clone may lack
        text = re.sub(r"(?m)^baseline:", "# baseline:", text)
    end = "END"
    while end in text:
        end += "_"
    return f"cat > experiment.yaml <<'{end}'\n{text}\n{end}"


def _other_code(results: Results, manifest: Manifest) -> list[tuple[str, Code]]:
    found = []
    for index, launch in enumerate(manifest.history):
        if launch.code and (trials := [trial for trial in results.trials if trial.launch == index]):
            changed = f" (what differs: {names_text(launch.changed)})" if launch.changed else ""
            found.append((trials_text(trials) + changed, launch.code))
    return found
