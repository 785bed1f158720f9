"""A task that is one or more command lines, whose output holds the metrics."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from imsyn.core.problems import Problem, suggest
from imsyn.core.yamlfile import KeyPath
from imsyn.exp.design.experiment import Experiment
from imsyn.exp.tasks.task import Description, Task, TrialError
from imsyn.exp.tasks.trial import Trial, numbers_in
from imsyn.record.labels import value_text
from imsyn.record.manifest import Params

_PLACEHOLDER = re.compile(r"(?<!\$)\{([^\W\d][\w.-]*)\}")
_SHELL_SYNTAX = re.compile(r"\|\|?|&&?|;|<|[12&]?>.*")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_OF_THE_TRIAL = ("seed", "dir", "device")


class CommandTask(Task):
    def __init__(self, experiment: Experiment, root: Path) -> None:
        self.spec, self.root = experiment.spec, root

    def check(self, experiment: Experiment, inputs: Params) -> Iterator[Problem]:
        source = experiment.source
        for index, line in enumerate(self.spec.command_lines):
            for message, hint in self._line_faults(line, first=index == 0):
                yield source.error(("command", index), message, hint)
        templates: dict[KeyPath, str] = {
            ("command", i): line for i, line in enumerate(self.spec.command_lines)
        }
        templates |= {("env", name): value for name, value in self.spec.env.items()}
        used = set()
        for path, template in templates.items():
            for name in _PLACEHOLDER.findall(template):
                used.add(name)
                for arm_name, arm in experiment.arms.items():
                    if name not in (known := [*arm.params, *arm.sweep, *inputs, *_OF_THE_TRIAL]):
                        message = f"arm `{arm_name}` has no parameter for `{{{name}}}`"
                        yield source.error(path, message, suggest(name, known))
                        break
        for arm_name, arm in experiment.arms.items():
            for name in arm.sweep.keys() - used:
                message = f"`{name}` is swept and the command never uses it"
                yield source.error(experiment.path_of(arm_name, name), message, f"Add `{{{name}}}` to it.")
        for metric, pattern in self.spec.extract.items():
            try:
                if re.compile(pattern).groups != 1:
                    hint = "Put one pair of parentheses around the number."
                    yield source.error(("extract", metric), "the pattern needs exactly one group", hint)
            except re.error as cause:
                yield source.error(("extract", metric), f"this is not a regular expression: {cause}")

    def _line_faults(self, line: str, first: bool) -> Iterator[tuple[str, str]]:
        try:
            words = _split(line)
        except ValueError as cause:
            yield f"the command can't be split into arguments: {cause}", "Check its quotes."
            return
        if not words:
            yield "the command is empty", ""
        elif any(_SHELL_SYNTAX.fullmatch(word) and word in line.split() for word in words):
            yield "commands run without a shell", "List the lines to run in order, or call a script."
        elif re.match(r"\w+=", words[0]):
            yield "commands run without a shell", "Set variables under `env:`."
        elif first and "{" not in words[0]:  # a later line's program may be built by an earlier one
            program = str(self.root / Path(words[0]).expanduser()) if "/" in words[0] else words[0]
            if not shutil.which(program, path=self.spec.env.get("PATH")):
                yield f"there is no program `{words[0]}`", "Paths are relative to the notebook's root."

    def describe(self, params: Params) -> Description:
        return Description(
            {"command": ", then ".join(" ".join(line.split()) for line in self.spec.command_lines)}
        )

    def train(self, trials: list[Trial]) -> None:
        (trial,) = trials
        values = {"seed": trial.seed, "dir": str(trial.dir), "device": trial.device} | trial.params
        env = os.environ | {name: " ".join(_fill(text, values)) for name, text in self.spec.env.items()}
        with (
            (trial.dir / "stdout.log").open(encoding="utf-8", errors="replace") as stdout,
            (trial.dir / "stderr.log").open(encoding="utf-8", errors="replace") as stderr,
        ):
            for line in self.spec.command_lines:
                arguments = [filled for word in _split(line) for filled in _fill(expand_home(word), values)]
                # The worker's own output already goes to the two logs, and the program inherits that.
                status = subprocess.run(arguments, env=env).returncode
                last_error = deque(self._read_metrics(stderr, trial), maxlen=1)
                last_output = deque(self._read_metrics(stdout, trial), maxlen=1)
                if status:
                    reason = "".join(f": {text}" for text in last_error or last_output)
                    raise TrialError(f"`{' '.join(arguments[:2])}` {exit_text(status)}{reason}")

    def _read_metrics(self, lines: Iterator[str], trial: Trial) -> Iterator[str]:
        """Record the metrics in new output, passing on each line that says something."""
        for raw in lines:
            line = _TERMINAL_COLOUR.sub("", raw).strip()
            found = numbers_in(_json_object(line))
            for metric, pattern in self.spec.extract.items():
                if matches := re.findall(pattern, line):
                    found[metric] = _read_number(matches[-1], metric)
            trial.record(found.pop("step", None), found)
            if line:
                yield line


def exit_text(status: int) -> str:
    if status < 0:
        return f"was ended by a signal ({signal.strsignal(-status)})"
    return f"exited with status {status}"


def expand_home(value: Any) -> Any:
    """Undo the `~` that stands for the home folder in a recorded experiment."""
    if isinstance(value, str):
        return re.sub(r"(^|=)~(?=/)", lambda match: match[1] + str(Path.home()), value)
    if isinstance(value, dict):
        return {name: expand_home(item) for name, item in value.items()}
    return [expand_home(item) for item in value] if isinstance(value, list) else value


def _split(line: str) -> list[str]:
    # A line continued as in a shell. YAML may have folded its line break into a space.
    return shlex.split(re.sub(r"\s\\\s", " ", line))


def _fill(word: str, values: Params) -> list[str]:
    """One argument with its placeholders filled. A list makes one argument for each of its items."""
    arguments = [""]
    for index, piece in enumerate(_PLACEHOLDER.split(word)):
        value = values[piece] if index % 2 else piece
        items = value if isinstance(value, list) else [value]
        arguments = [start + value_text(item) for start in arguments for item in items]
    return arguments


def _json_object(line: str) -> dict[str, Any]:
    try:
        return json.loads(line) if line.startswith("{") else {}
    except ValueError:
        return {}


def _read_number(text: str, metric: str) -> float:
    digits = text.strip("()[]").rstrip(",;.%")
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", digits):
        digits = digits.replace(",", "")
    try:
        return float(digits)
    except ValueError:
        raise TrialError(f"the pattern for `{metric}` found `{text}`, which is not a number") from None
