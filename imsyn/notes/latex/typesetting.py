"""math-core, after respelling what KaTeX accepts and it does not."""

import re

from math_core import LatexError, LatexToMathML

from imsyn.core.problems import Mistake

MAX_MATH = 3000  # characters. The typesetter recurses, and has no limit of its own

_TYPESETTER = LatexToMathML(fancy_error=False, allow_unreliable_rendering=True)
_GROUP = r"(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+"  # what stands between braces, which may nest
_TEXT = re.compile(rf"(\\text[a-z]*)\s*\{{({_GROUP})\}}")
_MATH_IN_TEXT = re.compile(r"(?<!\\)\$|\\[()]")
_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in {
        r"\\(begin|end)\{split\}": r"\\\1{aligned}",
        r"\\(begin|end)\{(?:flalign|eqnarray)(\*?)\}": r"\\\1{align\2}",
        r"\\(begin|end)\{(align(?:ed)?)at(\*?)\}(?:\{\d\})?": r"\\\1{\2\3}",
        r"\\(begin|end)\{(?:small(matrix)|([pbBvV]?matrix)\*)\}(?:\[[lcr]\])?": r"\\\1{\2\3}",
        r"\\(begin|end)\{displaymath\}": r"\\\1{equation*}",
        r"\}\s*\\(?:no)?limits(?![A-Za-z])": "}",
        r"\\operatorname\*?(?=\s*\{\s*\\[A-Za-z])": r"\\mathop",
        r"\{#(\w)(\w)(\w)\}": r"{#\1\1\2\2\3\3}",
    }.items()
]


def check_length(latex: str) -> None:
    if len(latex) > MAX_MATH:
        raise Mistake(f"it is over the limit of {MAX_MATH:,} characters", "Split it.")


def respelt(latex: str) -> str:
    check_length(latex)
    if "\\begin{eqnarray" in latex:  # which has a column of its own for the sign
        latex = re.sub(r"&([^&]{1,12})&", r"&\1 ", latex)
    for pattern, replacement in _RESPELLINGS:
        latex = pattern.sub(replacement, latex)
    return _TEXT.sub(_without_math, latex)


def _without_math(text: re.Match[str]) -> str:
    """`\\text{top-$k$}` is `{\\text{top-}{k}}`."""
    pieces = _MATH_IN_TEXT.split(text[2])
    if len(pieces) % 2 == 0:
        pieces = ["\\$".join(pieces)]
    parts = [
        f"{{{piece}}}" if index % 2 else f"{text[1]}{{{_as_text(piece)}}}"
        for index, piece in enumerate(pieces)
    ]
    return parts[0] if len(parts) == 1 else f"{{{''.join(parts)}}}"


def _as_text(words: str) -> str:
    """People write `\\text{val_loss}`, and math-core drops a space after `\\%`."""
    return re.sub(r"(\\[%&#$_]) ", r"\1\\ ", re.sub(r"(?<!\\)_", r"\\_", words))


def typeset(latex: str, is_display: bool) -> str:
    try:
        return _TYPESETTER.convert_with_local_state(latex, displaystyle=is_display)
    except LatexError as cause:
        reason = str(cause).partition(": ")[2].rstrip(".")  # its place is in the respelt formula
        is_unknown = reason.startswith("Unknown command")
        hint = "Define it with `\\newcommand`, here or under `macros` in site.yaml." if is_unknown else ""
        raise Mistake(reason, hint) from None
