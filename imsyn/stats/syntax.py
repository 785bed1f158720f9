"""Parses an expression. Python's parser reads it, and nothing in it is ever run."""

import ast
import functools
import re
import warnings
from typing import Any

from imsyn.core.problems import Mistake

MAX_LENGTH = 500

# A keyword such as `lambda=` or `model.width=` is no Python name, so each is spelled in hex for the parser.
_STRING_OR_KEYWORD = re.compile(r""""[^"]*"|'[^']*'|(?<=[(,])\s*([^\W\d][\w.-]*)\s*=(?!=)""")
WORDS = {"true": True, "false": False, "null": None}


@functools.lru_cache(maxsize=4096)
def parse_expression(text: str) -> ast.expr:
    if len(text) > MAX_LENGTH:
        raise Mistake(f"the expression is over the limit of {MAX_LENGTH} characters")
    straight = text.translate(str.maketrans("“”‘’−", "\"\"''-"))
    disguised = _STRING_OR_KEYWORD.sub(lambda m: f"k{m[1].encode().hex()}=" if m[1] else m[0], straight)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(disguised.strip(), mode="eval").body
    except (SyntaxError, ValueError, MemoryError, RecursionError) as cause:
        hint = 'Write it like `mean("accuracy", arm="wide", alpha=0.5)`.'
        raise Mistake(f"the expression can't be read: {getattr(cause, 'msg', cause)}", hint) from None
    if sum(1 for _ in ast.walk(tree)) > 200:
        raise Mistake("the expression has too many parts", "Split it.")
    return tree


def arguments_of(call: ast.Call) -> tuple[list[Any], dict[str, Any]]:
    """A selection's arguments, which can only be plain values."""
    keywords = {_keyword(keyword.arg): _literal(keyword.value) for keyword in call.keywords}
    if len(keywords) < len(call.keywords):
        raise Mistake("an argument is given twice")
    return [_literal(argument) for argument in call.args], keywords


def _keyword(name: str | None) -> str:
    try:
        return bytes.fromhex((name or "?")[1:] or "?").decode()
    except ValueError:
        raise Mistake("arguments are plain values", 'Write them like `arm="wide"`.') from None


def _literal(node: ast.expr) -> Any:
    match node:
        case ast.Constant(str() | int() | float() | None as value):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            return -number
        case ast.Name(name) if name in WORDS:
            return WORDS[name]
        case ast.List(items):
            return [_literal(item) for item in items]
    raise Mistake("arguments are plain values", 'Put names in quotes, like `arm="wide"`.')
