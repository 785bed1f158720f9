"""Code, highlighted where its language is known, `math` blocks, and `expect` blocks of conditions."""

import re

from markdown_it.token import Token

from imsyn.core.problems import Mistake
from imsyn.notes.attributes import cuts_a_span
from imsyn.notes.builder import Builder, Syntax
from imsyn.notes.syntax.math import page_math
from imsyn.notes.tree import Condition, Element, Expectation, Node, Text, Typeset

_LANGUAGE = re.compile(r"\A[\s{.]*([^\s{},:]*)")  # also in Pandoc's `{.python}`


def _inline(builder: Builder, token: Token) -> list[Node]:
    by, line = builder.by, builder.line
    if "]{" in token.content and cuts_a_span(token.content):
        builder.complain(Mistake("this code holds a writer's mark, but not its words", "Pair the backticks."))
    return [Element(by, line, [Text(by, line, token.content)], "code")]


def _block(builder: Builder, token: Token) -> list[Node]:
    by, line, code = builder.by, builder.line, token.content
    builder.keep_source(code)
    if token.type == "code_block" and code.startswith(":::"):
        builder.complain(Mistake("an indented `:::` is read as code", "Remove the indent."))
    if re.search(r"(?<![\w-])by\s*=", token.info, re.IGNORECASE):
        builder.complain(Mistake("this `by` applies to nothing", "Put `::: llm` and `:::` around the code."))
    language = _LANGUAGE.findall(token.info.lower())[0]
    if language == "expect" and "block_open" in builder.converters:
        return [_expectation(builder, code)]
    if language == "math":
        return page_math(builder).formula(code, is_display=True)
    if language == "mermaid":
        builder.warn(
            Mistake("a Mermaid diagram is shown as its code", "Save it as SVG, and show that image.")
        )
    html = _highlighted(code, language) if language else None
    content = Typeset(by, line, html, code) if html else Text(by, line, code)
    return [Element(by, line, [Element(by, line, [content], "code")], "pre", {"tabindex": "0"})]


def _expectation(builder: Builder, code: str) -> Expectation:
    lines = enumerate(map(str.strip, code.split("\n")), builder.line + 1)
    conditions = [Condition(text, line) for line, text in lines if text and not text.startswith("#")]
    if not (builder.block and conditions):
        hint = "Put it in a hypothesis, result or conclusion, with one condition a line."
        builder.complain(Mistake("`expect` needs a block around it and a condition in it", hint))
    return Expectation(builder.by, builder.line, conditions)


def _highlighted(code: str, language: str) -> str | None:
    from pygments import formatters, highlight, lexers, util  # only pages with code pay for it

    try:
        lexer = lexers.get_lexer_by_name(language, stripnl=False)
    except util.ClassNotFound:
        return None
    return highlight(code, lexer, formatters.HtmlFormatter(nowrap=True))


SYNTAX = Syntax(converters={"code_inline": _inline, "fence": _block, "code_block": _block})
