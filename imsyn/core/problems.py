"""The one kind of object that reports bad input."""

import difflib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from msgspec import Struct, structs


class Problem(Struct, frozen=True):
    severity: Literal["error", "warning"]
    file: str | None
    line: int | None
    message: str
    hint: str = ""

    def relative(self) -> "Problem":
        """The same problem, with its file named as the user would type it."""
        return structs.replace(self, file=self.file and os.path.relpath(self.file))

    def softened(self) -> "Problem":
        return structs.replace(self, severity="warning")

    def __str__(self) -> str:
        place = f"{self.relative().file}:{self.line or 1}: " if self.file else ""
        label = "warning: " if self.severity == "warning" else "" if place else "error: "
        hint = f"\n  hint: {self.hint}" if self.hint else ""
        return f"{place}{label}{self.message}{hint}"


class Failure(Exception):
    """Stops a command, carrying everything that was found wrong."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = list(problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class Mistake(Exception):
    """Bad input, met by code that doesn't know where it was written. Whoever does know places it."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message, hint)
        self.message, self.hint = message, hint

    def __str__(self) -> str:
        return f"{self.message}. {self.hint}" if self.hint else self.message

    def at(self, file: Path | str | None, line: int | None = None) -> Problem:
        return error(self.message, self.hint, file, line)


def error(message: str, hint: str = "", file: Path | str | None = None, line: int | None = None) -> Problem:
    return Problem("error", str(file) if file else None, line, message, hint)


def warning(message: str, hint: str = "", file: Path | str | None = None, line: int | None = None) -> Problem:
    return error(message, hint, file, line).softened()


def raise_if_errors(problems: Iterable[Problem]) -> None:
    found = list(dict.fromkeys(problems))
    if any(problem.severity == "error" for problem in found):
        raise Failure(*found)


def closest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    spellings = {choice.lower(): choice for choice in choices}
    matches = difflib.get_close_matches(word.lower(), spellings, n=1, cutoff=cutoff)
    return spellings[matches[0]] if matches else None


def suggest(word: str, choices: Iterable[str]) -> str:
    """A hint for a word that is not among the choices."""
    options = list(choices)
    if match := closest(word, options):
        return f"Did you mean `{match}`?"
    if not options:
        return ""
    return f"Choose from {', '.join(options[:20])}{', …' if len(options) > 20 else '.'}"
