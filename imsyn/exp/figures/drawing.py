"""Draws a run's figures into its images/."""

import io
import re
import warnings
from typing import TYPE_CHECKING

from imsyn.core.files import write_atomically
from imsyn.exp.tasks.task import Task
from imsyn.record.folder import RunFolder
from imsyn.record.manifest import Manifest, write_manifest
from imsyn.record.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def draw_run(folder: RunFolder, task: Task | None = None) -> list[str]:
    """Draw the standard figures and the task's own. The caller holds the run's lock."""
    import matplotlib  # a third of a second, which only drawing should pay

    from imsyn.exp.figures.standard import STYLE, standard_figures

    results = Results.read(folder)
    manifest = results.manifest
    try:
        with matplotlib.rc_context(STYLE):
            drawn = [
                save_figure(folder, manifest, *pair) for pair in standard_figures(results, folder).items()
            ]
            if task and any(results.reported.values()):
                drawn += (save_figure(folder, manifest, *pair) for pair in task.draw_figures(results).items())
    finally:
        write_manifest(folder.manifest, manifest)
    return drawn


def save_figure(folder: RunFolder, manifest: Manifest, name: str, figure: "Figure") -> str:
    """Save a figure as a PNG, and note its label as the caption."""
    file = re.sub(r"[^\w.-]+", "_", name.removesuffix(".png")).lstrip(".")[:100] + ".png"
    image = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(image, format="png", dpi=160, metadata={"Software": None})
    write_atomically(folder.images / file, image.getvalue())
    manifest.captions[file] = str(figure.get_label())
    return file
