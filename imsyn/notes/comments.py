"""Takes out `<!-- comments -->` and Obsidian's `%% comments %%` before anything else reads the notes.

So they are private wherever they stand: in a title, a table, an address, or around whole blocks.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from imsyn.core.problems import Mistake
from imsyn.notes.attributes import cuts_a_span

_CELL_MAGICS = "time|timeit|prun|capture|bash|sh|script|writefile|html|javascript|latex|sql|cython"
# `%%`, but for printf's `100%%` or `%.1f%%`, and Jupyter's `%%time`.
PERCENT_SIGNS = re.compile(
    rf"(?<!%)(?!(?:(?<=\d)|(?<=[%\d][dfs]))%%(?![^\W\d]))%%(?!%|(?:{_CELL_MAGICS})(?![\w-]))"
)
# Code comes first, since what looks like a comment there is not one.
_CODE_OR_COMMENT = re.compile(
    rf"""
      ^(?:[ \t>]|[-+*][ ]|\d{{1,9}}[.)][ ])*+ (?P<fence>`{{3,}}+(?![^\n]*`)|~{{3,}}+)
      .*? (?:^[ \t>]*+(?P=fence)[`~]*[ \t]*$|\Z)
    | (?P<ticks>`++) (?:(?:[^\n]|\n(?![ \t>]*+(?:\n|[-+*\#|:]|\d+[.)]))){{1,1000}}? (?<!`)(?P=ticks)(?!`))?
    | \\[\\`<%]
    | (?P<begins_line>^[ \t>]*+)?
      (?P<comment> <!(?=--) .*? (?:-->|(?P<unclosed>\Z)) | {PERCENT_SIGNS.pattern} (?:(?!%%(?!%)).)++ %% )
    """,
    re.MULTILINE | re.DOTALL | re.VERBOSE,
)
_PARAGRAPH_END = re.compile(r"\n[ \t>]*+(?:\n|:::)")


class Uncommented(NamedTuple):
    text: str
    lines: Sequence[int]  # where each of its lines stood in the file, from 1
    mistakes: Sequence[tuple[Mistake, int]] = ()  # each with its line

    @classmethod
    def whole(cls, text: str) -> "Uncommented":
        return cls(text, range(1, text.count("\n") + 2))


def without_comments(text: str) -> Uncommented:
    """A line that held only a comment goes too, so that it parts no table or list."""
    if "<!--" not in text and "%%" not in text:
        return Uncommented.whole(text)
    rows: list[list[str]] = [[]]  # in pieces, between which comments stood
    numbers, line, position, mistakes = [1], 1, 0, []
    comments = [match for match in _CODE_OR_COMMENT.finditer(text) if match["comment"]]
    for comment in [*comments, None]:
        first, *others = text[position : comment.start("comment") if comment else None].split("\n")
        rows[-1].append(first)
        rows += ([row] for row in others)
        numbers += range(line + 1, line + 1 + len(others))
        line += len(others)
        if comment:
            if mistake := _mistake_in(comment):
                mistakes.append((mistake, line))
            line, position = line + comment["comment"].count("\n"), comment.end()
            if not rows[-1][-1].strip():
                numbers[-1] = line
    kept = [
        ("".join(row), number)
        for row, number in zip(rows, numbers, strict=True)
        if len(row) == 1 or "".join(row).strip(" \t>")
    ]
    return Uncommented("\n".join(row for row, _ in kept), [*(number for _, number in kept), line], mistakes)


def has_unclosed_percent_signs(uncommented: str) -> bool:
    return bool(PERCENT_SIGNS.search(_CODE_OR_COMMENT.sub("", uncommented)))


def _mistake_in(match: re.Match[str]) -> Mistake | None:
    if match["unclosed"] is not None:
        return Mistake("this comment is never closed", "End it with `-->`, or write `\\<!--` to show it.")
    if cuts_a_span(match["comment"]):
        return Mistake("this comment holds a writer's mark, but not its words", "End it within the span.")
    # A stray `%%` pairs with one far below, and takes all between, writers' marks included.
    if match["begins_line"] is None and match["comment"][0] == "%" and _PARAGRAPH_END.search(match[0]):
        hint = "Begin a longer comment on a new line, or write `\\%%` to show the signs."
        return Mistake("this `%%` begins a comment that runs past its paragraph", hint)
    return None
