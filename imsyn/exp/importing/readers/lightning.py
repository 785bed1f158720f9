"""Lightning's `version_N` folders, as its CSVLogger writes them. Its default logger's are TensorBoard's."""

from collections.abc import Iterator
from pathlib import Path

from imsyn.exp.importing.found import FoundTrial, Options, Reading
from imsyn.exp.importing.tables.table import read_history

KIND = "Lightning logs"


def recognises(file: Path, options: Options) -> bool:
    beside_hparams = file.with_name("hparams.yaml").exists
    return file.name == "metrics.csv" and (file.parent.name.startswith("version_") or beside_hparams())


def read(files: list[Path], reading: Reading) -> Iterator[FoundTrial]:
    return (read_history(file, reading) for file in files)
