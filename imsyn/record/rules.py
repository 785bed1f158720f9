"""What holds for every run, whether the runner, a script or an import made it."""

import re
from collections.abc import Collection, Iterator, Mapping

from imsyn.core.problems import Mistake, suggest
from imsyn.record.manifest import Arm, Status
from imsyn.record.trials import Metrics

NAME_PATTERN = r"^\w[\w.-]{0,99}$"
MAX_SEED = 2**63 - 1


def check_name(name: str) -> None:
    if not re.fullmatch(NAME_PATTERN, name):
        raise Mistake(f"`{name}` can't be a run's name", "Use letters, digits, `_`, `-` and `.`.")


def check_seed(seed: int) -> None:
    if abs(seed) > MAX_SEED:
        raise Mistake(f"the seed {seed} is too large", "Use one below 2⁶³.")


def split_baseline(baseline: str, arms: Collection[str]) -> tuple[str | None, str]:
    """The other run that `run/arm` names, if any, and the arm. A run's own arms may have a slash too."""
    run, slash, arm = baseline.partition("/")
    return (run, arm) if slash and baseline not in arms else (None, baseline)


def unknown_names(
    arms: Mapping[str, Arm], baseline: str | None, x: str | None, across: Collection[str]
) -> Iterator[tuple[str, Mistake]]:
    """Each option that names an arm or a parameter which the run lacks."""
    if baseline is not None and baseline not in arms and split_baseline(baseline, arms)[0] is None:
        yield "baseline", Mistake(f"no arm is called `{baseline}`", suggest(baseline, arms))
    parameters = dict.fromkeys(name for arm in arms.values() for name in (*arm.params, *arm.sweep))
    if x is not None and x not in parameters:
        yield "x", Mistake(f"no arm has a parameter `{x}`", suggest(x, parameters))
    swept = dict.fromkeys(name for arm in arms.values() for name in arm.sweep)
    for name in across:
        if name not in swept:
            yield (
                "across",
                Mistake(
                    f"no arm sweeps `{name}`, so there is nothing to average across", suggest(name, swept)
                ),
            )


def lacks_metric(metric: str, metrics: Metrics, advice: str = "") -> str | None:
    """Why a trial with these metrics has failed, if it has. One that diverged has not."""
    if metric in metrics:
        return None
    return f"the trial gave no number for `{metric}`. {suggest(metric, metrics) or advice}".strip()


def final_status(stopped: bool, failed: bool) -> Status:
    """From whether recording was stopped before its end, and whether anything failed."""
    return "interrupted" if stopped else "failed" if failed else "complete"
