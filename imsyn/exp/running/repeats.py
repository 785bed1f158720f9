"""Whether an experiment's results could have been known before it ran."""

from pathlib import Path

from imsyn.core.problems import Failure
from imsyn.exp.design.experiment import Experiment
from imsyn.record.folder import RunFolder
from imsyn.record.manifest import read_manifest
from imsyn.record.results import Results
from imsyn.record.trials import point_key


def repeats_earlier_run(experiment: Experiment, root: Path) -> bool:
    """Whether any run here, archived ones too, has finished one of this experiment's trials."""
    points = {point_key(params) for _, _, params in experiment.cells()}
    seeds, recipe = set(experiment.seeds), experiment.recipe
    for path in [*root.glob("runs/*/manifest.json"), *root.glob("runs/_*/*/manifest.json")]:
        try:
            if read_manifest(path).recipe != recipe:
                continue
            results = Results.read(RunFolder(path.parent))
        except Failure:
            continue
        for cell in results.cells():
            finished = {seed for seed, trial in cell.trials.items() if trial.metrics is not None}
            if finished & seeds and point_key(results.params(cell)) in points:
                return True
    return False
