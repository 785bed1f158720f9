"""The math of one page, which shares its macros and the numbers of its equations."""

from urllib.parse import quote

from markupsafe import Markup, escape

from imsyn.core.problems import Mistake
from imsyn.notes.builder import Builder
from imsyn.notes.latex.equations import Equations
from imsyn.notes.latex.macros import expand, site_macros
from imsyn.notes.latex.typesetting import check_length, respelt, typeset
from imsyn.notes.tree import Element, Link, Node, Text, Typeset


class PageMath:
    def __init__(self, builder: Builder) -> None:
        self.builder, self.equations = builder, Equations()
        self.macros = dict(site_macros(builder.settings.macros))
        # These wait until every equation has its number.
        self._formulas: list[tuple[Typeset, str, bool]] = []
        self._references: list[Text] = []

    def formula(self, written: str, is_display: bool) -> list[Node]:
        by, line = self.builder.by, self.builder.line
        try:
            check_length(written)
            latex, labels = self.equations.arranged(respelt(expand(written, self.macros)))
        except Mistake as mistake:
            self._complain(mistake, line)
            return [Text(by, line, written)]
        if not latex:  # it only defined something
            return []
        math = Typeset(by, line, "", written)
        self._formulas.append((math, latex, is_display))
        nodes: list[Node] = [Element(by, line, [], "span", {"id": _anchor(label)}) for label in labels]
        nodes.append(math)
        return (
            [Element(by, line, nodes, "span", {"class": "equation", "tabindex": "0"})]
            if is_display
            else nodes
        )

    def reference(self, command: str, label: str) -> Node:
        by, line = self.builder.by, self.builder.line
        words = Text(by, line, f"\\{command}{{{label}}}")
        self._references.append(words)
        return Link(by, line, [words], f"#{quote(_anchor(label), safe=':')}")

    def finish(self) -> None:
        for words in self._references:
            try:
                words.text = self.equations.with_numbers(words.text, "{}")
            except Mistake as mistake:
                self.builder.warn(mistake, words.line)
        for math, latex, is_display in self._formulas:
            try:
                math.html = typeset(self.equations.with_numbers(latex, "\\text{{{}}}"), is_display)
                math.text = Markup(math.html).striptags()
            except Mistake as mistake:
                self._complain(mistake, math.line)
                math.html = str(escape(math.text))

    def _complain(self, mistake: Mistake, line: int) -> None:
        hint = mistake.hint or "If it is not math, write `\\$` for a dollar sign."
        self.builder.complain(Mistake(f"this math can't be typeset: {mistake.message}", hint), line)


def _anchor(label: str) -> str:
    return "_equation-" + "-".join(label.split())
