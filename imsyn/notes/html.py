"""Renders a tree as HTML. Wherever the writer changes it says so, whichever syntax made the node."""

from collections.abc import Iterable, Mapping
from html import escape

from imsyn.notes.media import medium_of
from imsyn.notes.tree import (
    BLOCK_TAGS,
    Borrowed,
    By,
    Element,
    FootnoteMark,
    Image,
    Link,
    Node,
    Slot,
    Text,
    Typeset,
    Wrapped,
)

_EMPTY_TAGS = {"br", "hr", "img", "input", "wbr"}


class HtmlRenderer:
    """This renders what notes say by themselves. A page's renderer adds what other files decide."""

    in_link = False  # links can't nest

    def slot(self, node: Slot) -> str:
        return ""

    def credit(self, node: Borrowed) -> str:
        return ""

    def address(self, written: str) -> str:
        return written

    def table(self, node: Image) -> str:
        return ""

    def render(self, nodes: Iterable[Node], by: By) -> str:
        """`by` is the writer that the markup around these nodes names."""
        parts = []
        for node in nodes:
            if type(node) is Element:
                html = self._element(node, by)
            else:
                html = escape(node.text, quote=False) if type(node) is Text else self.node(node)
                if node.by != by:
                    html = f'<span data-by="{node.by}">{html}</span>'
            parts.append(html)
        return "".join(parts)

    def _element(self, node: Element, by: By) -> str:
        tag = node.tag
        attributes = node.attributes if node.by == by else node.attributes | {"data-by": node.by}
        html = f"<{tag}{_written(attributes)}>" if attributes else f"<{tag}>"
        if tag not in _EMPTY_TAGS:
            html = f"{html}{self.render(node.children, node.by)}</{tag}>"
        return html + "\n" if tag in BLOCK_TAGS else html

    def node(self, node: Node) -> str:
        """Any but text and elements."""
        if isinstance(node, Slot):
            return self.slot(node)
        match node:
            case Typeset():
                return node.html
            case Wrapped():
                return node.opening + self.render(node.children, node.by) + node.closing
            case Borrowed():
                return self.render(node.children, node.by) + self.credit(node)
            case Link() if self.in_link:
                return self.render(node.children, node.by)
            case Link():
                self.in_link = True
                words = self.render(node.children, node.by)
                self.in_link = False
                return f"<a{_written({'href': self.address(node.address)} | node.attributes)}>{words}</a>"
            case Image():
                return self._embedded(node)
            case FootnoteMark(number=number) if self.in_link:
                return f'<sup class="note">{number}</sup>'
            case FootnoteMark(number=number):
                target = f' id="_mention-{number}"' if node.is_first else ""
                return f'<sup class="note"><a href="#_note-{number}"{target}>{number}</a></sup>'
        raise TypeError(f"the theme renders a {type(node).__name__}")

    def _embedded(self, node: Image) -> str:
        source, medium = {"src": self.address(node.address)}, medium_of(node.address)
        if medium == "table":
            return self.table(node)
        if medium == "image":
            return f"<img{_written(source | {'alt': node.description, 'loading': 'lazy'} | node.attributes)}>"
        player = {"controls": "", "preload": "metadata", "aria-label": node.description}
        return f"<{medium}{_written(source | player | node.attributes)}></{medium}>"


def _written(attributes: Mapping[str, str]) -> str:
    return "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())
