"""The three checks that say whether a run's table can be taken at face value."""

from dataclasses import dataclass

from imsyn.record.labels import count_text
from imsyn.record.results import Results


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool | None  # None where there is nothing to go on
    detail: str

    @property
    def outcome(self) -> str:
        return {True: "PASS", False: "FAIL", None: "not recorded"}[self.passed]


def run_checks(results: Results) -> list[Check]:
    return [_children_complete(results), _replicate_coverage(results), _instrument_consistent(results)]


def _children_complete(results: Results) -> Check:
    name = "children_complete"
    if not results.planned:
        return Check(name, None, "The run has no plan to compare with.")
    empty = sum(all(trial.metrics is None for trial in cell.trials.values()) for cell in results.planned)
    if empty:
        return Check(name, False, f"No results at {empty:,} of {count_text(len(results.planned), 'point')}.")
    return Check(name, True, "Every arm has results at every planned point.")


def _replicate_coverage(results: Results) -> Check:
    name, manifest = "replicate_coverage", results.manifest
    if not results.planned:
        return Check(name, None, "The run has no planned seeds.")
    missing = sum(len(cell.gaps(manifest.metric)) for cell in results.planned)
    if missing:
        planned = count_text(manifest.planned_trials, "trial")
        return Check(name, False, f"No finite {manifest.metric} for {missing:,} of {planned}.")
    return Check(name, True, "Every point has a finite result for every planned seed.")


def _instrument_consistent(results: Results) -> Check:
    name = "instrument_consistent"
    instruments = {trial.instrument for trial in results.trials if trial.metrics is not None}
    if not any(instruments):
        return Check(name, None, "No trial names the evaluation that measured it.")
    names = sorted(instrument or "(none named)" for instrument in instruments)
    if len(names) > 1:
        return Check(name, False, f"Trials were measured in different ways: {'; '.join(names[:5])}.")
    return Check(name, True, f"Every trial was measured by: {names[0]}.")
