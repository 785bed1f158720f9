"""The Markdown dialect of notes, and the HTML of its code and math."""

import functools
from html import escape

from markdown_it import MarkdownIt
from math_core import LatexError, LatexToMathML
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from imsyn.core.problems import Mistake
from imsyn.notes.fences import fence_rule
from imsyn.notes.inline import braces_rule, citation_rule, reference_rule, spaced_image_rule, span_rule
from imsyn.notes.shortcuts import add_shortcuts

MAX_MATH = 3000  # characters. The typesetter recurses, and has no limit of its own

_MATH = LatexToMathML(fancy_error=False, allow_unreliable_rendering=True)


@functools.cache
def dialect() -> MarkdownIt:
    return add_shortcuts(plain_dialect())


def plain_dialect() -> MarkdownIt:
    md = MarkdownIt("commonmark", {"html": False, "xhtmlOut": False, "maxNesting": 50})
    md.enable(["table", "strikethrough"]).disable(["html_block", "html_inline"])
    md.use(footnote_plugin, inline=False, move_to_end=False)
    # Without spaces or digits at the edges, "$5 or $10" stays text.
    md.use(
        dollarmath_plugin,
        allow_labels=False,
        allow_space=False,
        allow_digits=False,
        allow_blank_lines=False,
        double_inline=True,
    )
    md.block.ruler.before(
        "table", "block_fence", fence_rule, {"alt": ["paragraph", "reference", "blockquote", "list"]}
    )
    md.inline.ruler.before("math_inline", "notes_reference", reference_rule)
    md.inline.ruler.before("math_inline", "braces", braces_rule)
    md.inline.ruler.before("link", "citation", citation_rule)
    md.inline.ruler.after("link", "span", span_rule)
    md.inline.ruler.after("image", "spaced_image", spaced_image_rule)
    return md


def math_html(latex: str, display: bool) -> str:
    if len(latex) > MAX_MATH:
        raise Mistake(f"this math is over the limit of {MAX_MATH:,} characters", "Split it.")
    try:
        mathml = _MATH.convert_with_local_state(latex, displaystyle=display)
    except LatexError as cause:
        raise Mistake(f"this math can't be typeset: {cause}", "Write `\\$` for a dollar sign.") from None
    return f'<span class="equation" tabindex="0">{mathml}</span>' if display else mathml


def code_html(code: str, language: str) -> str:
    return (
        f'<pre tabindex="0"><code>{_highlighted(code, language) if language else escape(code)}</code></pre>\n'
    )


def _highlighted(code: str, language: str) -> str:
    from pygments import formatters, highlight, lexers, util  # only pages with code pay for it

    try:
        lexer = lexers.get_lexer_by_name(language, stripnl=False)
    except util.ClassNotFound:
        return escape(code)
    return highlight(code, lexer, formatters.HtmlFormatter(nowrap=True))
