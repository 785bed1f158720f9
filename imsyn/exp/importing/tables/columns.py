"""What each column of a table is for, and the values in its cells."""

import re
from pathlib import Path
from typing import Any

from imsyn.core.problems import Failure, Problem, error, suggest
from imsyn.exp.importing.found import Options
from imsyn.exp.importing.tables.numbers import Ambiguous, decimal_mark, is_missing, read_number
from imsyn.exp.importing.tables.shapes import Rows
from imsyn.exp.importing.vocabulary import COUNTERS, find_name, is_bookkeeping, is_measure, short_name
from imsyn.record.trials import value_key

Row = tuple[int, list[Any]]  # its line, and its cells

_RUN_IDS = ("run_id", "run_uuid", "trial_id", "repeat", "replicate", "rep", "trial")
_RUN_NAMES = ("name", "run_name", "tags.mlflow.runName", "run")
_EXAMPLE_IDS = ("example", "example_id", "doc_id", "question_id", "sample_id")
_PARAMETER_PREFIX = re.compile(r"(params|config)[./]", re.IGNORECASE)
_METRIC_PREFIX = re.compile(r"(metrics|summary)[./]", re.IGNORECASE)
_TRUTHS = {"true": True, "false": False}


class Columns:
    """Each role is a column's index, or a list of them."""

    def __init__(self, table: Rows, file: Path, options: Options) -> None:
        self.table, self.file = table, file
        self.names = [short_name(name) for name in table.names]
        self.problems: list[Problem] = []
        self._free = [index for index, name in enumerate(table.names) if not options.ignores(name)]
        self.metric = self._take(options.metric)
        self.arm = self._take_named(options.arm) if options.arm else self._take_any("arm")
        self.seed = self._take_named(options.seed) if options.seed else self._take_any("seed")
        named = ((options.arm, self.arm), (options.seed, self.seed))
        self.named = [index for name, index in named if name and index is not None]
        self.sweep = [index for name in options.swept if (index := self._take_named(name)) is not None]
        reported = [index for name in options.report if (index := self._take_named(name)) is not None]
        self.status = self._take_any("state", "status")
        self.commit = self._take_any("tags.mlflow.source.git.commit", "commit")
        self.name, self.ids = self._take_any(*_RUN_NAMES), self._take_ids()
        is_export = self._is_export()
        self.group = self._take_any("group", "experiment_name", "experiment_id") if is_export else None
        self.counters = self._take_counters(options.step or table.counter, is_export)
        self.example = self._take(options.example) if options.example else None
        if self.example is None and not self.counters:
            self.example = self._take_any(*_EXAMPLE_IDS)
        if self.example is not None and self.arm is None:
            self.arm = self._take_any("model", "model_name")
        self._sort_the_rest(reported, is_export)

    def _sort_the_rest(self, reported: list[int], is_export: bool) -> None:
        """Into `metrics`, `parameters` and `left_out`. An `unsure` metric may prove to be a setting."""
        written, rows = self.table.names, self.table.rows
        self.left_out = [i for i in self._free if is_bookkeeping(written[i])]
        others = [
            i for i in self._free if i not in self.left_out and self.names[i] != self.names[self.metric]
        ]
        self.mark = decimal_mark(cells[i] for _, cells in rows for i in (self.metric, *self.sweep, *others))
        numbers = [i for i in others if not _PARAMETER_PREFIX.match(written[i]) and self._is_numeric(i)]
        self.left_out += [i for i in others if i not in numbers and self._is_result_in_words(i)]
        self.parameters = [i for i in others if i not in numbers and i not in self.left_out]
        self.unsure = [i for i in numbers if not _METRIC_PREFIX.match(written[i])]
        if is_export and self.unsure == numbers:
            # A tracker's web page gives no prefixes, but puts all parameters before the metrics.
            first = min([self.metric, *reported, *(i for i in numbers if is_measure(self.names[i]))])
            self.parameters += [i for i in numbers if i < first]
            self.unsure = numbers = [i for i in numbers if i >= first]
        self.metrics = [self.metric, *reported, *numbers]

    def _find(self, *names: str) -> int | None:
        free = {self.table.names[index]: index for index in reversed(self._free)}
        return next((free[found] for name in names if (found := find_name(reversed(free), name))), None)

    def _take_any(self, *names: str) -> int | None:
        if (index := self._find(*names)) is not None:
            self._free.remove(index)
        return index

    def _take_named(self, name: str) -> int | None:
        """One that the user named. It may be in the path or a config instead."""
        return None if self._find(name) is None else self._take(name)

    def _take(self, name: str) -> int:
        names, line = self.table.names, self.table.header_line
        if (index := self._take_any(name)) is None:
            raise Failure(error(f"no column is called `{name}`", suggest(name, self.names), self.file, line))
        if names.count(names[index]) > 1:
            raise Failure(error(f"two columns are called `{name}`", "Rename one.", self.file, line))
        self.names[index] = short_name(name)  # as the user spells it, so that every export gives one run
        return index

    def _take_ids(self) -> list[int]:
        """Columns that tell runs apart. Beside seeds, a bare `id` is more likely the row's."""
        ids = [self._take_any(name) for name in _RUN_IDS]
        if self.seed is None or self.status is not None:
            ids.append(self._take_any("id"))
        if self.seed is not None:
            cells = [str(row[self.seed]) for _, row in self.table.rows]
            if sum(bool(re.search("[a-zA-Z]", cell)) for cell in cells) > len(cells) / 2:
                ids, self.seed = [*ids, self.seed], None
        return [index for index in ids if index is not None]

    def _is_export(self) -> bool:
        """Whether it is a tracker's table of runs, in which a step is only where each run ended."""
        names_runs = self.name is not None or bool(self.ids)
        marks = self._find("_step", "created", "runtime", "start_time")
        return names_runs and self.status is not None and marks is not None

    def _take_counters(self, named: str | None, is_export: bool) -> list[int]:
        """The likeliest first. The others stay metrics too."""
        usual = [index for name in COUNTERS if (index := self._find(name)) is not None]
        usual = [index for index in dict.fromkeys(usual) if not _METRIC_PREFIX.match(self.table.names[index])]
        if named:
            first = self._take(named)
            return [first, *(index for index in usual if index != first)]
        return [] if is_export else usual

    def _is_numeric(self, index: int) -> bool:
        """A slip in a column such as `acc` is an error, and doesn't make it a column of text."""
        cells = {value_key(cell): cell for _, row in self.table.rows if not is_missing(cell := row[index])}
        has_scores = self.example is not None
        reads = (self._reads_as_number(c) or (has_scores and _truth(c) is not None) for c in cells.values())
        return any(reads) if cells and is_measure(self.names[index]) and not has_scores else all(reads)

    def _is_result_in_words(self, index: int) -> bool:
        """As `0.5 ± 0.1` or a list is, which must not pass for a parameter."""
        written = self.table.names[index]
        if self.example is not None or _PARAMETER_PREFIX.match(written):
            return False
        figures = (re.match(r"[-\d\[]", str(row[index])) for _, row in self.table.rows)
        return bool(_METRIC_PREFIX.match(written)) or (is_measure(written) and any(figures))

    def _reads_as_number(self, cell: Any) -> bool:
        try:
            read_number(cell, self.mark)
        except ValueError as cause:
            return isinstance(cause, Ambiguous)
        return not isinstance(cell, bool)

    def setting(self, row: Row, index: int) -> Any:
        cell = row[1][index]
        if not isinstance(cell, str) or is_missing(cell) or re.match(r"0\d", cell):
            return cell
        if self._reads_as_number(cell):
            return self.number(row, index)
        return _TRUTHS.get(cell.lower(), cell)

    def number(self, row: Row, index: int) -> int | float | None:
        line, cell = row[0], row[1][index]
        try:
            return read_number(cell, self.mark)
        except Ambiguous:
            hint = "Save the table with a point for decimals and no thousands separator."
            self.complain(line, f"in `{cell}`, the comma could mark decimals or thousands", hint)
        except ValueError:
            if (truth := _truth(cell)) is not None:
                return int(truth)
            message = f"`{self.names[index]}` is `{cell}`, which is not a number"
            self.complain(line, message, "Correct it, or empty the cell.")
        return None

    def complain(self, line: int | None, message: str, hint: str) -> None:
        self.problems.append(error(message, hint, self.file, line))


def _truth(cell: Any) -> bool | None:
    return _TRUTHS.get(str(cell).lower())
