"""A task that is one or more command lines, whose output holds the metrics."""

import os
import re
import shlex
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from imsyn.core.files import user_path
from imsyn.core.privacy import with_home
from imsyn.core.problems import Problem, suggest
from imsyn.core.yamlfile import KeyPath
from imsyn.exp.design.experiment import Experiment
from imsyn.exp.tasks.reading import MetricReader, pattern_fault, without_terminal_codes
from imsyn.exp.tasks.task import Description, Task, TrialError
from imsyn.exp.tasks.trial import Trial
from imsyn.record.labels import value_text
from imsyn.record.manifest import Params

_PLACEHOLDER = re.compile(r"(?<!\$)\{([^\W\d][\w.-]*)\}")
_SHELL_SYNTAX = re.compile(r"\|\|?|&&?|;|<|[12&]?>.*")
_OF_THE_TRIAL = ("seed", "dir", "device")
SECONDS_BETWEEN_READS = 0.1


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
            if fault := pattern_fault(pattern):
                yield source.error(("extract", metric), fault.message, fault.hint)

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
            program = str(user_path(self.root, words[0])) if "/" in words[0] else words[0]
            if not shutil.which(program, path=with_home(self.spec.env.get("PATH", os.environ["PATH"]))):
                yield f"there is no program `{words[0]}`", "Paths are relative to the notebook's root."

    def describe(self, params: Params) -> Description:
        return Description(
            {"command": ", then ".join(" ".join(line.split()) for line in self.spec.command_lines)}
        )

    def train(self, trials: list[Trial]) -> None:
        (trial,) = trials
        values = {"seed": trial.seed, "dir": str(trial.dir), "device": trial.device} | trial.params
        env = {name: " ".join(_fill(with_home(text), values)) for name, text in self.spec.env.items()}
        reader = MetricReader(self.spec.metric, self.spec.extract)
        # The worker's own output already goes to this log, and a program inherits that.
        with (trial.dir / "stdout.log").open(encoding="utf-8", errors="replace", newline="") as log:
            for line in self.spec.command_lines:
                arguments = [filled for word in _split(line) for filled in _fill(with_home(word), values)]
                # One stream for both, since only then is it known which value came last.
                program = subprocess.Popen(
                    arguments, env=os.environ | env, stderr=subprocess.STDOUT, stdout=1
                )
                last_words = _record_output(_lines_until_exit(program, log), reader, trial)
                if status := program.returncode:
                    reason = f": {last_words}" if last_words else ""
                    raise TrialError(f"`{' '.join(arguments[:2])}` {exit_text(status)}{reason}")
        trial.failure = reader.settle(trial.metrics)


def _lines_until_exit(program: subprocess.Popen[bytes], log: TextIO) -> Iterator[str]:
    """Follow a log as it grows, so that a trial that is killed has its curve. Lines keep their endings."""
    unfinished = ""
    while program.returncode is None:
        with suppress(subprocess.TimeoutExpired):
            program.wait(SECONDS_BETWEEN_READS)
        for piece in log:
            unfinished += piece
            if piece.endswith(("\n", "\r")):
                yield unfinished
                unfinished = ""
    yield unfinished


def _record_output(lines: Iterator[str], reader: MetricReader, trial: Trial) -> str:
    """Returns the last line that says something."""
    last_words, after_return = "", False
    for line in lines:
        for row in reader.read_line(line, after_return):
            trial.record(row.pop("step", None), row)
        last_words, after_return = without_terminal_codes(line) or last_words, line.endswith("\r")
    trial.log_examples(reader.examples)
    reader.examples.clear()
    return last_words


def exit_text(status: int) -> str:
    if status < 0:
        return f"was ended by a signal ({signal.strsignal(-status)})"
    return f"exited with status {status}"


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
