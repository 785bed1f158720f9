"""`build` writes the notebook's site out, and `check` reports what it would."""

from dataclasses import dataclass
from pathlib import Path

from imsyn.core.problems import Failure, Problem, raise_if_errors
from imsyn.site.notebook import Notebook
from imsyn.site.reading.outline import CONTENTS
from imsyn.site.reading.templates import OWN_TEMPLATES
from imsyn.site.writing.output import Output


@dataclass(frozen=True)
class Built:
    warnings: list[Problem]
    files: list[str]
    pages: int
    drafts: int


def check(notebook: Notebook, strict: bool = False) -> list[Problem]:
    notebook.check()
    if notebook.engine.reader().find(OWN_TEMPLATES):
        notebook.link()
        notebook.render()
    return notebook.problems(strict)


def build(notebook: Notebook, out: Path, strict: bool = False) -> Built:
    """Raises, and leaves the output as it was, if anything is wrong."""
    engine, output = notebook.engine, Output(notebook.root, out)
    engine.invalidate(step for step, files in engine.made.items() if not output.holds(files))
    with output.opened():
        notebook.check(output.stage)
        try:
            raise_if_errors(notebook.problems(strict))
            notebook.link()
            notebook.render(output.stage)
            raise_if_errors(notebook.problems(strict))
            notebook.index(output.stage)
            raise_if_errors(problems := notebook.problems(strict))
        except Failure:
            engine.save()  # so that mending one mistake doesn't cost all the work again
            raise
        files = {name for made in engine.made.values() for name in made}
        output.commit(files)
    engine.save()
    count = {kind: len(engine.reader().gather(CONTENTS, kind)) for kind in ("page", "run", "draft")}
    return Built(problems, sorted(files), count["page"] + count["run"], count["draft"])
