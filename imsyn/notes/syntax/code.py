"""Code, highlighted where its language is known, and `expect` blocks of conditions."""

from markdown_it.token import Token

from imsyn.core.problems import Mistake
from imsyn.notes.builder import Builder, Syntax
from imsyn.notes.tree import Condition, Element, Expectation, Node, Text, Typeset


def _inline(builder: Builder, token: Token) -> list[Node]:
    by, line = builder.by, builder.line
    return [Element(by, line, [Text(by, line, token.content)], "code")]


def _block(builder: Builder, token: Token) -> list[Node]:
    by, line, code = builder.by, builder.line, token.content
    builder.keep_source(code)
    if token.type == "code_block" and code.startswith(":::"):
        builder.complain(Mistake("an indented `:::` is read as code", "Remove the indent."))
    language = next(iter(token.info.lower().split()), "")
    if language == "expect":
        return [_expectation(builder, code)]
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
