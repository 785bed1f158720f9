"""The notes that a new run begins with."""

import re
from pathlib import Path

from imsyn.core.files import read_text
from imsyn.core.git import ask_git
from imsyn.record.folder import RunFolder

_STARTER = """\
---
# This run is a draft until the next line loses its `#`.
# published: {today}
# investigation: topic/subtopic
# by: llm
---

::: intent {{#{name}-intent}}
:::

::: hypothesis {{#{name}-hypothesis}}
:::

::: conclusion {{#{name}-conclusion}}

::: result {{#{name}-result}}
:::
:::
"""
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n.*?^(---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_PUBLISHED = re.compile(r"""^[ \t]*["']?published["']?[ \t]*:""", re.MULTILINE | re.IGNORECASE)


def notes_beside(experiment_file: Path) -> str | None:
    path = experiment_file.with_suffix(".md")
    return read_text(path) if path.is_file() else None


def path_in_commit(experiment_file: Path, registered: str, commit: str) -> str:
    """Where a commit holds these very notes, from the top of its repository, or "" if it doesn't."""
    folder, name = experiment_file.parent, experiment_file.with_suffix(".md").name
    committed = ask_git(folder, "cat-file", "blob", f"{commit}:./{name}")
    if committed is None or committed.lstrip("\ufeff").split() != registered.split():
        return ""
    return (ask_git(folder, "rev-parse", "--show-prefix") or "") + name


def start_notes(folder: RunFolder, name: str, today: str, registered: str | None = None) -> None:
    """Notes written beforehand are kept as they stood, and copied in as a draft."""
    if registered is None:
        notes = _STARTER.format(name=name, today=today)
    else:
        folder.registered.write_text(registered, encoding="utf-8")
        notes = _FRONT_MATTER.sub(lambda match: _PUBLISHED.sub(r"# \g<0>", match[0]), registered)
    with folder.notes.open("x", encoding="utf-8") as file:
        file.write(notes)
