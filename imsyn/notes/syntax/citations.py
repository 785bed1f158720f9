"""Citations as Pandoc writes them: `[see @a, p. 3; -@b]`, and `@a` or `@a [p. 3]` within a sentence."""

import re

from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from imsyn.notes.builder import Builder, Syntax, push_inline, push_warning
from imsyn.notes.tree import Citation, Cited, Node

_BRACKETS = re.compile(r"\[([^\[\]]{1,2000})\](?!\(|\[(?!-?@))")
_KEY_IN_BRACKETS = re.compile(r"(?<![^\s;,])(-?)@([^\s,;{}]{1,200})")
_IN_SENTENCE = re.compile(
    r"(?<![A-Za-z0-9_/.@])@(?P<key>\w(?:[:.#$%&+?~/-]?\w){0,200})"
    r"(?: ?\[(?P<after>[^\[\]@^]{1,200})\](?![(\[{]))?"
)
_OTHER_SYNTAX = re.compile(r"@\{|\{\{|\{\s*by\s*=|`")


def _in_brackets(state: StateInline, silent: bool) -> bool:
    # Never when silent: markdown-it would take it for a link within a link's words.
    match = None if silent else _BRACKETS.match(state.src, state.pos, state.posMax)
    if not match or "@" not in match[1] or _OTHER_SYNTAX.search(match[1]):
        return False
    if not (works := _read_works(" ".join(match[1].split()))):
        return False
    if not match[1].startswith(("@", "-@")) and not any(state.env["is_work"](work.key) for work in works):
        hint = "Add it to site_src/references.bib, or write `\\@`."
        return push_warning(state, silent, state.pos + 1, f"the bibliography has no `{works[0].key}`", hint)
    before = " ".join(state.src[max(state.pos - 100, 0) : state.pos].split())
    return push_inline(state, silent, match.end(), "citation", works=works, words_before=before)


def _read_works(text: str) -> list[Cited]:
    first, *rest = _KEY_IN_BRACKETS.split(text)
    works: list[Cited] = []
    before = first
    for minus, key, between in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        is_last = len(works) == len(rest) // 3 - 1
        after, _, following = (between, "", "") if is_last or ";" not in between else between.rpartition(";")
        works.append(Cited(key.rstrip(".:"), before.strip(), after.strip(" ,"), year_only=bool(minus)))
        before = following
    return works


def _in_sentence(state: StateInline, silent: bool) -> bool:
    """Only the bibliography can tell a work from somebody's handle."""
    match = None if silent or state.linkLevel else _IN_SENTENCE.match(state.src, state.pos, state.posMax)
    if not match or not state.env["is_work"](match["key"]):
        return False
    works = [Cited(match["key"], after=" ".join((match["after"] or "").split()))]
    return push_inline(state, silent, match.end(), "citation", works=works, in_sentence=True)


def _convert(builder: Builder, token: Token) -> list[Node]:
    fields = {name: value for name, value in token.meta.items() if name != "offset"}
    return [Citation(builder.by, builder.line, **fields)]


SYNTAX = Syntax(converters={"citation": _convert}, inline_rules={"[": _in_brackets, "@": _in_sentence})
