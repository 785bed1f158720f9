"""The edits after which a rebuild is timed. Each is made to a synthetic notebook, or a peer's copy."""

import json
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from synthetic import run_id


def _replace_last(file: Path, old: str, new: str) -> None:
    start, found, end = file.read_text().rpartition(old)
    assert found, f"{file} has no {old}"
    file.write_text(start + new + end)


def _is_ours(notes: Path) -> bool:
    return notes.name == "notes.md"


def prose(notes: Path, run: int) -> str:
    """Returns the new word."""
    word = f"edit{time.time_ns()}"
    _replace_last(notes, "`,", f"` {word} `x`,")
    return word


def title(notes: Path, run: int) -> None:
    _replace_last(notes, f" {{#r{run}-b5}}", f" again {{#r{run}-b5}}")


def reference(notes: Path, run: int) -> None:
    other = run - 7
    link = f"@{{r{other}-b6}}" if _is_ours(notes) else f"[that](../{run_id(other)}/index.md#r{other}-b6)"
    _replace_last(notes, "`,", f"` {link} `x`,")


def trial(notes: Path, run: int) -> None:
    """It is at the best point, so that the run's headline changes in every listing."""
    if not _is_ours(notes):
        _replace_last(notes, " ±5", "1 ±5")
        return
    metrics = notes.with_name("metrics.jsonl")
    lines = metrics.read_text().splitlines()
    line = json.loads(lines[-1]) | {"seed": 1000 + len(lines), "metrics": {"accuracy": 200 + len(lines)}}
    metrics.write_text("\n".join([*lines, json.dumps(line)]) + "\n")


def new_run(notes: Path, run: int) -> None:
    folder, name = notes.parent, f"new{time.time_ns()}"
    copy = shutil.copytree(folder, folder.with_name(f"20270101_000000_{name}"))
    (copy / notes.name).write_text(notes.read_text().replace(f"{{#r{run}-", f"{{#{name}-"))
    if _is_ours(notes):
        _replace_last(copy / "manifest.json", f'"run{run}"', f'"{name}"')


def trial_in_a_draft(notes: Path, run: int) -> None:
    """The peers have no drafts with data, so they get the published run's edit."""
    trial(notes.parent.with_name("draft") / notes.name if _is_ours(notes) else notes, run)


def add_draft(notes: Path) -> None:
    draft = shutil.copytree(notes.parent, notes.parent.with_name("draft"))
    _replace_last(draft / notes.name, "published:", "# published:")


EDITS: dict[str, Callable[[Path, int], object]] = {
    "a word of prose": prose,
    "a changed title": title,
    "a new reference": reference,
    "one more trial": trial,
    "one more trial in a draft": trial_in_a_draft,
    "a new run": new_run,
}
