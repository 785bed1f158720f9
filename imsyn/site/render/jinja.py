"""Sets Jinja up for the theme: strict, escaping, and quick on thousands of pages."""

import html
from pathlib import Path
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.compiler import CodeGenerator, Frame
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup, escape

from imsyn.record.labels import count_text


def _items(pieces: list[Markup]) -> Markup:
    """Jinja's `join` would do for this and the next, but makes a Markup of every item."""
    return Markup(f"<li>{'</li><li>'.join(pieces)}</li>")


def _cells(texts: list[str]) -> Markup:
    escaped = html.escape("\0".join([text.replace("\0", "") for text in texts]))
    return Markup("<td>" + escaped.replace("\0", "</td><td>") + "</td>")


def _escaped(value: Any) -> str:
    if type(value) is str:
        return value if value.isalnum() else html.escape(value)
    return value if type(value) is Markup else escape(value)


class _Generator(CodeGenerator):
    """Jinja wraps all that it prints in a Markup, only to join it. Plain strings build a site 5% faster."""

    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:
        super().visit_Template(node, frame)
        self.writeline(f"from {__name__} import _escaped as escape")


def make_environment(folders: list[Path], sandboxed: bool) -> jinja2.Environment:
    environment = (ImmutableSandboxedEnvironment if sandboxed else jinja2.Environment)(
        loader=jinja2.FileSystemLoader([folder / "templates" for folder in folders], "utf-8-sig"),
        autoescape=jinja2.select_autoescape(["html", "xml"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.code_generator_class = _Generator
    environment.filters |= {"counted": count_text, "list_items": _items, "cells": _cells}
    return environment
