"""Reads a table with a row for each trial, or for each step of a trial."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable
from pathlib import Path
from typing import Any

from imsyn.core.problems import Failure, Problem, error, raise_if_errors, suggest
from imsyn.exp.importing.found import Columns, Found, FoundTrial
from imsyn.exp.importing.numbers import SPREADSHEET_ERROR, Ambiguous, decimal_mark, is_missing, read_number
from imsyn.exp.importing.rows import find_column, read_rows, short_name
from imsyn.record.labels import value_text
from imsyn.record.trials import Metrics, trial_key, value_key

# What trackers add about the machine, the person and the moment. None of it is a result, and some is private.
_BOOKKEEPING = re.compile(
    r"_.*|tags?([./].*)?|(run[ _]?)?(id|name)|experiment[ _]id|user|created|updated|(start|end)[ _]time"
    r"|date|timestamp|duration|runtime|source (type|name)|artifact_uri|host(name)?|notes|sweep|state|status"
    r"|unnamed: \d+|",
    re.IGNORECASE,
)
_IS_PARAMETER = re.compile(r"(params|config)[./]", re.IGNORECASE)
_SUMMARY = re.compile(r"(grand |sub)?totals?|sum|mean|average|avg", re.IGNORECASE)
_DID_NOT_FINISH = ("failed", "crashed", "killed", "running", "scheduled")


class TableReader:
    def __init__(self, file: Path, columns: Columns) -> None:
        self.file, self.table = file, read_rows(file, columns.metric)
        self.names = [short_name(name) for name in self.table.names]
        self.problems: list[Problem] = []
        self.metric = self.column(columns.metric)
        self.arm = self.column(columns.arm) if columns.arm else self.find("arm")
        self.seed = self.column(columns.seed) if columns.seed else self.find("seed")
        self.sweep = [self.column(name) for name in columns.sweep]
        self.status = self.find("state", "status")
        self.step = self.find("step", "_step", "global_step")
        roles = {self.metric, self.arm, self.seed, self.step, *self.sweep}
        self.others = [
            i
            for i, name in enumerate(self.table.names)
            if i not in roles and not _BOOKKEEPING.fullmatch(name)
        ]
        self.mark = decimal_mark(
            cells[i] for _, cells in self.table.rows for i in (self.metric, *self.sweep, *self.others)
        )

    def find(self, *names: str) -> int | None:
        return next(
            (index for name in names if (index := find_column(self.table.names, name)) is not None), None
        )

    def column(self, name: str) -> int:
        names, line = self.table.names, self.table.header_line
        if (index := self.find(name)) is None:
            raise Failure(error(f"no column is called `{name}`", suggest(name, self.names), self.file, line))
        if names.count(names[index]) > 1:
            raise Failure(error(f"two columns are called `{name}`", "Rename one.", self.file, line))
        self.names[index] = short_name(name)  # as the user spells it, so that every export gives one run
        return index

    def read(self) -> Found:
        groups: dict[Hashable, list[tuple[FoundTrial, list[Any]]]] = defaultdict(list)
        for line, cells in self.table.rows[: -1 if self.ends_with_summary() else None]:
            if trial := self.identify(line, cells):
                groups[trial_key(trial.arm, trial.point, trial.seed)].append((trial, cells))
        parameters = [
            i for i in self.others if _IS_PARAMETER.match(self.table.names[i]) or not self.is_numeric(i)
        ]
        metrics = [i for i in self.others if i not in parameters and self.names[i] != self.names[self.metric]]
        trials = [self.fill(rows, [self.metric, *metrics], parameters) for rows in groups.values()]
        self.check_spelling(trials)
        raise_if_errors(self.problems[:20])
        return Found(self.names[self.metric], trials)

    def ends_with_summary(self) -> bool:
        """Whether the last row only adds up the others. One that could be an arm's own is never dropped."""
        if len(rows := self.table.rows) < 3:
            return False
        *others, (last_line, last_cells) = rows
        labels = {str(cell) for cell in last_cells if _SUMMARY.fullmatch(str(cell))}
        if not labels or any(not labels.isdisjoint(map(str, cells)) for _, cells in others):
            return False
        *values, last = (self.number(line, cells, self.metric) for line, cells in rows)
        numbers = [value for value in values if value is not None]
        if last is None or not numbers:
            return False
        # As far as rounding to the decimals shown could have moved it.
        slack = 0.51 * 10 ** -len(str(float(last)).partition(".")[2])
        if not any(math.isclose(last, sum(numbers) / count, abs_tol=slack) for count in (1, len(numbers))):
            return False
        lacks_seed = self.seed is not None and last_cells[self.seed] in ("", None)
        if not (lacks_seed or "total" in min(labels).lower()):
            hint = "Delete it if it is a summary, or move it up if it is a trial."
            self.complain(
                last_line, f"this `{min(labels)}` row could be a trial or a summary of the rest", hint
            )
        return True

    def check_spelling(self, trials: list[FoundTrial]) -> None:
        firsts: dict[str, FoundTrial] = {}
        for trial in trials:
            first = firsts.setdefault(trial.arm.casefold().rstrip(". "), trial)
            if first.arm != trial.arm:
                message = f"is `{trial.arm}` the same arm as `{first.arm}` on line {first.line}?"
                self.complain(trial.line, message, "Spell them alike, or rename one.")

    def identify(self, line: int, cells: list[Any]) -> FoundTrial | None:
        hint = "Correct it, or delete the row if it is a total or a note."
        for index in (self.arm, self.seed):
            if index is not None and cells[index] in ("", None):
                self.complain(line, f"this row has no `{self.names[index]}`", hint)
                return None
        seed = 0 if self.seed is None else self.number(line, cells, self.seed)
        if seed is None or seed != int(seed):
            self.complain(line, "the seed is not a whole number", hint)
            return None
        for index in self.sweep:
            if SPREADSHEET_ERROR.fullmatch(str(cells[index])):
                self.complain(line, f"`{self.names[index]}` is the spreadsheet error {cells[index]}", hint)
        point = {
            self.names[i]: self.setting(line, cells, i) for i in self.sweep if cells[i] not in ("", None)
        }
        arm = "main" if self.arm is None else value_text(cells[self.arm])
        return FoundTrial(arm, point, int(seed), {}, line)

    def fill(
        self, rows: list[tuple[FoundTrial, list[Any]]], metrics: list[int], parameters: list[int]
    ) -> FoundTrial:
        trial, first = rows[0]
        steps: dict[float | None, Metrics] = {}
        for each, cells in rows:
            step = None if self.step is None else self.number(each.line, cells, self.step)
            if step in steps or (steps and step is None):
                differing = [self.names[i] for i in self.others if cells[i] != first[i]]
                hint = "Say what tells them apart, with --arm, --seed or --sweep."
                hint += f" They differ in: {', '.join(differing[:8])}." * bool(differing)
                self.complain(
                    each.line, f"this row has the same arm, point and seed as line {trial.line}", hint
                )
            steps[step] = {self.names[i]: self.number(each.line, cells, i) for i in metrics if cells[i] != ""}
        trial.metrics = {self.names[self.metric]: None}
        for step in sorted(steps, key=lambda step: step or 0):
            trial.metrics |= steps[step]
            trial.curve += [{"step": step, **steps[step]}] if len(steps) > 1 else []
        trial.params = {
            self.names[i]: self.setting(trial.line, first, i) for i in parameters if not is_missing(first[i])
        }
        if self.status is not None and (status := str(rows[-1][1][self.status]).lower()) in _DID_NOT_FINISH:
            trial.error = f"the table gives its state as {status}"
        return trial

    def is_numeric(self, index: int) -> bool:
        cells = {value_key(cell): cell for _, row in self.table.rows if not is_missing(cell := row[index])}
        return bool(cells) and all(self.reads_as_number(cell) for cell in cells.values())

    def reads_as_number(self, cell: Any) -> bool:
        try:
            read_number(cell, self.mark)
        except ValueError as cause:
            return isinstance(cause, Ambiguous)
        return not isinstance(cell, bool)

    def setting(self, line: int | None, cells: list[Any], index: int) -> Any:
        cell = cells[index]
        if not isinstance(cell, str) or is_missing(cell) or re.match(r"0\d", cell):
            return cell
        if self.reads_as_number(cell):
            return self.number(line, cells, index)
        return {"true": True, "false": False}.get(cell.lower(), cell)

    def number(self, line: int | None, cells: list[Any], index: int) -> int | float | None:
        try:
            return read_number(cells[index], self.mark)
        except Ambiguous:
            hint = "Save the table with a point for decimals and no thousands separator."
            self.complain(line, f"in `{cells[index]}`, the comma could mark decimals or thousands", hint)
        except ValueError:
            message = f"`{self.names[index]}` is `{cells[index]}`, which is not a number"
            self.complain(line, message, "Correct it, or empty the cell.")
        return None

    def complain(self, line: int | None, message: str, hint: str) -> None:
        self.problems.append(error(message, hint, self.file, line))
