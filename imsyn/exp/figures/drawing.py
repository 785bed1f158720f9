"""Draws a run's figures into its images/."""

import io
import re
import warnings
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
    try:
        with matplotlib.rc_context(STYLE):
            drawn = [save_figure(writer, *pair) for pair in standard_figures(results, writer.folder).items()]
            if task and any(results.reported.values()):
                drawn += (save_figure(writer, *pair) for pair in task.draw_figures(results).items())
    finally:
        writer.save_manifest()
    return drawn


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
