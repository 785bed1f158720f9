"""Math in each of its usual delimiters, typeset as MathML, and references to its equations."""

import re
from typing import TYPE_CHECKING

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from imsyn.notes.attributes import SPAN_END
from imsyn.notes.builder import Builder, Syntax, push_inline, push_warning
from imsyn.notes.latex import DEFINERS
from imsyn.notes.tree import Node, Text

if TYPE_CHECKING:
    from imsyn.notes.latex.page import PageMath

MAX_LINES = 100  # that are searched for the end of a formula

_TEXT = r"\\(?:text[a-z]*|[mh]box|tag\*?)\{(?:[^{}]|\{[^{}]*+\})*+\}"  # which may hold math of its own
_LABEL = r"(?:[ \t]*\{#(?P<label>[\w.:-]+)\})?"  # Quarto's and pandoc-crossref's
_ENVIRONMENTS = r"equation|(?:fl)?align|gather|multline|eqnarray|split|cases|array|\w?matrix|displaymath"
_ENVIRONMENT = rf"\\begin\{{(?P<name>(?:{_ENVIRONMENTS})\w*\*?)\}}"
_BETWEEN_DOLLARS = re.compile(
    rf"\$\$(?P<display>(?:{_TEXT}|\\.|[^$\\]|\$(?!\$))++)\$\${_LABEL}"
    rf"|\$`(?P<quoted>[^`]++)`\$|\$(?P<inline>(?:{_TEXT}|\\.|[^$\\])++)\$",
    re.DOTALL,
)
_AFTER_BACKSLASH = re.compile(
    rf"\\\((?P<inline>(?:{_TEXT}|\\[^()]|[^\\])++)\\\)|\\\[(?P<display>(?:\\[^\[\]]|[^\\])++)\\\]{_LABEL}"
    rf"|(?P<whole>{_ENVIRONMENT}.{{0,3000}}?\\end\{{(?P=name)\}})",
    re.DOTALL,
)
_UNCLOSED = re.compile(rf"\$\$(?=\s*[\\\n]|\s*\Z)|{_ENVIRONMENT}")
_OPENING = re.compile(rf"\$\$|\\\[|{_ENVIRONMENT}")
_DEFINITION = re.compile(rf"{DEFINERS}\*?\s*\{{?\\")
_REFERENCE = re.compile(r"\\(?P<command>eqref|ref)\{(?P<label>[^{}]{1,200})\}")
_CROSS_REFERENCE = re.compile(r"(?<!\w)@(?P<label>eq[-:][\w.:-]*\w)")
_LOOKS_LIKE_TEX = re.compile(r"\\[A-Za-z]|(?<!\\)[\^=]|(?<!\\)(?<![A-Za-z]{2})_")
_SHELL_VARIABLE = re.compile(r"\{?[A-Z][A-Z_]+\}?(?:[/:][\w./-]*)")
_PRICE_THEN_MATH = re.compile(r"\$\d[^$\\\s]*+\s[^$\\]*+\$[\\A-Za-z]")  # as in `$5 ($x$)`
_MARKDOWN_LINE = re.compile(r"\n(?:[-+*>#]\s|[-=]+\n)")  # which would end a paragraph


def dollar_math_at(text: str, start: int, limit: int) -> re.Match[str] | None:
    """`2$\\times$` and `$\\sim$10` are math. `$5 or $10`, `$5-$10` and `$HOME/$USER` are not."""
    match = _BETWEEN_DOLLARS.match(text, start, limit)
    if not match or SPAN_END.search(match[0]):  # a stray dollar must not swallow a writer's mark
        return None
    if (latex := match["inline"]) is None:
        return match
    if latex[0].isspace() or latex[-1].isspace():
        is_padded = latex[0].isspace() and latex[-1].isspace()
        is_math = is_padded and (bool(re.search(r"\\[A-Za-z]|\^|_\{", latex)) or _is_symbols(match))
    elif _PRICE_THEN_MATH.match(text, start, limit):
        is_math = False
    elif text[start - 1 : start].isdigit() or text[match.end() : match.end() + 1].isdigit():
        is_math = bool(_LOOKS_LIKE_TEX.search(latex)) or not re.search(r"[\d\s]", latex)
    else:
        is_math = not (_SHELL_VARIABLE.fullmatch(latex) or latex[0] == ")")
    return match if is_math else None


def _is_symbols(match: re.Match[str]) -> bool:
    """`$ x + y $`, as some models write it, but not `5 $ a 10 $` or `$ 5 - $ 10`."""
    is_price = match.string[max(match.start() - 2, 0) : match.start()].strip()[-1:].isdigit()
    words = re.findall(r"[^\W\d_]+", match["inline"])
    return bool(words) and not is_price and all(len(word) == 1 and word.isascii() for word in words)


def backslash_math_at(text: str, start: int, limit: int) -> re.Match[str] | None:
    """Markdown also escapes plain brackets so: `\\[1\\]`, `\\(see above\\)`."""
    match = _AFTER_BACKSLASH.match(text, start, limit)
    if not match or SPAN_END.search(match[0]):
        return None
    if match["whole"] or _LOOKS_LIKE_TEX.search(latex := match["inline"] or match["display"]):
        return match
    is_padded = latex[0].isspace() and latex[-1].isspace() and not latex.isspace()
    return match if is_padded or (match["inline"] and not re.search(r"[^\W\d]{3,}(?![\w(])", latex)) else None


def _inline_rule(state: StateInline, silent: bool) -> bool:
    place = state.src, state.pos, state.posMax
    if match := (dollar_math_at if state.src[state.pos] == "$" else backslash_math_at)(*place):
        return push_inline(state, silent, match.end(), "math", **_formula(match))
    if match := _REFERENCE.match(*place):
        return push_inline(state, silent, match.end(), "equation_reference", **match.groupdict())
    if match := _UNCLOSED.match(*place):
        return push_warning(state, silent, match.end(), f"this `{match[0]}` is never closed", "Close it.")
    return False


def _cross_reference_rule(state: StateInline, silent: bool) -> bool:
    if not (match := _CROSS_REFERENCE.match(state.src, state.pos, state.posMax)):
        return False
    return push_inline(
        state, silent, match.end(), "equation_reference", command="eqref", label=match["label"]
    )


def _formula(match: re.Match[str]) -> dict[str, object]:
    parts = match.groupdict()
    inline = parts["inline"] or parts.get("quoted")
    latex = inline or parts["display"] or parts["whole"]
    label = f"\n\\label{{{parts['label']}}}" if parts["label"] else ""
    return {"latex": latex + label, "is_display": not inline}


def _block_rule(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """A formula on lines of its own, which Markdown must not read: one of them may begin with `-`."""
    start = state.bMarks[first] + state.tShift[first]
    if opening := _OPENING.match(state.src, start):
        closing = f"\\end{{{opening['name']}}}" if opening["name"] else opening[0].replace("[", "]")
    elif not _DEFINITION.match(state.src, start):
        return False
    text, meta, indent = "", None, min(state.blkIndent, state.sCount[first])
    for line in range(first, min(end, first + MAX_LINES)):
        row = state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]
        if row.startswith((":::", "```")) or (row and state.sCount[line] < indent):
            break
        text += row + "\n"
        if not opening:
            if text.count("{") <= text.count("}"):
                meta = {"latex": text, "is_display": True}
                break
        elif closing in row[2 * (line == first) :]:
            match = (dollar_math_at if text[0] == "$" else backslash_math_at)(text, 0, len(text))
            is_fragile = bool(match and _MARKDOWN_LINE.search(match[0]))
            if match and text[match.end() :].isspace():
                # Under a list's item and not indented, it stays with the item if it can.
                meta = _formula(match) if is_fragile or indent == state.blkIndent else None
            elif is_fragile:  # words follow it, such as a full stop
                return silent or _push_paragraph(state, text, first, line + 1)
            break
    if meta and not silent:
        token = state.push("math", "", 0)
        token.meta, token.map = meta, [first, line + 1]
        token.content = text.strip().strip("$")
        state.line = line + 1
    return bool(meta)


def _push_paragraph(state: StateBlock, text: str, first: int, end: int) -> bool:
    state.push("paragraph_open", "p", 1).map = [first, end]
    inline = state.push("inline", "", 0)
    inline.content, inline.map, inline.children = text.strip(), [first, end], []
    state.push("paragraph_close", "p", -1)
    state.line = end
    return True


def with_math(builder: Builder, text: str) -> list[Node]:
    """For a title in the front matter, which is otherwise plain text."""
    nodes: list[Node] = []
    position = 0
    for mark in re.finditer(r"\\.|\$", text):
        place = text, mark.start(), len(text)
        if mark.start() >= position and (match := dollar_math_at(*place) or backslash_math_at(*place)):
            nodes.append(Text(builder.by, builder.line, text[position : match.start()].replace("\\$", "$")))
            nodes += page_math(builder).formula(str(_formula(match)["latex"]), is_display=False)
            position = match.end()
    return [*nodes, Text(builder.by, builder.line, text[position:].replace("\\$", "$"))]


def page_math(builder: Builder) -> "PageMath":
    from imsyn.notes.latex.page import PageMath  # only pages with math pay for it

    if __name__ not in builder.env:
        builder.env[__name__] = PageMath(builder)
    math: PageMath = builder.env[__name__]
    return math


def _convert(builder: Builder, token: Token) -> list[Node]:
    nodes = page_math(builder).formula(token.meta["latex"], token.meta["is_display"])
    if token.block:
        builder.keep_source(token.content)
    return [*nodes, Text(builder.by, builder.line, "\n")] if token.block and nodes else nodes


def _convert_reference(builder: Builder, token: Token) -> list[Node]:
    return [page_math(builder).reference(token.meta["command"], token.meta["label"])]


def _finish(builder: Builder) -> None:
    if __name__ in builder.env:
        page_math(builder).finish()


SYNTAX = Syntax(
    inline_rules={"$": _inline_rule, "\\": _inline_rule, "@": _cross_reference_rule},
    block_rules={"$": _block_rule, "\\": _block_rule},
    converters={"math": _convert, "equation_reference": _convert_reference},
    finish=_finish,
)
