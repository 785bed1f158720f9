"""Draws a run's figures into its images/."""

import io
import re
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from imsyn.exp.tasks.task import Task
from imsyn.record.results import Results
from imsyn.record.writer import RunWriter

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def draw_run(writer: RunWriter, task: Task | None = None) -> list[str]:
    """Draw the standard figures and the task's own."""
    import matplotlib  # a third of a second, which only drawing should pay

    from imsyn.exp.figures.standard import STYLE, standard_figures

    results = Results.read(writer.folder)
    drawn, earlier = [], set(writer.manifest.drawn_from)
    try:
        with matplotlib.rc_context(STYLE):
            drawn += _save_all(writer, standard_figures(results, writer.folder))
            if task and any(results.reported.values()):
                drawn += _save_all(writer, task.draw_figures(results))
        for file in earlier.difference(drawn):  # nothing would ever bring these up to date
            (writer.folder.images / Path(file).name).unlink(missing_ok=True)
            del writer.manifest.drawn_from[file]
            writer.manifest.captions.pop(file, None)
    finally:
        writer.save_manifest()
    return drawn


def _save_all(writer: RunWriter, figures: dict[str, "Figure"]) -> list[str]:
    files = [save_figure(writer, name, figure) for name, figure in figures.items()]
    writer.manifest.drawn_from |= dict.fromkeys(files, len(writer.finished))
    return files


def save_figure(writer: RunWriter, name: str, figure: "Figure") -> str:
    """Save a figure as a PNG, and note its label as the caption."""
    file = re.sub(r"[^\w.-]+", "_", name.removesuffix(".png")).lstrip(".")[:100] + ".png"
    image = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(image, format="png", dpi=160, metadata={"Software": None})
    writer.save_file(writer.folder.images / file, image.getvalue())
    writer.manifest.captions[file] = str(figure.get_label())
    return file
