"""Text logs, a file for each trial. They can be far larger than memory, so each is read as a stream."""

import math
import operator
import os
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Self, TextIO

from imsyn.core.problems import Failure, error
from imsyn.exp.importing.curve import Curve, plain_step
from imsyn.exp.importing.endings import LINES_OF_AN_ENDING, crash_of, ends_within_a_number, stopped_early
from imsyn.exp.importing.found import FoundTrial, Options, Reading
from imsyn.exp.importing.pairs import LogLineReader, runs_of_one_form
from imsyn.exp.importing.subjects import Said, find_rival
from imsyn.exp.importing.vocabulary import COUNTERS, find_name, is_bookkeeping, is_setting
from imsyn.record.trials import Metrics

KIND = "text logs"
MAX_VALUES = 20_000  # of one metric in one log, past which its curve is thinned
LINES_SURVEYED = 5000
LINES_A_BLOCK = 100_000
BYTES_FOR_WORKERS = 20_000_000
MAX_WORKERS = 4
_MENTION = re.compile(r"(?i)(?<!\S)(best|load(ed|ing)|restor(ed|ing)|sav(ed|ing)) ")  # as in `Best epoch 1`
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
    top = head[: start + 1]
    try:
        log = _Log(file, reading, counter).read(top, start)
    except _WithinEpoch:
        log = _Log(file, reading, "epoch").read(top, start)
    if log.restarts:  # what it went back over may have been the best that thinning kept
        log = _Log(file, reading, log.counter, log.restarts).read(top, start)
    return log.finish()


def _choose_lines(name: str, word: str) -> str:
    return f"Say which is meant, as in --extract '{name}=(?i){word}.*?{name}[:= ]+(\\S+)'."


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
    if rivals := [name for name in moving if name in beside_metric and name != "epoch"]:
        moving = rivals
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
    def __init__(
        self, file: Path, reading: Reading, counter: str | None, restarts: Iterable[float] = ()
    ) -> None:
        self.trial, self.reading, self.counter = FoundTrial(file), reading, counter
        self.metric = reading.options.metric
        self.reader = LogLineReader(self.metric, reading.options.extract, counter)
        self.curve = Curve()
        self.step: float | None = None
        self.step_before: float | None = None
        self.after_return = False
        self.counted_on = ""  # the last line that gave a step
        self.epoch: float | None = None  # as of that line
        self.ending: deque[str] = deque(maxlen=LINES_OF_AN_ENDING)  # since the last with the metric
        # The last lines with the metric, as plain tuples since a `Said` is slow to make.
        self.said: deque[tuple[float | None, int, str, Metrics]] = deque(maxlen=LINES_OF_AN_ENDING)
        # A line that says `iter 490` is not of the `step 250` above it. Any step is of the epoch above it.
        self.other_counters = (
            set(COUNTERS) - {"epoch"} if counter in COUNTERS and counter != "epoch" else set()
        )
        self.skipped: set[str] = set()  # those of them that were met
        self.thinned_to = -math.inf
        self.restarts = set(restarts)  # steps in the thinned part that the job went back to

    def read(self, top: list[str], start: int) -> Self:
        self.read_header(top[:start], "".join(top[start:]))
        with _open(self.trial.file) as file:
            lines, number = islice(file, start, None), start
            while block := list(islice(lines, LINES_A_BLOCK)):
                self.read_block(block, number)
                number += len(block)
                if self.curve.thin(MAX_VALUES, self.metric, self.restarts):
                    self.thinned_to = max(self.thinned_to, self.step or 0)
                    self.trial.remarks = [f"steps between round ones, past {MAX_VALUES:,} values of a metric"]
        return self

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
        read_line, latest, note = self.reader.read_line, self.reader.latest, self.said.append
        counter, metric, ending, add = self.counter or "", self.metric, self.ending, self.curve.add
        for number, line in enumerate(lines, lines_before + 1):
            rows = read_line(line, self.after_return)
            ending.append(line)
            self.after_return = line[-1] == "\r"
            for row in rows:
                step, before = row.pop(counter, None), self.step
                if step is None and metric not in row and not self.other_counters.isdisjoint(row):
                    self.skipped |= self.other_counters.intersection(row)
                    continue
                if step is not None and (
                    before is None or step >= before or self.goes_back(step, line, number)
                ):
                    self.step, self.counted_on, self.epoch = step, line, latest.get("epoch")
                    if step != before:
                        self.step_before = before
                if metric in row:
                    ending.clear()
                    note((self.step, number, line, row))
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
        if step <= self.thinned_to:
            self.restarts.add(step)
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
        self.check_subjects()
        trial.remarks += [f"lines that count `{name}`, not `{self.counter}`" for name in sorted(self.skipped)]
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
        if self.step is not None and not stopped_early(ending):
            self.note_stated_end(plain_step(self.step))
        reached_end = trial.planned_steps is not None and trial.planned_steps == self.step
        if not reached_end:
            trial.error = crash_of(trial.file, ending) or trial.error
        if ends_within_a_number([line for _, _, line, _ in self.said]):
            trial.error = "its log ends in the middle of a number"
        return trial

    def check_subjects(self) -> None:
        """One name for the values of different things would give whichever was printed last."""
        trial, metric = self.trial, self.metric
        mixed = dict.fromkeys(sorted(self.reader.repeated), "given twice on one line") | {
            name: f"on lines about {' and '.join(sorted(splits))}"
            for name, splits in self.reader.splits.items()
            if len(splits) > 1
        }
        for name, how in mixed.items():
            if name == metric or find_name(self.reading.options.report, name):
                raise Failure(trial.problem(f"`{name}` is {how}", _choose_lines(name, "val")))
            self.curve.series.pop(name, None)
            trial.metrics.pop(name, None)
            trial.remarks.append(f"`{name}`, which is {how}")
        last = [Said(*said) for said in self.said if said[0] == self.said[-1][0]]
        if last and (rival := find_rival(last, metric, has_moved=self.step_before is not None)):
            other, theirs, ours = rival
            message = f"`{metric}` is given for `{theirs}` here, and for `{ours}` on line {last[-1].number}"
            hint = f"{_choose_lines(metric, ours)} {_ONE_TRIAL}"
            raise Failure(error(message, hint, trial.file, other.number))

    def note_stated_end(self, step: float) -> None:
        """As in `step:1200/3250`. A log that is whole may end a stride before that."""
        if stated := re.search(rf"\b0*{step} ?(?:/|of) ?(\d+)", self.counted_on):
            stride, total = max(step - (self.step_before or 0), 1), int(stated[1])
            self.trial.last_step, self.trial.planned_steps = step, step if total - step <= stride else total
