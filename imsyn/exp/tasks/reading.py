"""Reads metrics from what a function returns and from the lines that a program prints.

The last value of each metric counts. So what looks like a later value and can't be read is remembered, and
unless a readable one follows, the earlier value is not used in its place.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from imsyn.core.problems import Mistake
from imsyn.exp.tasks.examples import example_from
from imsyn.exp.tasks.trial import as_number
from imsyn.record.trials import Metrics

_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_NON_FINITE = r"(?i:[-+]?\b(?:nan|inf|infinity)\b)"
_STRING_OR_NON_FINITE = re.compile(rf'("(?:\\.|[^"\\])*")|{_NON_FINITE}')
# What may stand before an object on its line: nothing, a progress bar, or a logger's preamble.
_PREAMBLE = re.compile(
    r"(\A|(it/s|s/it).*\]|\d%\|.*[|\]]|\b(INFO|DEBUG|WARNING)\b(:[\w.]+)?|\A\[rank\d+\])\W*\Z"
)
_KEY_AND_VALUE = re.compile(r"""["']([^"']{1,200})["']\s*:\s*([^\s,}]*(?:,\d+)?)""")
_GROUP_OPENING = re.compile(r"(?<!\\)\((?!\?[^P])")
_EXPONENT = re.compile(r"[eE][-+]?\d+")
_decode_start = json.JSONDecoder().raw_decode


class MetricReader:
    def __init__(self, main_metric: str, extract: Mapping[str, str] | None = None) -> None:
        self.main_metric = main_metric
        self.patterns = {metric: _Pattern(pattern) for metric, pattern in (extract or {}).items()}
        self.latest: Metrics = {}
        self.examples: list[dict[str, Any]] = []  # as `log_examples` takes them, until someone does
        self.unreadable: dict[str, str] = {}  # for each metric, why its last value can't be used

    def read_mapping(self, mapping: Mapping[Any, Any]) -> Metrics:
        """The entries that are numbers. Those of nested mappings are named `outer.inner`."""
        found: Metrics = {}
        for name, value in flattened(mapping):
            expected = name == self.main_metric or name in self.latest
            try:
                found[name] = as_number(_unwrapped(value) if expected else value)
            except (TypeError, ValueError, RuntimeError, OverflowError):  # text, lists, whole arrays
                if expected:
                    self.unreadable[name] = f"`{_brief(value)}` is not a single number"
        return self._accept(found)

    def read_line(self, line: str, after_return: bool = False) -> list[Metrics]:
        """The rows of metrics in a line. `after_return` is for one that overwrote another, as bars do."""
        line = without_terminal_codes(line)
        objects, rest = _objects_in(line, after_return) if "{" in line else ([], line)
        if objects and (examples := [each for each in objects if "example" in each]):
            # Their scores and text are one example's, and nothing in them is the trial's own value.
            self.examples += map(example_from, examples)
            return []
        found = {} if objects else self.read_pairs(line)
        if self.patterns:
            found |= self._extract(line)
        if objects:
            rows = [self.read_mapping(each) for each in objects]
            rows[-1] |= found
        else:
            rows = [found] if found else []
        self._accept(found)
        if '"' in rest or "'" in rest:
            self._note_unread(line, rest, found)
        return rows

    def _note_unread(self, line: str, rest: str, found: Metrics) -> None:
        for name, written in _KEY_AND_VALUE.findall(rest):
            expected = name == self.main_metric or name in self.latest
            is_read = name in self.patterns or name in found
            if expected and not is_read and not _repeats(written, self.latest.get(name)):
                self.unreadable[name] = f"`{_brief(line)}` is not a JSON object on a line of its own"

    def read_pairs(self, line: str) -> Metrics:
        """Metrics in a line that holds no JSON. A command has none there, but an old log may."""
        return {}

    def settle(self, metrics: Metrics) -> str | None:
        """At a trial's end, take away each value that was not the last. Says why, if that fails it."""
        for name in self.unreadable:
            metrics.pop(name, None)
        reason = self.unreadable.get(self.main_metric)
        return reason and f"the last value of `{self.main_metric}` can't be read: {reason}"

    def _extract(self, line: str) -> Metrics:
        found = {}
        for metric, pattern in self.patterns.items():
            if (text := pattern.last_in(line)) is not None:
                try:
                    found[metric] = as_number(_number(text))
                except ValueError:
                    self.unreadable[metric] = f"its pattern found `{_brief(text)}`, which is not a number"
        return found

    def _accept(self, found: Metrics) -> Metrics:
        self.latest |= found
        if self.unreadable:
            for name in found:
                self.unreadable.pop(name, None)
        return found


class _Pattern:
    """One of `extract`. A pattern written for plain digits must not miss a `nan`, or cut `1e-05` short."""

    def __init__(self, pattern: str) -> None:
        self.patterns = [re.compile(pattern)]
        if label := _GROUP_OPENING.split(pattern)[0]:
            with suppress(re.error):  # what precedes the group may not stand alone
                self.patterns.append(re.compile(rf"{label}({_NON_FINITE})"))

    def last_in(self, line: str) -> str | None:
        matches = [match for pattern in self.patterns for match in pattern.finditer(line) if match[1]]
        if not matches:
            return None
        last = max(matches, key=lambda match: match.start(1))
        exponent = _EXPONENT.match(line, last.end(1))
        return last[1] + (exponent[0] if exponent else "")


def pattern_fault(pattern: str) -> Mistake | None:
    try:
        if re.compile(pattern).groups == 1:
            return None
    except re.error as cause:
        return Mistake(f"this is not a regular expression: {cause}")
    return Mistake("the pattern needs exactly one group", "Put one pair of parentheses around the number.")


def without_terminal_codes(line: str) -> str:
    return (_TERMINAL_CODE.sub("", line) if "\x1b" in line else line).strip()


def _objects_in(line: str, after_return: bool) -> tuple[list[dict[str, Any]], str]:
    """The JSON objects that a line begins with, and the rest of it."""
    preamble, brace, text = line.partition("{")
    if not brace or not (after_return or _PREAMBLE.search(preamble)):
        return [], line
    # Programs that print JSON by hand write `nan` and `inf`.
    objects, text = [], _STRING_OR_NON_FINITE.sub(lambda match: match[1] or "null", brace + text)
    with suppress(ValueError, RecursionError):
        while text.startswith("{"):
            found, end = _decode_start(text)
            objects.append(found)
            text = text[end:].lstrip()
    return objects, text


def flattened(mapping: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in mapping.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _unwrapped(value: Any) -> Any:
    """The number that a text, or a list of one, stands for."""
    while isinstance(value, list | tuple) and len(value) == 1:
        value = value[0]
    return _number(value) if isinstance(value, str) else value


def _number(text: str) -> float:
    digits = text.strip().strip("()[]").rstrip(",;.%")
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", digits):
        digits = digits.replace(",", "")
    return float(digits)


def _repeats(written: str, value: float | None) -> bool:
    """Whether a text only gives a known value again, perhaps rounded."""
    try:
        return value is not None and round(value, len(written.partition(".")[2]) or 15) == float(written)
    except ValueError:
        return False


def _brief(value: Any) -> str:
    text = " ".join(str(value).split())
    return text if len(text) <= 80 else f"{text[:79]}…"
