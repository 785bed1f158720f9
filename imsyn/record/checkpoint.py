"""`checkpoint: best`: a trial's result at the step where the run's metric was best."""

from imsyn.record.curves import logged_at
from imsyn.record.manifest import Goal
from imsyn.record.trials import Metrics, TrialRecord


def rewind_to_best(trial: TrialRecord, curve: list[Metrics], metric: str, goal: Goal) -> None:
    """What was never logged by step stays. What was logged only at other steps is not of this one."""
    by_step = {row.get("step"): row[metric] for row in curve if metric in row}
    finite = {step: value for step, value in by_step.items() if step is not None and value is not None}
    if trial.metrics is None or not finite:
        return
    trial.step = (max if goal == "max" else min)(finite, key=finite.__getitem__)
    on_curve = {name for row in curve for name in row}
    others = {name: value for name, value in trial.metrics.items() if name not in on_curve}
    trial.metrics = logged_at(curve, trial.step) | others
