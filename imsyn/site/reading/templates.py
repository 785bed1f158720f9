"""The notebook's own templates, and which of them each template reaches."""

import functools
from pathlib import Path

import jinja2
import jinja2.meta

from imsyn.core.files import read_text, visible_files
from imsyn.core.problems import Failure
from imsyn.site.engine.facts import Table
from imsyn.site.engine.step import Rule, Step
from imsyn.site.reading.config import PREVIEW

_PACKAGE = Path(__file__).parents[2]
# The wheel holds the theme inside the package. A checkout has it at the top.
DEFAULT_THEME = _PACKAGE / "theme" if (_PACKAGE / "theme").exists() else _PACKAGE.parent

OWN_TEMPLATES = Table("own_templates", list[str])  # their names, if there are any
# By a template's name, the text of each of the notebook's own that it is made with. So to replace the list of
# runs renders no run's page again.
OWN_TEMPLATES_IN = Table("own_templates_in", dict[str, str])


def _read_templates(step: Step, _preview: bool) -> None:
    folder = step.root / "site_src/templates"
    own = {}
    for name in step.files_in(folder, through_links=True):
        try:
            if step.exists(folder / name):
                own[name] = read_text(folder / name)
        except Failure as failure:
            if name.endswith((".html", ".xml", ".txt")):  # any other may be no template, but an image
                step.report(*failure.problems)
    if not own:
        return
    step.state(OWN_TEMPLATES, "", list(own))
    default = DEFAULT_THEME / "templates"
    texts = {file.relative_to(default).as_posix(): read_text(file) for file in visible_files(default)} | own
    for name in texts:
        reached = [name]
        for each in reached:  # which grows
            used = _templates_named_in(texts[each])
            reached += (other for other in texts if (used is None or other in used) and other not in reached)
        if made_with := {each: own[each] for each in sorted(reached) if each in own}:
            step.state(OWN_TEMPLATES_IN, name, made_with)


@functools.lru_cache(maxsize=256)
def _templates_named_in(text: str) -> set[str] | None:
    """None where it could be any."""
    try:
        names = list(jinja2.meta.find_referenced_templates(jinja2.Environment().parse(text)))
    except jinja2.TemplateSyntaxError:
        return set()  # it fails whatever the others hold, and is reported when it is used
    return None if None in names else {Path(name).as_posix() for name in names if name}


READ_TEMPLATES = Rule("templates", PREVIEW, _read_templates)
