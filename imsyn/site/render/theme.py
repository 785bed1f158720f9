"""The templates and static files: the notebook's own where it has them, else the default theme's."""

import functools
import traceback
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from imsyn.core.files import visible_files
from imsyn.core.problems import Failure, error
from imsyn.site.render.jinja import make_environment

_PACKAGE = Path(__file__).parents[2]
# The wheel holds the theme inside the package. A checkout has it at the top.
DEFAULT_THEME = _PACKAGE / "theme" if (_PACKAGE / "theme").exists() else _PACKAGE.parent


@functools.cache
def _default() -> jinja2.Environment:
    return make_environment([DEFAULT_THEME], sandboxed=False)


class Theme:
    def __init__(self, root: Path) -> None:
        self.folders = [root / "site_src", DEFAULT_THEME]
        has_own = (root / "site_src/templates").exists()
        # A template can run any Python unless it is sandboxed. Ours need no such check, which is slow.
        self.environment = make_environment(self.folders, sandboxed=True) if has_own else _default()

    def render(self, template: str, **context: Any) -> str:
        try:
            return self.environment.get_template(template).render(context)
        except Exception as cause:
            raise self._blame(cause) from None

    def piece(self, macro: str, *arguments: Any) -> Markup:
        """One of the small things in pieces.html that stand within prose."""
        try:
            piece: Markup = getattr(self._pieces, macro)(*arguments)
        except Exception as cause:
            raise self._blame(cause) from None
        return piece

    @functools.cached_property
    def _pieces(self) -> object:
        return self.environment.get_template("pieces.html").module

    def static_files(self) -> dict[str, Path]:
        plotly = find_spec("plotly")  # only its script is wanted, and importing it is slow
        assert plotly and plotly.origin
        files = {"static/plotly.min.js": Path(plotly.origin).parent / "package_data/plotly.min.js"}
        for folder in reversed(self.folders):
            files |= {file.relative_to(folder).as_posix(): file for file in visible_files(folder / "static")}
        return files

    def _blame(self, cause: Exception) -> Exception:
        """A problem at the line of the notebook's own template, where it has any."""
        own = self.folders[0] / "templates"
        if isinstance(cause, Failure) or not own.exists():
            return cause
        frames = [
            f for f in traceback.extract_tb(cause.__traceback__) if Path(f.filename).is_relative_to(own)
        ]
        file, line = (frames[-1].filename, frames[-1].lineno) if frames else (own, None)
        return Failure(error(f"the template failed: {getattr(cause, 'message', cause)}", "", file, line))
