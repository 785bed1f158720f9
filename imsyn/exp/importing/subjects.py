"""What a log's line is about, apart from its values: a split, a dataset, a fold or a process."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from imsyn.exp.importing.vocabulary import is_setting
from imsyn.exp.tasks.reading import without_terminal_codes
from imsyn.record.trials import Metrics

_NUMBERED = r"(?:seed|fold|split|rank|worker|client|run|trial|task|class|layer)['\"]?[ :=#]{0,3}\d+\b"
_WORD = re.compile(rf"(?<![^\W_])(?:{_NUMBERED}|[^\W\d_]{{2}}[^\W_]+)")
_PASSING = re.compile(
    r"info|debug|warn(ing)?|error|nan|inf|null|true|false|tensor|(step|iter|epoch|batch)\d+"
    r"|mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
)


class Said(NamedTuple):
    """A line that gave the run's metric."""

    step: float | None
    number: int
    line: str
    row: Metrics


def find_rival(said: Sequence[Said], metric: str, has_moved: bool) -> tuple[Said, str, str] | None:
    """Of one step's lines, one with another value than the last, about something else, and both subjects.

    A setting may follow a schedule within an epoch, so it tells lines apart only if the step never moved.
    """
    *others, last = said
    for other in reversed(others):
        if other.row[metric] == last.row[metric] or other.row.keys() != last.row.keys():
            continue
        theirs, ours = (_subjects(each, has_moved) for each in (other, last))
        if theirs - ours and ours - theirs:
            return other, min(theirs - ours), min(ours - theirs)
    return None


def _subjects(said: Said, has_moved: bool) -> set[str]:
    words = _WORD.findall(without_terminal_codes(said.line).lower())
    settings = [] if has_moved else [f"{name}={said.row[name]}" for name in filter(is_setting, said.row)]
    return {word for word in words if not _PASSING.fullmatch(word)}.union(settings)
