"""Reads a log's line as a command's output is read, and also its `name:value` and `name=value` pairs."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from imsyn.core.yamlfile import read_scalar
from imsyn.exp.importing.vocabulary import COUNTERS, find_name
from imsyn.exp.tasks.reading import MetricReader
from imsyn.exp.tasks.trial import as_number
from imsyn.record.manifest import Params
from imsyn.record.trials import Metrics

MAX_FORMS = 10_000
LINES_FOR_A_RUN = 16
_DIGITS_ALIKE = bytes.maketrans(b"123456789", b"000000000")
_HELD_OUT = "validation|valid|val|eval|test|dev"
# Words that belong to the name after them, as in `best val loss: 0.3`.
_QUALIFIER = rf"(?i:(?:train(?:ing)?|{_HELD_OUT}|best|avg|average|mean|min|max|total|learning|batch|weight) )"
_KEY = rf"\b({_QUALIFIER}{{0,2}}[^\W\d][\w./@-]*+)"
_AFTER_COUNTER = r"(?:(?<=[Ss]tep)|(?<=[Ii]ter)|(?<=teration)|(?<=[Ee]poch))"  # which needs no colon
_DIGITS = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d++)(?:\.\d++)?+|\.\d++"
_NUMBER = rf"[-+]?(?:(?:{_DIGITS})(?:[eE][-+]?\d++)?+|(?i:nan|inf(?:inity)?))"
# A unit is passed over. What goes on otherwise is no number: a time, a version, an id, `1.2M` or `0,5`.
_ENDING = r"(?=(?:ms|s|secs?|min|[MG]i?B)?(?![\w]|[-.:,]\d))"
_PAIR = re.compile(
    rf"{_KEY}(?:['\"]? ?[:=][ \t]*+|{_AFTER_COUNTER} ++)"
    rf"(?:['\"\[]|(?:tensor|np\.float\d\d|Array)\()?({_NUMBER}){_ENDING}"
)
_ANY_VALUE = re.compile(rf"{_KEY}['\"]? *[:=][ \t]*+(?=(\S{{1,200}}))")
_WORD = re.compile(r"['\"]?([^\s,;'\"(){}=]+)(?![^\s,;'\")}])")
_HELD_OUT_WORD = re.compile(rf"\b({_HELD_OUT})\b(?![/.-]\w| (?!epoch|step|iter)\w+ ?[:=])")


class _Form(NamedTuple):
    """What all lines that differ only in their digits have in common."""

    names: Callable[[str], list[str]]
    spans: list[slice]  # of the numbers
    numbers: Callable[[str], Sequence[str]]
    to_number: Callable[[str], float | None]
    unreadable: str | None  # what stands for the metric's value, and is no number


class LogLineReader(MetricReader):
    def __init__(self, metric: str, extract: Mapping[str, str], counter: str | None = None) -> None:
        super().__init__(metric, extract)
        self._names = _Names([metric, *filter(None, [counter]), *COUNTERS])
        self._forms: dict[bytes, _Form] = {}
        self.splits: set[str] = set()  # that the lines with the metric speak of, where its name doesn't

    def read_pairs(self, line: str) -> Metrics:
        """A log repeats a few forms of line, and finding their pairs only once is several times faster."""
        pattern = line.encode().translate(_DIGITS_ALIKE)
        if (form := self._forms.get(pattern)) is None:
            if len(self._forms) > MAX_FORMS:
                self._forms.clear()
            form = self._forms[pattern] = self._form_of(line)
        names, _, numbers, to_number, unreadable = form
        if unreadable:
            self.unreadable[self.main_metric] = f"`{unreadable}` is not a number"
        return dict(zip(names(line), map(to_number, numbers(line))))  # noqa: B905

    def read_columns(self, lines: list[str]) -> dict[str, list[Any]]:
        """Each pair's values in lines of the form just read. Empty if they need reading one by one."""
        first = lines[0].strip()
        form = self._forms.get(first.encode().translate(_DIGITS_ALIKE))
        if not form or self.patterns or re.search("[{\x1b'\"]", first):
            return {}
        stripped = list(map(str.strip, lines))
        names = form.names(first)
        if any(map(names.__ne__, map(form.names, stripped))):
            return {}
        columns = (map(itemgetter(span), stripped) for span in form.spans)
        return {name: list(map(form.to_number, texts)) for name, texts in zip(names, columns, strict=True)}

    def _form_of(self, line: str) -> _Form:
        metric = self.main_metric
        pairs = [pair for pair in _PAIR.finditer(line) if self._names[pair[1]] not in self.patterns]
        names, unreadable = [self._names[pair[1]] for pair in pairs], None
        if metric in names and not re.search(f"train|{_HELD_OUT}", metric.lower()):
            word = _HELD_OUT_WORD.search(line.lower())
            self.splits.add(word[1] if word else "training")
        elif metric not in names and metric not in self.patterns:
            given = (text for written, text in _ANY_VALUE.findall(line) if self._names[written] == metric)
            unreadable = next(given, None)
        # `top1` and `top5` have one form, so such names are cut from each line too.
        keys, spans = ([slice(*pair.span(group)) for pair in pairs] for group in (1, 2))
        has_digits = any(re.search(r"\d", pair[1]) for pair in pairs)
        is_plain = not any(re.search(r"[,nN]|[eE]\+?\d{3}|\d{99}", pair[2]) for pair in pairs)
        return _Form(
            (lambda each: [self._names[each[key]] for key in keys]) if has_digits else lambda _: names,
            spans,
            _cutter(spans),
            float if is_plain else lambda text: as_number(float(text.replace(",", ""))),
            unreadable,
        )

    def read_settings(self, line: str) -> Params:
        """The pairs of a line in which a program says how it was set up."""
        words = ((written, _WORD.match(text)) for written, text in _ANY_VALUE.findall(line))
        return {self._names[written]: read_scalar(word[1]) for written, word in words if word}


def runs_of_one_form(lines: list[str]) -> Iterator[tuple[int, int]]:
    """The start and end of each long stretch of lines that differ only in their digits."""
    start = 0
    for _, alike in groupby("".join(lines).encode().translate(_DIGITS_ALIKE).splitlines()):
        end = start + len(list(alike))
        if end - start >= LINES_FOR_A_RUN:
            yield start, end
        start = end


def _cutter(spans: list[slice]) -> Callable[[str], Sequence[str]]:
    return itemgetter(*spans) if len(spans) > 1 else lambda line: [line[span] for span in spans]


class _Names(dict[str, str]):
    """For each name as a log writes it, the name to record."""

    def __init__(self, wanted: list[str]) -> None:
        self._wanted = wanted

    def __missing__(self, written: str) -> str:
        *qualifiers, last = written.split(" ")
        is_counter = find_name(COUNTERS, last) and not {"best", "max", "total"} & set(
            map(str.lower, qualifiers)
        )
        name = last if is_counter or not qualifiers else written.lower().replace(" ", "_")
        self[written] = find_name(self._wanted, name) or name
        return self[written]
