"""What every template is given, beside the variables of its own view."""

from dataclasses import dataclass
from typing import ClassVar
from urllib.parse import quote

from imsyn.notes.text import printable
from imsyn.site.checking.findings import Quote
from imsyn.site.engine.step import Step
from imsyn.site.linking.menu import MENU
from imsyn.site.reading.config import CONFIG, Config
from imsyn.site.reading.sources import base_of
from imsyn.site.rendering.theme import load_template


@dataclass
class View:
    """Its fields are a template's variables."""

    template: ClassVar[str]


@dataclass
class Frame:
    site: Config
    base: str  # the way from this page to the site's root
    url: str  # from the site's root
    menu: list[Quote]


def make_page(step: Step, url: str, view: View) -> None:
    frame = Frame(step.get(CONFIG), base_of(url), quote(url), step.get(MENU))
    text = load_template(step, view.template).render(vars(frame) | vars(view))
    step.make(url, (printable(text) if url.endswith(".xml") else text).encode())
