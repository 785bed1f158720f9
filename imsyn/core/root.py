"""Finding the notebook that a command was started in."""

from pathlib import Path


def find_root() -> Path:
    """The nearest folder upward with `site_src/`, else the git top level, else this one."""
    here = Path.cwd().resolve()
    for marker in ("site_src", ".git"):
        for folder in (here, *here.parents):
            if (folder / marker).exists():
                return folder
    return here
