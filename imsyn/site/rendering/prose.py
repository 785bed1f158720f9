"""Renders one page's prose, with what checking found for its slots and links."""

from collections.abc import Iterable

from markupsafe import Markup, escape

from imsyn.notes.html import HtmlRenderer
from imsyn.notes.text import PlainText, plain_text
from imsyn.notes.tree import (
    Borrowed,
    By,
    Citation,
    Expectation,
    Image,
    LiveNumber,
    Node,
    Reference,
    Slot,
    Text,
    is_local,
)
from imsyn.site.checking.findings import QUOTES, Number, Quote, Resolved
from imsyn.site.engine.step import Step
from imsyn.site.reading.outline import Place
from imsyn.site.reading.sources import Source, base_of
from imsyn.site.rendering.citations import citation_parts, told_apart
from imsyn.site.rendering.theme import load_template


class ProseRenderer(HtmlRenderer):
    def __init__(self, step: Step, source: Source, resolved: Resolved) -> None:
        self.step, self.resolved = step, resolved
        self.base, self.here = base_of(source.url), f"{source.path}#"
        self.works = told_apart(resolved.works)
        self.pieces = load_template(step, "pieces.html")

    def html(self, nodes: Iterable[Node], by: By) -> Markup:
        return Markup(self.render(nodes, by))

    def text(self, nodes: Iterable[Node]) -> PlainText:
        return plain_text(nodes, self._words_in)

    def links(self, macro: str, places: list[Place]) -> list[Markup]:
        """A piece that leads to each place."""
        get, piece = self.step.get, self.pieces.shared_piece
        return [piece(macro, to := get(QUOTES, place), self._href(place, to)) for place in places]

    def address(self, written: str) -> str:
        return self.resolved.addresses.get(written, "#") if is_local(written) else written

    def credit(self, node: Borrowed) -> str:
        labels = {node.key: self.works[node.key].label()} if node.key in self.works else {}
        return self.pieces.piece("citation" if self.in_link else "source", labels, "", self.in_link)

    def table(self, node: Image) -> str:
        if (table := self.resolved.tables.get(node.address)) is None:
            return ""
        return load_template(self.step, "files.html").piece("table", table, self.address(node.address))

    def slot(self, node: Slot) -> str:
        piece = self.pieces.piece
        match node:
            case Reference():
                return self._reference(node)
            case LiveNumber():
                if number := self.resolved.numbers.get(node.expression):
                    return piece("number", number.text, number.sources, self.in_link) + self._caveat(number)
                return piece("broken", f"{{{{ {node.expression} }}}}")
            case Citation():
                names, labels, locator = citation_parts(node, self.works)
                return escape(names) + piece("citation", labels, locator, self.in_link)
            case Expectation():
                judgements = self.resolved.judgements
                return piece(
                    "expectation", [(each.expression, judgements[each.line]) for each in node.conditions]
                )

    def _caveat(self, number: Number) -> str:
        return number.caveat and load_template(self.step, "claims.html").piece("caveat", number.caveat)

    def _reference(self, node: Reference) -> str:
        if (place := self.resolved.references.get(node.target)) is None:
            return self.pieces.piece("broken", f"@{{{node.target}}}")
        to = self.step.get(QUOTES, place)
        href = None if self.in_link else self._href(place, to)
        return self.pieces.shared_piece("reference", to, href, node.words)

    def _href(self, place: Place, to: Quote) -> str:
        is_block_here = place.startswith(self.here) and place != self.here
        return to.url[to.url.index("#") :] if is_block_here else self.base + to.url

    def _words_in(self, node: Slot) -> Text:
        by, resolved = node.by, self.resolved
        match node:
            case Reference():
                words = node.words
                if not words and (place := resolved.references.get(node.target)):
                    to = self.step.get(QUOTES, place)
                    by, words = "llm" if to.has_llm_text else "author", to.text
            case LiveNumber():
                words = resolved.number_text(node.expression)
            case Citation():
                names, labels, locator = citation_parts(node, self.works)
                words = f"{names}({', '.join(filter(None, ['; '.join(labels.values()), locator]))})"
            case Expectation():
                words = "".join(f"{condition.expression}\n" for condition in node.conditions)
        return Text(by, node.line, words)
