"""The menu: the ordinary pages at the top of site_src/."""

from imsyn.site.checking.findings import QUOTES, Quote
from imsyn.site.engine.facts import Table
from imsyn.site.engine.step import Rule, Step
from imsyn.site.reading.config import PREVIEW
from imsyn.site.reading.outline import CONTENTS, place_of
from imsyn.site.reading.templates import OWN_TEMPLATES

PAGES_IN_THE_MENU = 3

MENU = Table("menu", list[Quote])


def _make_menu(step: Step, _preview: bool) -> None:
    pages = [page for page in step.gather(CONTENTS, "page") if page.kind == "page"]
    at_top = [page for page in pages if "/" not in page.id and page.id != "index"]
    # Every page shows the menu, so it holds no more than can be shown. A notebook's own theme may show all.
    listed = at_top if step.find(OWN_TEMPLATES) else at_top[:PAGES_IN_THE_MENU]
    step.state(MENU, "", [step.get(QUOTES, place_of(page.path)) for page in listed])


MAKE_MENU = Rule("menu", PREVIEW, _make_menu)
