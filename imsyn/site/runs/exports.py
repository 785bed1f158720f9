"""A run's trials as CSV and JSON."""

import csv
import io
from typing import Any

import msgspec

from imsyn.record.labels import is_number, value_text
from imsyn.record.results import Results


def results_csv(results: Results) -> bytes:
    text, metrics = io.StringIO(), results.metrics
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_cell, ["arm", *results.swept, "seed", *metrics, "error"]))
    for cell in results.cells():
        where = list(map(_cell, [cell.arm, *map(cell.point.get, results.swept)]))
        writer.writerows(
            [*where, seed, *map((trial.metrics or {}).get, metrics), trial.error and _cell(trial.error)]
            for seed, trial in cell.trials.items()
        )
    return text.getvalue().encode()


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that begins like a formula. An apostrophe keeps it text."""
    if value is None or is_number(value):
        return value
    text = value_text(value)
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    return "'" * is_formula + text


def results_json(run_id: str, results: Results) -> bytes:
    manifest = results.manifest
    about = {"id": run_id, "name": manifest.name, "metric": manifest.metric, "goal": manifest.goal}
    reported = {arm: cell.point for arm, cell in results.reported.items() if cell}
    shape = {"metrics": results.metrics, "swept": results.swept, "arms": manifest.arms, "reported": reported}
    return msgspec.json.encode(about | shape | {"trials": results.trials})
