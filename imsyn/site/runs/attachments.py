"""The files that leave a run's folder with its page, and how the page shows them."""

import struct
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from imsyn.core.problems import Mistake
from imsyn.notes.media import Medium, medium_of
from imsyn.notes.text import printable
from imsyn.record.labels import trial_text
from imsyn.record.results import Results
from imsyn.site.checking.data_files import FileTable, read_table, render_markdown
from imsyn.site.checking.links import may_publish, unpublishable
from imsyn.site.engine.step import Step
from imsyn.site.reading.outline import Outline

PUBLIC_FILES = ("experiment.yaml", "metrics.jsonl")
PUBLIC_FOLDERS = ("images", "curves", "files")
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
    medium: Medium | None = None
    table: FileTable | None = None
    html: str = ""  # of Markdown

    @property
    def is_image(self) -> bool:
        return self.medium == "image"


@dataclass(slots=True)
class Attachments:
    figures: list[Figure]
    previews: list[ShownFile]
    files: list[ShownFile]
    unlisted: int
    has_metrics: bool
    has_experiment: bool


def public_files(step: Step, page: Outline) -> dict[str, Path]:
    """By path within the run's folder."""
    run = step.root / page.source.path
    names = [name for name in PUBLIC_FILES if step.exists(run / name)]
    names += (f"{folder}/{name}" for folder in PUBLIC_FOLDERS for name in step.files_in(run / folder))
    files = {name: run / name for name in names}
    # A file that becomes a link changes its times. A folder doesn't, so the step must ask about those.
    links = [path for path in files.values() if not step.exists(path) or path.is_symlink()]
    links += filter(step.is_link, [run, *(run / name for name in PUBLIC_FOLDERS if step.exists(run / name))])
    refused = [link for link in links if not may_publish(step, link, page.draft)]
    step.report(*map(unpublishable, refused))
    return {} if refused else files


def view_attachments(results: Results, files: dict[str, Path]) -> Attachments:
    captions = results.manifest.captions
    figures, others = [], {}
    for name, file in files.items():
        if name.startswith("images/") and medium_of(quote(name)) == "image":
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
    firsts = (next(iter(cell.parts[0].trials.values())) for cell in results.reported.values() if cell)
    chosen = [name for trial in firsts for name in trial.files if name in others]
    chosen += [name for name in others if name not in left_by_trials]
    previews = [preview for name in chosen[:MAX_PREVIEWS] if (preview := _preview(others[name], name, files))]
    listed = list(others.values())[:MAX_LISTED]
    return Attachments(
        figures,
        previews,
        listed,
        len(others) - len(listed),
        "metrics.jsonl" in files,
        "experiment.yaml" in files,
    )


def _preview(shown: ShownFile, name: str, files: dict[str, Path]) -> ShownFile | None:
    file, medium = files[name], medium_of(shown.url)
    if medium not in (None, "table"):
        return ShownFile(shown.url, shown.label, medium=medium)
    with file.open("rb") as stream:
        start = stream.read(MAX_PREVIEW_BYTES + 1)
    if b"\0" in start or not start or file.suffix.lower() == ".pdf":
        return None
    text = start[:MAX_PREVIEW_BYTES].decode(errors="replace") + "…" * (len(start) > MAX_PREVIEW_BYTES)
    preview = ShownFile(shown.url, shown.label, printable(text))
    if medium == "table":
        with suppress(Mistake):  # a trial's file can't be mended, so it is then shown as text
            preview.table = read_table(file)
    elif file.suffix.lower() in (".md", ".markdown"):
        preview.html = render_markdown(name, files)
    return preview


def _png_size(file: Path) -> tuple[int, int] | None:
    with file.open("rb") as stream:
        header = stream.read(24)
    return struct.unpack(">II", header[16:]) if len(header) == 24 and header[12:16] == b"IHDR" else None
