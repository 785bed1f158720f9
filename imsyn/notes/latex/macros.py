"""`\\newcommand` and its kin. Expanded here, they can outlast a formula and redefine anything."""

import functools
import re
from typing import NamedTuple

from imsyn.core.problems import Mistake
from imsyn.notes.latex import DEFINERS

MAX_EXPANDED = 30_000  # tokens, since a macro may use itself

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|#\d|.", re.DOTALL)
_DEFINER = re.compile(DEFINERS)
_COMMENT = re.compile(r"(\\.)|(?<=\d)(%)|%.*")


class Macro(NamedTuple):
    body: list[str]
    arguments: int = 0
    default: list[str] | None = None  # of the first, which is then optional


class Tokens:
    """What is left to read of a formula."""

    def __init__(self, latex: str) -> None:
        self.waiting: list[str] = _TOKEN.findall(latex)[::-1]

    def peek(self) -> str:
        while self.waiting and self.waiting[-1].isspace():
            self.waiting.pop()
        return self.waiting[-1] if self.waiting else ""

    def skip(self, token: str) -> bool:
        return self.peek() == token and bool(self.waiting.pop())

    def optional(self) -> list[str] | None:
        return self._up_to("]") if self.skip("[") else None

    def argument(self) -> list[str]:
        if not self.peek():
            raise Mistake("a command lacks its argument")
        return self._up_to("}") if self.skip("{") else [self.waiting.pop()]

    def _up_to(self, closing: str) -> list[str]:
        found: list[str] = []
        depth = 0
        while self.waiting:
            if (token := self.waiting.pop()) == closing and not depth:
                return found
            depth += (token == "{") - (token == "}")
            found.append(token)
        raise Mistake(f"a `{closing}` is missing")


def joined(tokens: list[str]) -> str:
    """A command must not run into the letter after it."""
    return "".join(
        f"{token} " if after.isalpha() and token[0] == "\\" and token[-1].isalpha() else token
        for token, after in zip(tokens, [*tokens[1:], ""], strict=False)
    )


def expand(latex: str, macros: dict[str, Macro]) -> str:
    """Without its comments, and without its definitions, which are added to `macros`."""
    # Straight after a digit, `%` means percent to everyone but TeX.
    tokens = Tokens(_COMMENT.sub(lambda match: match[1] or ("\\%" if match[2] else ""), latex))
    expanded, room = [], MAX_EXPANDED
    while tokens.waiting:
        token = tokens.waiting.pop()
        if macro := macros.get(token):
            body = _filled(macro, tokens)
            if (room := room - len(body) - 1) < 0:
                raise Mistake(f"`{token}` expands without end")
            tokens.waiting += reversed(body)
        elif _DEFINER.match(token):
            _define(token, tokens, macros)
        else:
            expanded.append(token)
    return joined(expanded).strip()


def _filled(macro: Macro, tokens: Tokens) -> list[str]:
    arguments = []
    if macro.default is not None:
        arguments.append(macro.default if (given := tokens.optional()) is None else given)
    arguments += [tokens.argument() for _ in range(macro.arguments - len(arguments))]
    by_mark = {f"#{number}": argument for number, argument in enumerate(arguments, 1)}
    return [each for token in macro.body for each in by_mark.get(token, [token])]


def _define(definer: str, tokens: Tokens, macros: dict[str, Macro]) -> None:
    star = ["*"] * tokens.skip("*")
    name = "".join(tokens.argument()).strip()
    if not name.startswith("\\"):
        raise Mistake(f"`{definer}` needs a command to define")
    if definer == "\\DeclareMathOperator":
        macros[name] = Macro(["\\operatorname", *star, "{", *tokens.argument(), "}"])
    elif definer == "\\let":
        tokens.skip("=")
        other = tokens.argument()
        macros[name] = macros.get("".join(other), Macro(other))
    elif definer.endswith("def"):
        count = 0
        while tokens.skip(f"#{count + 1}"):
            count += 1
        macros[name] = Macro(tokens.argument(), count)
    else:
        if not re.fullmatch("[0-9]", number := "".join(tokens.optional() or "0").strip()):
            raise Mistake(f"`{name}` can't have `{number}` arguments")
        default, body = tokens.optional(), tokens.argument()
        if definer != "\\providecommand" or name not in macros:
            macros[name] = Macro(body, int(number), default)


# What KaTeX or a common package has and math-core lacks, as the nearest thing that it has.
_STOCK = r"""
\def\substack#1{\begin{subarray}{c}#1\end{subarray}} \def\ensuremath#1{#1} \def\xspace{}
\let\textnormal\text \let\textup\text \let\textmd\text \let\hbox\text \let\mbox\text \let\emph\textit
\let\mathds\mathbb \let\mathbbm\mathbb \let\pmb\boldsymbol \let\mathnormal\mathit \let\mathsfit\mathsf
\let\dotso\ldots \let\dotsc\ldots \let\mathellipsis\ldots \let\dotsb\cdots \let\dotsm\cdots \let\dotsi\cdots
\let\thicksim\sim \let\thickapprox\approx \let\varpropto\propto \let\smallsetminus\setminus \let\sdot\cdot
\let\centerdot\cdot \let\shortmid\mid \let\nshortmid\nmid \let\shortparallel\parallel \let\intop\int
\let\smallint\int \let\varlimsup\limsup \let\varliminf\liminf \let\enskip\enspace \def\mapsfrom{\mathrel{↤}}
\newcommand\smash[2][]{{#2}} \def\vcenter#1{{#1}} \def\mathclap#1{{#1}} \def\mathllap#1{{#1}}
\def\mathrlap#1{{#1}} \let\clap\text \let\llap\text \let\rlap\text \def\nicefrac#1#2{{#1}/{#2}}
\def\nobreak{} \def\allowbreak{} \def\TeX{\text{TeX}} \def\LaTeX{\text{LaTeX}} \def\href#1#2{{#2}}
\def\tiny{} \def\scriptsize{} \def\footnotesize{} \def\small{} \def\normalsize{} \def\large{} \def\Large{}
\def\LARGE{} \def\huge{} \def\Huge{}
"""


@functools.lru_cache(maxsize=4)
def site_macros(definitions: str) -> dict[str, Macro]:
    """Every page begins with a copy of these."""
    macros: dict[str, Macro] = {}
    if rest := expand(_STOCK + definitions, macros):
        raise Mistake(f"`{rest[:40]}` is not a definition", "Write `\\newcommand{\\name}{…}`.")
    return macros
