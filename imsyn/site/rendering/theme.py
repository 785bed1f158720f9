"""Jinja, set up for the theme: the notebook's own templates where it has them, else the default ones."""

import functools
import html
import traceback
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup

from imsyn.core.problems import Failure, error
from imsyn.record.labels import count_text
from imsyn.site.engine.step import Step
from imsyn.site.reading.templates import DEFAULT_THEME, OWN_TEMPLATES_IN

_OPTIONS: dict[str, Any] = {"trim_blocks": True, "lstrip_blocks": True}
_PIECES_KEPT = 50_000


def load_template(step: Step, name: str) -> "Template":
    own = step.find(OWN_TEMPLATES_IN, name) or {}
    return _template(name, step.root, tuple(own.items()))


class Template:
    """A mistake in one of the notebook's own templates is raised as a Failure, with its line."""

    def __init__(self, name: str, folder: Path, own: Mapping[str, str]) -> None:
        self.name, self.folder, self.own = name, folder, own
        self.environment = _environment(folder, tuple(own.items()))
        # Many pages show the same piece, such as a link to one block, so it is rendered once.
        self.shared_piece = functools.lru_cache(maxsize=_PIECES_KEPT)(self.piece)

    def render(self, variables: Mapping[str, object]) -> str:
        try:
            return self.environment.get_template(self.name).render(variables)
        except Exception as cause:
            raise self._blame(cause) from None

    def piece(self, macro: str, *arguments: object) -> Markup:
        """What one of its macros gives."""
        try:
            piece: Markup = getattr(self._macros, macro)(*arguments)
        except Exception:
            # Only within a template does Jinja give an error its true line, so it is met again in one.
            again = self.environment.from_string("{% import name as macros %}{{ macros[macro](*arguments) }}")
            try:
                again.render(name=self.name, macro=macro, arguments=arguments)
            except Exception as cause:
                raise self._blame(cause) from None
            raise
        return piece

    @functools.cached_property
    def _macros(self) -> object:
        return self.environment.get_template(self.name).module

    def _blame(self, cause: Exception) -> Exception:
        if not self.own:
            return cause  # ours, and a bug
        frames = traceback.extract_tb(cause.__traceback__)
        theirs = [(frame.filename, frame.lineno) for frame in frames if frame.filename in self._files]
        file, line = theirs[-1] if theirs else (self._files[0], None)
        hint = "" if theirs else "The default templates need all of its macros. Compare it with the original."
        reason = getattr(cause, "message", cause)
        if isinstance(cause, jinja2.TemplateNotFound):
            reason = f"there is no template {reason}"
        return Failure(error(f"the template failed: {reason}", hint, file, line))

    @property
    def _files(self) -> list[str]:
        return [str(self.folder / name) for name in self.own]


@functools.lru_cache(maxsize=64)
def _template(name: str, root: Path, own: tuple[tuple[str, str], ...]) -> Template:
    return Template(name, root / "site_src/templates", dict(own))


@functools.lru_cache(maxsize=16)
def _environment(folder: Path, own: tuple[tuple[str, str], ...]) -> jinja2.Environment:
    texts = dict(own)

    def load_own(written: str) -> tuple[str, str, None] | None:
        name = Path(written).as_posix()
        return (texts[name], str(folder / name), None) if name in texts else None

    # A template can run any Python unless it is sandboxed. Ours need no such check, which is slow.
    kind = ImmutableSandboxedEnvironment if own else jinja2.Environment
    environment = kind(
        loader=jinja2.ChoiceLoader(
            [jinja2.FunctionLoader(load_own), jinja2.FileSystemLoader(DEFAULT_THEME / "templates")]
        ),
        autoescape=jinja2.select_autoescape(["html", "xml"]),
        undefined=jinja2.StrictUndefined,
        auto_reload=False,
        bytecode_cache=_bytecode_cache(kind),
        **_OPTIONS,
    )
    environment.filters |= {"counted": count_text, "list_items": _list_items, "cells": _cells}
    return environment


def _bytecode_cache(kind: type) -> jinja2.BytecodeCache:
    """Compiling the theme would be a third of a small build. This is the user's, and not in the notebook."""
    made_by = zlib.crc32(repr([kind.__name__, jinja2.__version__, _OPTIONS]).encode())
    return jinja2.FileSystemBytecodeCache(pattern=f"imsyn-{made_by:x}-%s")


def _list_items(pieces: list[Markup]) -> Markup:
    return Markup("".join([f"<li>{piece}</li>" for piece in pieces]))


def _cells(texts: list[str]) -> Markup:
    return Markup("".join([f"<td>{html.escape(text)}</td>" for text in texts]))
