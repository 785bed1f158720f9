"""A task that is a Python function, with whatever hooks its module defines."""

import importlib
import importlib.util
import random
import re
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, SupportsFloat

import msgspec

from imsyn.core.files import user_path
from imsyn.core.problems import Failure, Problem, error, suggest
from imsyn.exp.design.experiment import Experiment
from imsyn.exp.tasks.reading import MetricReader
from imsyn.exp.tasks.task import Description, Hardware, Task
from imsyn.exp.tasks.trial import Trial
from imsyn.record.manifest import Params
from imsyn.record.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BUILT_IN = {"agreement": "imsyn.agreement.task"}


def task_file(task: str | None) -> str | None:
    """The file that `task:` names, unless it is built in."""
    return task.rpartition(":")[0] or None if task else None


class FunctionTask(Task):
    def __init__(self, experiment: Experiment, root: Path) -> None:
        self.metric = experiment.spec.metric
        task = experiment.spec.task or ""
        file, _, function = task.rpartition(":")

        def refuse(message: str, hint: str) -> Failure:
            return Failure(experiment.source.error(("task",), message, hint))

        if task in BUILT_IN:
            self.module, function = importlib.import_module(BUILT_IN[task]), "train"
        elif not file.endswith(".py"):
            raise refuse(f"`{task}` is not a task", "Write `path/to/file.py:function`, or `agreement`.")
        elif not (path := user_path(root, file)).is_file():
            raise refuse(f"there is no file {file}", "Paths are relative to the notebook's root.")
        else:
            self.module = _import_file(path, root)
        functions = [name for name, value in vars(self.module).items() if callable(value)]
        if function not in functions:
            raise refuse(f"{file} has no function `{function}`", suggest(function, functions))
        self.function = getattr(self.module, function)

    def check(self, experiment: Experiment, inputs: Params) -> Iterator[Problem]:
        if not hasattr(self.module, "check_params"):
            return
        for arm, _, params in experiment.cells():
            for complaint in self._ask("check_params", _complaints, params | inputs):
                named = [word for word in re.findall(r"[\w.-]*\w", complaint) if word in params]
                yield experiment.source.error(experiment.path_of(arm, next(iter(named), "")), complaint)

    def train(self, trials: list[Trial]) -> None:
        if len(trials) > 1:
            returned = self.module.train_many(trials)
        else:
            _seed_libraries(trials[0].seed)
            returned = [self.function(trials[0])]
        for trial, result in zip(trials, returned, strict=True):
            reader = MetricReader(self.metric)
            reader.latest |= trial.metrics
            trial.metrics |= reader.read_mapping(self._as_mapping(result))
            trial.failure = reader.settle(trial.metrics)

    def _as_mapping(self, result: Any) -> Mapping[Any, Any]:
        """A function that has logged its metrics may return something else, such as its model."""
        if isinstance(result, Mapping):
            return result
        if (field := getattr(result, self.metric, None)) is not None and not callable(field):
            return {self.metric: field}
        is_value = isinstance(result, SupportsFloat | str | list | tuple) or hasattr(result, "shape")
        return {self.metric: result} if is_value else {}

    def describe(self, params: Params) -> Description:
        return self._ask("describe_params", _as(Description), params) or Description()

    def choose_hardware(self, device: str | None) -> Hardware:
        hardware = self._ask("choose_hardware", _as(Hardware), device) or super().choose_hardware(device)
        if not hasattr(self.module, "train_many"):
            hardware.together = 1
        return hardware

    def estimate_seconds(self, params: Params, device: str) -> float | None:
        return self._ask("estimate_seconds", _as(float), params, device)  # type: ignore[no-any-return]

    def draw_figures(self, results: Results) -> dict[str, "Figure"]:
        return self._ask("draw_figures", _as(dict[str, Any]), results) or {}

    def _ask(self, name: str, call: Callable[..., Any], *arguments: Any) -> Any:
        """A hook's answer, or None if the module has no such hook."""
        if not hasattr(self.module, name):
            return None
        with _blaming(Path(self.module.__file__ or ""), f"`{name}` failed"):
            return call(getattr(self.module, name), *arguments)


def _as(kind: Any) -> Callable[..., Any]:
    return lambda hook, *arguments: msgspec.convert(hook(*arguments), kind)


def _complaints(hook: Callable[[Params], Any], params: Params) -> list[str]:
    try:
        answer = hook(params)
        return [answer] if isinstance(answer, str) else [str(complaint) for complaint in answer or []]
    except ValueError as cause:
        return [str(cause)]


def _import_file(path: Path, root: Path) -> ModuleType:
    sys.path[:0] = [str(path.parent), str(root)]  # as `python file.py` would find its neighbours
    name = path.stem if path.stem not in sys.modules.keys() | sys.stdlib_module_names else "imsyn_task"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    with _blaming(path, "importing the task failed"):
        spec.loader.exec_module(module)
    return module


@contextmanager
def _blaming(file: Path, what: str) -> Iterator[None]:
    """Turn an exception in the user's module into a problem at its line."""
    try:
        yield
    except Failure:
        raise
    except (Exception, SystemExit) as cause:
        frames = traceback.extract_tb(cause.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(file)]
        line = lines[-1] if lines else getattr(cause, "lineno", None)
        exited = isinstance(cause, SystemExit)
        hint = 'Put what a script does when run under `if __name__ == "__main__":`.' if exited else ""
        raise Failure(error(f"{what}: {type(cause).__name__}: {cause}", hint, file, line)) from None


def _seed_libraries(seed: int) -> None:
    """A worker runs many trials, and what one draws must not depend on those before it."""
    random.seed(seed)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed % 2**32)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
