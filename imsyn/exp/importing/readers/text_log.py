"""Text logs, a file for each trial. They can be far larger than memory, so each is read as a stream."""

import os
import re
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

from imsyn.core.problems import Failure, error
from imsyn.exp.importing.curve import Curve
from imsyn.exp.importing.found import FoundTrial, Options, Reading
from imsyn.exp.importing.pairs import LogLineReader
from imsyn.exp.importing.vocabulary import COUNTERS, is_bookkeeping, is_setting
from imsyn.record.trials import Metrics

KIND = "text log"
MAX_VALUES = 20_000  # of one metric in one log, past which its curve is thinned
LINES_SURVEYED = 5000
LINES_A_BLOCK = 100_000
BYTES_FOR_WORKERS = 20_000_000
MAX_WORKERS = 4
_CRASH = re.compile(
    r"Traceback \(most recent call last\)|\*\*\* .*CANCELLED|^Killed|Segmentation fault", re.MULTILINE
)
_ONE_TRIAL = "A log is one trial: split the file, or delete the attempt that doesn't count."


def recognises(file: Path, options: Options) -> bool:
    return True


def read(files: list[Path], reading: Reading) -> Iterator[FoundTrial]:
    read_one = partial(_read_log, reading=Reading(reading.options, reading.root, reading.scratch, {}))
    if len(files) > 1 and sum(file.stat().st_size for file in files) > BYTES_FOR_WORKERS:
        with ProcessPoolExecutor(min(os.cpu_count() or 1, MAX_WORKERS)) as pool:
            yield from pool.map(read_one, files)
    else:
        yield from map(read_one, files)


class _WithinEpoch(Exception):
    """The counter starts again with each epoch."""


def _read_log(file: Path, reading: Reading) -> FoundTrial:
    with _open(file) as lines:
        head = list(islice(lines, LINES_SURVEYED))
    if head and "\0" in head[0]:
        raise Failure(error("the file is not UTF-8 text", "Save it as UTF-8.", file))
    counter, start = _survey(head, reading.options)
    try:
        return _Log(file, reading, counter).read(start)
    except _WithinEpoch:
        return _Log(file, reading, "epoch").read(start)


def _open(file: Path) -> TextIO:
    return file.open(encoding="utf-8-sig", errors="replace", newline="")


def _survey(head: list[str], options: Options) -> tuple[str | None, int]:
    """What counts steps, and how many lines come before training. Those may hold a config, or source code."""
    reader = LogLineReader(options.metric, options.extract, options.step)
    rows = [(index, row) for index, line in enumerate(head) for row in reader.read_line(line)]
    counters = [options.step] if options.step else ["step"] if "step" in options.extract else COUNTERS
    values = {name: {row[name] for _, row in rows if name in row} for name in counters}
    moving = [name for name in counters if len(values[name]) > 1]
    beside_metric = [name for name in counters for _, row in rows if name in row and options.metric in row]
    counter = next(iter(moving + beside_metric), counters[0] if len(head) == LINES_SURVEYED else options.step)
    shapes = Counter(tuple(row) for _, row in rows)
    starts = (
        index
        for index, row in rows
        if (counter in row and shapes[tuple(row)] > 1)
        or (options.metric in row and (counter in row or not moving))
    )
    return counter, next(starts, len(head))


class _Log:
    def __init__(self, file: Path, reading: Reading, counter: str | None) -> None:
        self.trial, self.reading, self.counter = FoundTrial(file), reading, counter
        self.metric = reading.options.metric
        self.reader = LogLineReader(self.metric, reading.options.extract, counter)
        self.curve = Curve()
        self.step: float | None = None
        self.stride: float = 1  # between the last two steps
        self.counted_on = ""  # the last line that gave a step
        self.epoch: float | None = None  # as of that line
        self.ending: deque[str] = deque(maxlen=200)  # the last lines that gave no value

    def read(self, start: int) -> FoundTrial:
        with _open(self.trial.file) as lines:
            self.read_header(list(islice(lines, start)))
            number = start
            while block := list(islice(lines, LINES_A_BLOCK)):
                self.read_block(block, number)
                number += len(block)
                if self.curve.thin(MAX_VALUES, self.metric):
                    self.trial.remarks = [f"steps between round ones, past {MAX_VALUES:,} values of a metric"]
        return self.finish()

    def read_header(self, lines: list[str]) -> None:
        for line in lines:
            self.trial.unsure |= self.reader.read_settings(line)
            for row in self.reader.read_line(line):
                self.trial.metrics |= {self.metric: row[self.metric]} if self.metric in row else {}
        for name in (*COUNTERS, self.metric):
            self.trial.unsure.pop(name, None)
        self.ending += lines

    def read_block(self, lines: list[str], lines_before: int) -> None:
        read_line, add, counter, after_return = self.reader.read_line, self.curve.add, self.counter, False
        for number, line in enumerate(lines, lines_before + 1):
            rows = read_line(line, after_return)
            after_return = line[-1] == "\r"
            if not rows:
                self.ending.append(line)
            for row in rows:
                if (step := row.pop(counter, None)) is not None:  # type: ignore[arg-type]
                    self.move_to(int(step) if step == int(step) else step, line, number)
                if self.metric in row:
                    self.ending.clear()
                if self.step is None:
                    self.add_without_step(row, number)
                else:
                    add(self.step, row)

    def move_to(self, step: float, line: str, number: int) -> None:
        epoch = self.reader.latest.get("epoch")
        if self.step is not None and step != self.step:
            if step > self.step:
                self.stride = step - self.step
            elif self.counter != "epoch" and (epoch or 0) > (self.epoch or 0):
                raise _WithinEpoch
            elif self.starts_over(step, line):
                message = f"`{self.counter}` starts again here, so this is a restart or another trial"
                raise Failure(error(message, _ONE_TRIAL, self.trial.file, number))
        self.step, self.counted_on, self.epoch = step, line, epoch

    def starts_over(self, step: float, line: str) -> bool:
        """A job that resumes goes back to a checkpoint. `Best epoch 1` only mentions the beginning."""
        steps, _ = self.curve.series.get(self.metric, ([], []))
        return bool(steps) and step <= steps[0] and not re.search("(?i)best|load|restor|sav", line)

    def add_without_step(self, row: Metrics, number: int) -> None:
        metrics = self.trial.metrics
        for name in filter(is_setting, row):
            if self.metric in metrics and metrics.get(name, row[name]) != row[name]:
                message = f"`{name}` changes here, and nothing counts steps, so this may be another trial"
                hint = f"Name what counts them, with --step or --extract 'step=…'. {_ONE_TRIAL}"
                raise Failure(error(message, hint, self.trial.file, number))
            self.trial.unsure[name] = row[name]
        metrics |= row

    def finish(self) -> FoundTrial:
        trial, curve, ending = self.trial, self.curve, "".join(self.ending)
        if len(self.reader.splits) > 1:
            message = f"`{self.metric}` is on lines about {' and '.join(sorted(self.reader.splits))}"
            hint = f"Say which is meant, as in --extract '{self.metric}=val.*{self.metric}[:= ]+(\\S+)'."
            raise Failure(trial.problem(message, hint))
        if len(set(curve.series.get("seed", ([], []))[1]) | {trial.unsure.get("seed")} - {None}) > 1:
            raise Failure(trial.problem("this log has several seeds", _ONE_TRIAL))
        for name in [name for name in curve.series if name == "step" or is_bookkeeping(name)]:
            if name != self.metric:
                del curve.series[name]
        trial.metrics |= curve.last_values()
        self.reading.keep_curve(trial, curve, self.counter or "")
        if self.reader.examples:
            self.reading.keep_examples(trial, self.reader.examples)
        trial.error = self.reader.settle(trial.metrics)
        # As in `step:1200/3250`. The last line may come a stride before the end.
        total = re.search(rf"\b0*{self.step} ?(?:/|of) ?(\d+)", self.counted_on)
        if total and self.step is not None and not re.search(r"(?i)early.?stop|stop\w* early", ending):
            trial.last_step = self.step
            trial.planned_steps = self.step if int(total[1]) - self.step <= self.stride else int(total[1])
        reached_end = trial.planned_steps is not None and trial.planned_steps == self.step
        if _CRASH.search(ending.partition("Exception ignored")[0]) and not reached_end:
            trial.error = "its log ends in a crash"
        return trial
