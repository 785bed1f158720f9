"""W&B's local run folders, through the command with which its library prints a run's records."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from imsyn.core.problems import Failure, error
from imsyn.exp.importing.configs import as_params
from imsyn.exp.importing.curve import Curve
from imsyn.exp.importing.found import FoundTrial, Options, Reading, require
from imsyn.exp.importing.trackers import recorded_code, state_error
from imsyn.exp.tasks.reading import MetricReader
from imsyn.record.trials import Metrics

KIND = "W&B runs"


def recognises(file: Path, options: Options) -> bool:
    return file.suffix == ".wandb"


def read(files: list[Path], reading: Reading) -> Iterator[FoundTrial]:
    require("wandb", files[0])
    # A run that was resumed has a folder for each start. They are named by date, and their files by its id.
    by_run: dict[str, list[Path]] = {}
    for file in sorted(files, key=lambda file: file.parent.name.removeprefix("offline-")):
        by_run.setdefault(file.name, []).append(file)
    with ThreadPoolExecutor(os.cpu_count()) as pool:  # each waits on a process of its own
        yield from pool.map(lambda parts: _read_run(parts, reading), by_run.values())


def _read_run(files: list[Path], reading: Reading) -> FoundTrial:
    store = files[0].parents[1] if files[0].parents[1].name == "wandb" else files[0].parent
    trial, curve = FoundTrial(files[0], folder=store, place=store.parent), Curve()
    summary: Metrics = {}
    for record in (record for file in files for record in _records(file, reading.scratch)):
        body = record.get(record["type"], {})
        match record["type"]:
            case "run":
                trial.id, trial.name = body["run_id"], body.get("display_name", trial.name)
                trial.group = body.get("run_group") or body.get("project", "")
                trial.params |= as_params(body.get("config", {}).get("update"))
                trial.started = trial.started or datetime.fromisoformat(body["start_time"]).replace(
                    microsecond=0
                )
                git = body.get("git", {})
                trial.code = recorded_code(git.get("commit", ""), git.get("remote_url", "")) or trial.code
                trial.error = state_error("running")
            case "config":
                trial.params |= as_params(body.get("update"))
            case "history":
                row = _numbers(body.get("item", {}), reading.options)
                if (step := row.get("_step")) is not None:
                    curve.add(step, _without_own(row))
            case "summary":
                summary |= _numbers(body.get("update", {}), reading.options)
            case "exit":
                trial.error = state_error("failed") if body.get("exit_code") else None
                if trial.started and summary.get("_runtime") is not None:
                    trial.finished = trial.started + timedelta(seconds=int(summary["_runtime"] or 0))
    trial.metrics = _without_own(summary)
    reading.keep_curve(trial, curve, "step")
    return trial


def _numbers(logged: dict[str, Any], options: Options) -> Metrics:
    """Without media, whose sizes would pass for metrics. What is not finite is printed as text."""
    plain = {
        name: value for name, value in logged.items() if not (isinstance(value, dict) and "_type" in value)
    }
    for name, value in plain.items():
        if value in ("NaN", "Infinity", "-Infinity"):
            plain[name] = None
    return MetricReader(options.metric).read_mapping(plain)


def _without_own(row: Metrics) -> Metrics:
    return {name: value for name, value in row.items() if not name.startswith("_")}


def _records(file: Path, scratch: Path) -> Iterator[dict[str, Any]]:
    command = [sys.executable, "-m", "wandb", "leet", "inspect", "--json", str(file)]
    offline = os.environ | {
        "WANDB_MODE": "offline",
        "WANDB_ERROR_REPORTING": "false",
        "WANDB_DIR": str(scratch),
    }
    done = subprocess.run(command, env=offline, cwd=scratch, capture_output=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        hint = "This needs wandb 0.32 or newer. Otherwise, export the runs as CSV."
        raise Failure(error(f"W&B can't read this: {reason}", hint, file))
    return map(json.loads, done.stdout.splitlines())
