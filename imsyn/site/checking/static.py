"""The theme's files that are published as they are: the notebook's own where it has them."""

from importlib.util import find_spec
from pathlib import Path

from imsyn.core.files import read_text
from imsyn.site.checking.links import may_publish, unpublishable
from imsyn.site.engine.facts import Table
from imsyn.site.engine.step import Rule, Step
from imsyn.site.reading.config import PREVIEW
from imsyn.site.reading.templates import DEFAULT_THEME

STYLESHEET = Table("stylesheet", str)  # its text, which the page for a wrong address carries


def _publish_static(step: Step, _preview: bool) -> None:
    own = step.root / "site_src"
    plotly = find_spec("plotly")  # only its script is wanted, and importing it is slow
    assert plotly and plotly.origin
    files = {"static/plotly.min.js": Path(plotly.origin).parent / "package_data/plotly.min.js"}
    files |= {
        f"static/{name}": DEFAULT_THEME / "static" / name for name in step.files_in(DEFAULT_THEME / "static")
    }
    own_names = [f"static/{name}" for name in step.files_in(own / "static")]
    for name in own_names + ["CNAME"] * step.exists(own / "CNAME"):
        if may_publish(step, own / name):
            files[name] = own / name
        else:
            step.report(unpublishable(own / name))
    for url, file in files.items():
        step.make(url, file)
    step.make(".nojekyll", b"")
    step.state(STYLESHEET, "", read_text(files["static/theme.css"]))


PUBLISH_STATIC = Rule("static", PREVIEW, _publish_static)
