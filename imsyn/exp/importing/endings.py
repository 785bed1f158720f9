"""What the end of a text log says of how its job ended."""

import re
from collections import deque
from collections.abc import Sequence
from pathlib import Path

LINES_OF_AN_ENDING = 200
_CRASH = re.compile(
    r"Traceback \(most recent call last\)|\*\*\* .*CANCELLED|(^|: +\d+ )Killed|Segmentation fault"
    r"|\(core dumped\)|oom[-_]kill|^srun: error:",
    re.MULTILINE,
)
_EARLY_STOP = re.compile(r"early.?stop(?!\w*\W*(count|patience|wait))|stop\w* early", re.IGNORECASE)
_LAST_DECIMALS = re.compile(r"(?<![\d.])\d+(\.\d*)?$")


def stopped_early(ending: str) -> bool:
    return bool(_EARLY_STOP.search(ending))


def crash_of(file: Path, ending: str) -> str | None:
    """A scheduler writes errors to a file of their own: `12.err` beside `12.out`."""
    if _is_crash(ending):
        return "its log ends in a crash"
    for errors in (file.with_suffix(".err"), file.with_name(file.name.replace("stdout", "stderr"))):
        if errors != file and errors.is_file():
            with errors.open(encoding="utf-8", errors="replace") as lines:
                if _is_crash("".join(deque(lines, LINES_OF_AN_ENDING))):
                    return "its log of errors ends in a crash"
    return None


def ends_within_a_number(lines: Sequence[str]) -> bool:
    """Whether the last line has no end, and fewer decimals than those before it always have."""
    if len(lines) < 3 or lines[-1][-1].isspace():
        return False
    numbers = [_LAST_DECIMALS.search(line.rstrip()) for line in lines]
    *usual, last = (len(number[1] or "") if number else 0 for number in numbers)
    return bool(numbers[-1]) and len(set(usual)) == 1 and last < usual[0] > len(".0")


def _is_crash(ending: str) -> bool:
    return bool(_CRASH.search(ending.partition("Exception ignored")[0]))
