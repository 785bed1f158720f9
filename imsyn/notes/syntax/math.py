"""`$math$` and `$$display math$$`, typeset as MathML."""

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from math_core import LatexError, LatexToMathML
from mdit_py_plugins.dollarmath import dollarmath_plugin

from imsyn.core.problems import Mistake
from imsyn.notes.builder import Builder, Syntax
from imsyn.notes.tree import Element, Node, Text, Typeset

MAX_MATH = 3000  # characters. The typesetter recurses, and has no limit of its own

_TYPESETTER = LatexToMathML(fancy_error=False, allow_unreliable_rendering=True)


def _plugin(md: MarkdownIt) -> None:
    # Without spaces or digits at the edges, "$5 or $10" stays text.
    md.use(
        dollarmath_plugin,
        allow_labels=False,
        allow_space=False,
        allow_digits=False,
        allow_blank_lines=False,
        double_inline=True,
    )


def _convert(builder: Builder, token: Token) -> list[Node]:
    by, line, is_display = builder.by, builder.line, token.type != "math_inline"
    if token.block:
        builder.keep_source(token.content)
    try:
        mathml = _typeset(token.content.strip(), is_display)
    except Mistake as mistake:
        builder.complain(mistake)
        return [Text(by, line, token.content)]
    math = Typeset(by, line, mathml, Markup(mathml).striptags())
    if not is_display:
        return [math]
    equation = Element(by, line, [math], "span", {"class": "equation", "tabindex": "0"})
    return [equation, Text(by, line, "\n")] if token.block else [equation]


def _typeset(latex: str, is_display: bool) -> str:
    if len(latex) > MAX_MATH:
        raise Mistake(f"this math is over the limit of {MAX_MATH:,} characters", "Split it.")
    try:
        return _TYPESETTER.convert_with_local_state(latex, displaystyle=is_display)
    except LatexError as cause:
        raise Mistake(f"this math can't be typeset: {cause}", "Write `\\$` for a dollar sign.") from None


SYNTAX = Syntax(_plugin, dict.fromkeys(["math_inline", "math_inline_double", "math_block"], _convert))
