"""Any table: a spreadsheet's, Keras's CSV, or one that MLflow or W&B exported."""

import os
from collections.abc import Iterator
from pathlib import Path

from imsyn.exp.importing.configs import CONFIG_FILES
from imsyn.exp.importing.found import FoundTrial, LacksMetric, Options, Reading
from imsyn.exp.importing.tables.rows import SPREADSHEETS, starts_as_table
from imsyn.exp.importing.tables.table import read_table

KIND = "tables"
_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", *SPREADSHEETS)


def recognises(file: Path, options: Options) -> bool:
    return file.name not in CONFIG_FILES and (
        file.suffix.lower() in _SUFFIXES or starts_as_table(file, options)
    )


def read(files: list[Path], reading: Reading) -> Iterator[FoundTrial]:
    lacking = []
    for file in files:
        try:
            yield from read_table(file, reading)
        except LacksMetric as lack:
            lacking.append((file, lack))
    if len(lacking) == len(files):
        raise lacking[0][1]
    for file, cause in lacking:
        reading.leave_out(cause.problems[0].message, os.path.relpath(file))
