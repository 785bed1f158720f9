"""Reads a log's line as a command's output is read, and also its `name:value` and `name=value` pairs."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from imsyn.core.yamlfile import read_scalar
from imsyn.exp.importing.vocabulary import COUNTERS, HELD_OUT, find_name, is_measure, split_named
from imsyn.exp.tasks.reading import MetricReader
from imsyn.exp.tasks.trial import as_number
from imsyn.record.manifest import Params
from imsyn.record.trials import Metrics

MAX_FORMS = 10_000
LINES_FOR_A_RUN = 16
_DIGITS_ALIKE = bytes.maketrans(b"123456789", b"000000000")
# Words that belong to the name after them, as in `best val loss: 0.3`.
_QUALIFIER = rf"(?i:(?:train(?:ing)?|{HELD_OUT}|best|avg|average|mean|min|max|total|learning|batch|weight) )"
_KEY = rf"\b({_QUALIFIER}{{0,2}}[^\W\d][\w./@-]*+)"
_NEEDS_NO_COLON = "|".join(
    f"(?<=(?i:{ending}))"
    for ending in ("step", "iter", "iteration", "epoch", "loss", "acc", "accuracy", "ppl")
)
_DIGITS = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d++)(?:\.\d++)?+|\.\d++"
_NUMBER = rf"[-+]?(?:(?:{_DIGITS})(?:[eE][-+]?\d++)?+|(?i:nan|inf(?:inity)?))"
# A unit is passed over. What goes on otherwise is no number: a time, a version, an id or `0,5`.
_ENDING = r"(?=(?:ms|s|secs?|min|[MG]i?B)?(?![\w]|[-.:,]\d))"
_PAIR = re.compile(
    rf"{_KEY}(?:['\"]? ?[:=][ \t]*+|(?:{_NEEDS_NO_COLON}) ++)"
    rf"(?:['\"\[]|(?:tensor|np\.float\d\d|Array)\()?({_NUMBER}[kKM]?){_ENDING}"
)
_THOUSANDS = {"k": 1000, "K": 1000, "M": 1_000_000}
_ANY_VALUE = re.compile(rf"{_KEY}['\"]? *[:=][ \t]*+(?=(\S{{1,200}}))")
_LEADER = re.compile(r" \.{3,}+ ")  # as in `lr ........ 0.1`
_WORD = re.compile(r"['\"]?([^\s,;'\"(){}=]+)(?![^\s,;'\")}])")
_HELD_OUT_WORD = re.compile(rf"\b({HELD_OUT})\b(?![/.-]\w| (?!epoch|step|iter)\w+ ?[:=])")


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
        self._counters = {*filter(None, [counter]), *COUNTERS}
        self._forms: dict[bytes, _Form] = {}
        # For each measure, those that its lines speak of, where its name doesn't.
        self.splits: dict[str, set[str]] = defaultdict(set)
        self.repeated: set[str] = set()  # measures that one line gives twice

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

    def read_mapping(self, mapping: Mapping[Any, Any]) -> Metrics:
        """An object may say whose its metric is, as in `{"mode": "val", "loss": 0.3}`."""
        if self.main_metric in mapping:
            self.splits[self.main_metric].update(filter(None, map(split_named, mapping.values())))
        return super().read_mapping(mapping)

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
        pairs = [pair for pair in _PAIR.finditer(line) if self._is_value(pair)]
        names, unreadable = [self._names[pair[1]] for pair in pairs], None
        self._note_splits(line, pairs)
        if metric not in names and metric not in self.patterns:
            given = (text for written, text in _ANY_VALUE.findall(line) if self._names[written] == metric)
            unreadable = next(given, None)
        # `top1` and `top5` have one form, so such names are cut from each line too.
        keys, spans = ([slice(*pair.span(group)) for pair in pairs] for group in (1, 2))
        has_digits = any(re.search(r"\d", pair[1]) for pair in pairs)
        is_plain = not any(re.search(r"[,nNkKM]|[eE]\+?\d{3}|\d{99}", pair[2]) for pair in pairs)
        return _Form(
            (lambda each: [self._names[each[key]] for key in keys]) if has_digits else lambda _: names,
            spans,
            _cutter(spans),
            float if is_plain else _read_number,
            unreadable,
        )

    def _is_value(self, pair: re.Match[str]) -> bool:
        """Not a place in the code, nor a count out of a total. Only steps are sure to be meant by `1.5k`."""
        name = self._names[pair[1]]
        if name in self.patterns or name.endswith(".py"):
            return False
        is_result = name == self.main_metric or is_measure(name)
        is_fraction = is_result and re.match(r"/\d", pair.string[pair.end() : pair.end() + 2])
        return name in self._counters or not (pair[2][-1] in _THOUSANDS or is_fraction)

    def _note_splits(self, line: str, pairs: list[re.Match[str]]) -> None:
        """In `val Loss: 0.3 Acc: 0.9`, the accuracy is the validation's too."""
        word = _HELD_OUT_WORD.search(line.lower())
        split = word[1] if word else "training"
        seen = set()
        for pair in pairs:
            name = self._names[pair[1]]
            split = split_named(pair[1].partition(" ")[0]) or split
            is_result = name == self.main_metric or (is_measure(name) and name not in self._counters)
            if is_result and name in seen:
                self.repeated.add(name)
            elif is_result and not re.search(f"train|{HELD_OUT}", name.lower()):
                self.splits[name].add(split)
            seen.add(name)

    def read_settings(self, line: str) -> Params:
        """The pairs of a line in which a program says how it was set up."""
        words = (
            (written, _WORD.match(text)) for written, text in _ANY_VALUE.findall(_LEADER.sub(": ", line))
        )
        return {self._names[written]: read_scalar(word[1]) for written, word in words if word}


def runs_of_one_form(lines: list[str]) -> Iterator[tuple[int, int]]:
    """The start and end of each long stretch of lines that differ only in their digits."""
    start = 0
    for _, alike in groupby("".join(lines).encode().translate(_DIGITS_ALIKE).splitlines()):
        end = start + len(list(alike))
        if end - start >= LINES_FOR_A_RUN:
            yield start, end
        start = end


def _read_number(text: str) -> float | None:
    if text[-1] in _THOUSANDS:
        return as_number(round(float(text[:-1].replace(",", "")) * _THOUSANDS[text[-1]], 0))
    return as_number(float(text.replace(",", "")))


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
