"""The files that leave a run's folder with its page, and how the page shows them."""

import struct
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from imsyn.core.files import visible_files
from imsyn.core.problems import Problem, error
from imsyn.record.labels import trial_text
from imsyn.record.results import Results
from imsyn.site.links import may_publish
from imsyn.site.notebook import Notebook
from imsyn.site.outline import Outline

PUBLIC_FILES = ("experiment.yaml", "metrics.jsonl")
PUBLIC_FOLDERS = ("images", "curves", "files")
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".avif")
MAX_PREVIEWS = 12
MAX_PREVIEW_BYTES = 3000
MAX_LISTED = 300


@dataclass(slots=True)
class Figure:
    url: str
    name: str
    caption: str
    size: tuple[int, int] | None  # known in advance, so that the page doesn't jump as it loads


@dataclass(slots=True)
class ShownFile:
    url: str
    label: str
    text: str = ""
    is_image: bool = False


@dataclass(slots=True)
class Attachments:
    figures: list[Figure]
    previews: list[ShownFile]
    files: list[ShownFile]
    unlisted: int
    has_metrics: bool


def public_files(notebook: Notebook, page: Outline) -> tuple[dict[str, Path], list[Problem]]:
    """By path within the run's folder."""
    run = notebook.root / page.source.path
    files = [run / name for name in PUBLIC_FILES if (run / name).exists()]
    files += (file for folder in PUBLIC_FOLDERS for file in visible_files(run / folder))
    linked = [*files, *(run / name for name in PUBLIC_FOLDERS), run]
    refused = [path for path in linked if path.is_symlink() and not may_publish(notebook, path, page.draft)]
    if refused:
        return {}, [unpublishable(path) for path in refused]
    return {str(file)[len(str(run)) + 1 :]: file for file in files}, []


def unpublishable(link: Path) -> Problem:
    return error("this is a link to something that can't be published", "Copy the file in.", link)


def view_attachments(results: Results, files: dict[str, Path]) -> Attachments:
    captions = results.manifest.captions
    figures, others = [], {}
    for name, file in files.items():
        if name.startswith("images/") and name.lower().endswith(IMAGE_SUFFIXES):
            short = name.removeprefix("images/")
            figures.append(Figure(quote(name), short, captions.get(short, ""), _png_size(file)))
        elif name.startswith(("images/", "files/")):
            others[name] = ShownFile(quote(name), name.partition("/")[2])
    order = list(captions)
    figures.sort(key=lambda figure: order.index(figure.name) if figure.name in order else len(order))

    left_by_trials = set()
    for trial in results.trials:
        for name in set(trial.files) & others.keys():
            where = trial_text(trial.arm, trial.point, trial.seed)
            others[name].label = f"{where}: {name.split('/', 2)[-1]}"
            left_by_trials.add(name)
    # One seed of each arm, at its reported point, stands for the rest.
    firsts = (cell.trials[min(cell.trials)] for cell in results.reported.values() if cell)
    chosen = [name for trial in firsts for name in trial.files if name in others]
    chosen += [name for name in others if name not in left_by_trials]
    previews = [preview for name in chosen[:MAX_PREVIEWS] if (preview := _preview(others[name], files[name]))]
    listed = list(others.values())[:MAX_LISTED]
    return Attachments(figures, previews, listed, len(others) - len(listed), "metrics.jsonl" in files)


def _preview(shown: ShownFile, file: Path) -> ShownFile | None:
    if file.suffix.lower() in IMAGE_SUFFIXES:
        return ShownFile(shown.url, shown.label, is_image=True)
    with file.open("rb") as stream:
        start = stream.read(MAX_PREVIEW_BYTES + 1)
    if b"\0" in start or not start or file.suffix.lower() == ".pdf":
        return None
    text = start[:MAX_PREVIEW_BYTES].decode(errors="replace") + "…" * (len(start) > MAX_PREVIEW_BYTES)
    return ShownFile(shown.url, shown.label, text)


def _png_size(file: Path) -> tuple[int, int] | None:
    with file.open("rb") as stream:
        header = stream.read(24)
    return struct.unpack(">II", header[16:]) if len(header) == 24 and header[12:16] == b"IHDR" else None
