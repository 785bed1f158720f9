"""Starts an experiment that runs as it is, to be edited into the user's own."""

from pathlib import Path

from imsyn.core.files import read_text, write_atomically
from imsyn.core.problems import Failure, error
from imsyn.record.rules import check_name

SCAFFOLD = Path(__file__).with_name("scaffold")


def new_experiment(root: Path, name: str) -> list[Path]:
    check_name(name)
    files = {
        root / f"experiments/{name}.yaml": read_text(SCAFFOLD / "experiment.yaml").replace("NAME", name),
        root / f"experiments/{name}.py": read_text(SCAFFOLD / "task.py.txt"),
    }
    for path in files:
        if path.exists():
            raise Failure(error("this file exists already", "Choose another name.", path))
    for path, text in files.items():
        write_atomically(path, text.encode())
    write_atomically(
        root / "experiments/experiment.schema.json", (SCAFFOLD / "experiment.schema.json").read_bytes()
    )
    return list(files)
