"""An MLflow store, as a folder or a SQLite file, through MLflow's own client."""

import logging
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from imsyn.core.problems import Failure, error
from imsyn.core.yamlfile import read_scalar
from imsyn.exp.importing.curve import Curve
from imsyn.exp.importing.found import FoundTrial, Options, Reading, require
from imsyn.exp.importing.trackers import recorded_code, state_error
from imsyn.exp.tasks.trial import as_number

KIND = "MLflow runs"


def recognises(file: Path, options: Options) -> bool:
    """A database, or the file that describes one run of a folder store."""
    if file.name == "meta.yaml":
        return (file.parent / "metrics").is_dir() and b"\nrun_id:" in file.read_bytes()
    if file.suffix not in (".db", ".sqlite", ".sqlite3"):
        return False
    try:
        with closing(_read_only(file)) as database:
            database.execute("SELECT run_uuid FROM latest_metrics LIMIT 1")
    except sqlite3.Error:
        return False
    return True


def read(files: list[Path], reading: Reading) -> Iterator[FoundTrial]:
    require("mlflow", files[0], "mlflow-skinny sqlalchemy alembic")
    os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_ALLOW_FILE_STORE="true")
    from mlflow import MlflowClient
    from mlflow.exceptions import MlflowException

    logging.getLogger("mlflow").setLevel(logging.ERROR)
    for file in files:
        try:
            if file.name == "meta.yaml":
                store = file.parents[2]
                client = MlflowClient(store.as_uri())
                runs = [client.get_run(file.parent.name)]
            else:
                store = file
                client = MlflowClient(f"sqlite:///{_copied(file, reading)}")
                experiments = [each.experiment_id for each in _paged(client.search_experiments)]
                runs = list(_paged(client.search_runs, experiments, order_by=["start_time"]))
            for run in runs:
                if run.info.lifecycle_stage == "deleted":
                    reading.leave_out("deleted in MLflow", run.info.run_name)
                else:
                    yield _read_run(client, run, FoundTrial(file, folder=store, place=store.parent), reading)
        except MlflowException as cause:
            raise Failure(error(f"MLflow can't read this: {cause.message}", file=file)) from None


def _read_run(client: Any, run: Any, trial: FoundTrial, reading: Reading) -> FoundTrial:
    info, tags = run.info, run.data.tags
    trial.id, trial.name = info.run_id, info.run_name or ""
    trial.group = client.get_experiment(info.experiment_id).name
    trial.params = {
        name: None if text == "None" else read_scalar(text) for name, text in run.data.params.items()
    }
    trial.unsure = {name: text for name, text in tags.items() if not name.startswith("mlflow.")}
    trial.started, trial.finished = _time(info.start_time), _time(info.end_time)
    git = {name: tags.get(f"mlflow.source.git.{name}", "") for name in ("commit", "repoURL", "dirty")}
    trial.code = recorded_code(git["commit"], git["repoURL"], dirty=git["dirty"].lower() == "true")
    trial.error = state_error(info.status)
    curve = Curve()
    for name in sorted(run.data.metrics):
        if not name.startswith("system/"):
            history = sorted(
                client.get_metric_history(info.run_id, name), key=lambda m: (m.step, m.timestamp)
            )
            for each in history:
                curve.add(each.step, {name: _finite(each.value)})
    reading.keep_curve(trial, curve, "step")
    return trial


def _finite(value: float) -> float | None:
    """A database has no infinity, so MLflow stores the largest number there is."""
    return as_number(value) if abs(value) < 1.797e308 else None


def _paged(search: Callable[..., Any], *arguments: Any, **options: Any) -> Iterator[Any]:
    yield from (page := search(*arguments, **options))
    while page.token:
        yield from (page := search(*arguments, **options, page_token=page.token))


def _copied(file: Path, reading: Reading) -> Path:
    """The client migrates an older database in place, which the MLflow that wrote it could then not open."""
    require("sqlalchemy", file, "sqlalchemy alembic")
    copy = reading.new_folder() / file.name
    with closing(_read_only(file)) as original, closing(sqlite3.connect(copy)) as target:
        original.backup(target)
    return copy


def _read_only(file: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)


def _time(milliseconds: int | None) -> datetime | None:
    return datetime.fromtimestamp(milliseconds // 1000, UTC) if milliseconds else None
