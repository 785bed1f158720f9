"""Takes out `<!-- comments -->` and Obsidian's `%% comments %%` before anything else reads the notes.

So they are private wherever they stand: in a title, a table, an address, or around whole blocks.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

# Code comes first, since what looks like a comment there is not one.
_CODE_OR_COMMENT = re.compile(
    r"""
      ^(?:[ \t>]|[-+*][ ]|\d{1,9}[.)][ ])*+ (?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)
      .*? (?:^[ \t>]*+(?P=fence)[`~]*[ \t]*$|\Z)
    | (?P<ticks>`++) (?:(?:[^\n]|\n(?![ \t>]*+(?:\n|[-+*\#|:]|\d+[.)]))){1,1000}? (?<!`)(?P=ticks)(?!`))?
    | \\[\\`<%]
    | (?P<comment><!(?=--).*?(?:-->|(?P<unclosed>\Z)) | (?<![^\s>.,;)])%%(?!%)(?:[^%]|%(?!%))++%%(?![\w%]))
    """,
    re.MULTILINE | re.DOTALL | re.VERBOSE,
)


class Uncommented(NamedTuple):
    text: str
    lines: Sequence[int]  # where each of its lines stood in the file, from 1
    unclosed: int | None = None  # the line of a comment that runs to the end

    @classmethod
    def whole(cls, text: str) -> "Uncommented":
        return cls(text, range(1, text.count("\n") + 2))


def without_comments(text: str) -> Uncommented:
    """A line that held only a comment goes too, so that it parts no table or list."""
    if "<!--" not in text and "%%" not in text:
        return Uncommented.whole(text)
    rows: list[list[str]] = [[]]  # in pieces, between which comments stood
    numbers, line, position, unclosed = [1], 1, 0, None
    comments = [match for match in _CODE_OR_COMMENT.finditer(text) if match["comment"]]
    for comment in [*comments, None]:
        first, *others = text[position : comment.start() if comment else None].split("\n")
        rows[-1].append(first)
        rows += ([row] for row in others)
        numbers += range(line + 1, line + 1 + len(others))
        line += len(others)
        if comment:
            unclosed = line if comment["unclosed"] is not None else None
            line, position = line + comment[0].count("\n"), comment.end()
            if not rows[-1][-1].strip():
                numbers[-1] = line
    kept = [
        ("".join(row), number)
        for row, number in zip(rows, numbers, strict=True)
        if len(row) == 1 or "".join(row).strip(" \t>")
    ]
    return Uncommented("\n".join(row for row, _ in kept), [*(number for _, number in kept), line], unclosed)
