"""Text logs, a file for each trial. They can be far larger than memory, so each is read as a stream."""

import operator
import os
import re
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from imsyn.core.problems import Failure, error
from imsyn.exp.importing.curve import Curve, plain_step
from imsyn.exp.importing.found import FoundTrial, Options, Reading
from imsyn.exp.importing.pairs import LogLineReader, runs_of_one_form
from imsyn.exp.importing.vocabulary import COUNTERS, is_bookkeeping, is_setting
from imsyn.record.trials import Metrics

KIND = "text logs"
MAX_VALUES = 20_000  # of one metric in one log, past which its curve is thinned
LINES_SURVEYED = 5000
LINES_A_BLOCK = 100_000
BYTES_FOR_WORKERS = 20_000_000
MAX_WORKERS = 4
_CRASH = re.compile(
    r"Traceback \(most recent call last\)|\*\*\* .*CANCELLED|^Killed|Segmentation fault", re.MULTILINE
)
_MENTION = re.compile(r"(?i)(?<!\S)(best|load(ed|ing)|restor(ed|ing)|sav(ed|ing)) ")  # as in `Best epoch 1`
_EARLY_STOP = re.compile(r"early.?stop|stop\w* early", re.IGNORECASE)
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
        return _Log(file, reading, counter).read(head[: start + 1], start)
    except _WithinEpoch:
        return _Log(file, reading, "epoch").read(head[: start + 1], start)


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
    seen = [name for name in counters if values[name]]
    counter = next(
        iter(moving + beside_metric + seen * (len(head) == LINES_SURVEYED)),
        counters[0] if len(head) == LINES_SURVEYED else options.step,
    )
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
        self.step_before: float | None = None
        self.after_return = False
        self.counted_on = ""  # the last line that gave a step
        self.epoch: float | None = None  # as of that line
        self.ending: deque[str] = deque(maxlen=200)  # the last lines that gave no value

    def read(self, top: list[str], start: int) -> FoundTrial:
        self.read_header(top[:start], "".join(top[start:]))
        with _open(self.trial.file) as file:
            lines, number = islice(file, start, None), start
            while block := list(islice(lines, LINES_A_BLOCK)):
                self.read_block(block, number)
                number += len(block)
                if self.curve.thin(MAX_VALUES, self.metric):
                    self.trial.remarks = [f"steps between round ones, past {MAX_VALUES:,} values of a metric"]
        return self.finish()

    def read_header(self, lines: list[str], first_line: str) -> None:
        """The first line of values may have settings too, as in `optimizer=adam loss=3`."""
        for line in lines:
            self.trial.unsure |= self.reader.read_settings(line)
            for row in self.reader.read_line(line):
                self.trial.metrics |= {self.metric: row[self.metric]} if self.metric in row else {}
        words = self.reader.read_settings(first_line).items()
        self.trial.unsure |= {
            name: word for name, word in words if is_setting(name) and isinstance(word, str)
        }
        for name in (*COUNTERS, self.metric):
            self.trial.unsure.pop(name, None)
        self.ending += lines

    def read_block(self, lines: list[str], lines_before: int) -> None:
        """Between its first line and its last, a run of one form is read by columns, which is much faster."""
        done = 0
        for start, end in runs_of_one_form(lines):
            self.read_lines(lines[done : start + 1], lines_before + done)
            done = (
                end - 1
                if self.add_columns(self.reader.read_columns(lines[start + 1 : end - 1]))
                else start + 1
            )
        self.read_lines(lines[done:], lines_before + done)

    def add_columns(self, columns: dict[str, list[Any]]) -> bool:
        """Only if their steps go on rising."""
        steps: list[Any] = [self.step, *columns.pop(self.counter or "", [None])]
        if None in steps or not all(map(operator.lt, steps, steps[1:])):
            return False
        self.curve.extend(steps[1:], columns)
        self.step = steps[-1]
        return True

    def read_lines(self, lines: list[str], lines_before: int) -> None:
        """This loop is much of an import's time, so it looks little up."""
        read_line, latest = self.reader.read_line, self.reader.latest
        counter, metric, ending, add = self.counter or "", self.metric, self.ending, self.curve.add
        for number, line in enumerate(lines, lines_before + 1):
            if not (rows := read_line(line, self.after_return)):
                ending.append(line)
            self.after_return = line[-1] == "\r"
            for row in rows:
                step, before = row.pop(counter, None), self.step
                if step is not None and (
                    before is None or step >= before or self.goes_back(step, line, number)
                ):
                    self.step, self.counted_on, self.epoch = step, line, latest.get("epoch")
                    if step != before:
                        self.step_before = before
                if ending and metric in row:
                    ending.clear()
                if self.step is None:
                    self.add_without_step(row, number)
                else:
                    add(self.step, row)

    def goes_back(self, step: float, line: str, number: int) -> bool:
        """Whether a line with an earlier step means that the job resumed from there."""
        if self.counter != "epoch" and (self.reader.latest.get("epoch") or 0) > (self.epoch or 0):
            raise _WithinEpoch
        if _MENTION.search(line):
            return False
        if self.metric in self.curve.series and step <= self.curve.series[self.metric][0][0]:
            message = f"`{self.counter}` starts again here, so this is a restart or another trial"
            raise Failure(error(message, _ONE_TRIAL, self.trial.file, number))
        return True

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
        for name in [name for name in curve.series if is_bookkeeping(name)]:
            if name != self.metric:
                del curve.series[name]
        trial.metrics |= curve.last_values()
        self.reading.keep_curve(trial, curve, self.counter or "")
        if self.reader.examples:
            self.reading.keep_examples(trial, self.reader.examples)
        trial.error = self.reader.settle(trial.metrics)
        if self.step is not None and not _EARLY_STOP.search(ending):
            self.note_stated_end(plain_step(self.step))
        reached_end = trial.planned_steps is not None and trial.planned_steps == self.step
        if _CRASH.search(ending.partition("Exception ignored")[0]) and not reached_end:
            trial.error = "its log ends in a crash"
        return trial

    def note_stated_end(self, step: float) -> None:
        """As in `step:1200/3250`. A log that is whole may end a stride before that."""
        if stated := re.search(rf"\b0*{step} ?(?:/|of) ?(\d+)", self.counted_on):
            stride, total = max(step - (self.step_before or 0), 1), int(stated[1])
            self.trial.last_step, self.trial.planned_steps = step, step if total - step <= stride else total
