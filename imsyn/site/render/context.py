"""What all pages are rendered with: the notebook, the theme, and how one page quotes another."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from html import escape, unescape
from pathlib import Path
from typing import Any
from urllib.parse import quote

from markupsafe import Markup

from imsyn.core.problems import Problem
from imsyn.site.claims.foundations import Foundations
from imsyn.site.claims.review import number_text
from imsyn.site.notebook import Notebook
from imsyn.site.outline import Outline, Title
from imsyn.site.render.theme import Theme
from imsyn.site.targets import Node

TAGS = re.compile(r"<[^>]*>")
Files = dict[str, bytes | Path]  # by path in the site: the content, or the file to copy


@dataclass
class Rendered:
    files: Files = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    searchable: str = ""
    linked: list[str] = field(default_factory=list)  # the paths that it looked for, found or not


@dataclass(frozen=True)
class Quote:
    """A block or page as it is named elsewhere. Its title keeps its provenance."""

    url: str  # from the site's root
    title: Markup
    by: str
    has_llm_text: bool  # for where spans can't be marked
    kind: str
    page: str  # the name of the page that a block is on
    draft: bool
    retracted: bool


class Context:
    def __init__(self, notebook: Notebook, theme: Theme) -> None:
        self.notebook, self.theme = notebook, theme
        self._quotes: dict[Node, Quote] = {}
        self._pieces: dict[tuple[str, Node, str | None], Markup] = {}

    @cached_property
    def foundations(self) -> Foundations:
        return Foundations(self.notebook)

    @cached_property
    def menu(self) -> list[Quote]:
        """The ordinary pages at the top of site_src/."""
        pages = (page for page in self.notebook.shown if page.source.kind == "page")
        return [
            self.quote_page(page) for page in pages if "/" not in page.source.id and page.source.id != "index"
        ]

    def page(self, template: str, url: str, **context: Any) -> bytes:
        base = base_of(url)
        common = {"site": self.notebook.config, "base": base, "url": quote(url), "menu": self.menu}
        return self.theme.render(template, **common, **context).encode()

    def title(self, title: Title, page: Outline) -> Markup:
        notebook = self.notebook
        parts = (
            p if isinstance(p, str) else escape(number_text(notebook, page, p.expression))
            for p in title.parts
        )
        return Markup("".join(parts))

    def quote(self, node: Node) -> Quote:
        if node not in self._quotes:
            page, block = node.page, node.block
            self._quotes[node] = Quote(
                url=quote(page.source.url) + (f"#{quote(block.id, safe=':')}" if block else ""),
                title=self.title(node.title, page),
                by=node.title.by,
                has_llm_text=node.title.has_llm_text,
                kind=node.kind,
                page="" if block is None else page.run.name if page.run else page.source.id,
                draft=page.draft,
                retracted=bool(block and block.retracted),
            )
        return self._quotes[node]

    def quote_page(self, page: Outline) -> Quote:
        return self.quote(self.notebook.node(page))

    def href(self, node: Node, origin: Outline) -> str:
        url = self.quote(node).url
        return (
            url[url.index("#") :] if node.page is origin and node.block else base_of(origin.source.url) + url
        )

    def links(self, macro: str, nodes: list[Node], origin: Outline) -> list[Markup]:
        """A piece that leads to each node. Many pages show the same one, so it is rendered once."""
        base, pieces = base_of(origin.source.url), []
        for node in nodes:
            key = macro, node, None if node.page is origin else base
            if (piece := self._pieces.get(key)) is None:
                piece = self._pieces[key] = self.theme.piece(macro, self.quote(node), self.href(node, origin))
            pieces.append(piece)
        return pieces


def base_of(url: str) -> str:
    """The way from a page to the site's root. Every link is relative, so the site works anywhere."""
    return "../" * url.count("/")


def plain_text(html: str) -> str:
    return " ".join(unescape(TAGS.sub("", html)).split())
