"""A run's trials as CSV and JSON."""

from typing import Any

import msgspec

from imsyn.record.labels import is_number, value_text
from imsyn.record.results import Results


def results_csv(results: Results) -> bytes:
    metrics = results.metrics
    lines = [",".join(map(_cell, ["arm", *results.swept, "seed", *metrics, "error"]))]
    for cell in results.cells():
        where = ",".join(map(_cell, [cell.arm, *map(cell.point.get, results.swept)]))
        for seed, trial in cell.trials.items():
            # Numbers are spelled as in JSON, which msgspec writes several times faster than `csv` would.
            numbers = msgspec.json.encode([seed, *map((trial.metrics or {}).get, metrics)]).decode()
            lines.append(f"{where},{numbers[1:-1].replace('null', '')},{_cell(trial.error)}")
    return "\r\n".join([*lines, ""]).encode()


def _cell(value: Any) -> str:
    """A spreadsheet would run text that begins like a formula. An apostrophe keeps it text."""
    if value is None or is_number(value):
        return "" if value is None else str(value)
    text = value_text(value)
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    return '"' + "'" * is_formula + text.replace('"', '""') + '"'


def results_json(run_id: str, results: Results) -> bytes:
    manifest = results.manifest
    about = {"id": run_id, "name": manifest.name, "metric": manifest.metric, "goal": manifest.goal}
    reported = {arm: cell.point for arm, cell in results.reported.items() if cell}
    shape = {"metrics": results.metrics, "swept": results.swept, "arms": manifest.arms, "reported": reported}
    return msgspec.json.encode(about | shape | {"trials": results.trials})
