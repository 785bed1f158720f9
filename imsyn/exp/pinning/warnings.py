"""What the author is told, as a run ends, of all that will keep a reader from repeating it."""

from collections.abc import Iterator
from pathlib import Path

from imsyn.core.git import ask_git, git
from imsyn.core.problems import Failure
from imsyn.record.provenance import pinning_caveats
from imsyn.record.results import Results


def pinning_warnings(root: Path, results: Results) -> Iterator[str]:
    manifest = results.manifest
    if not (manifest.code and manifest.code.commit):
        yield f"The code isn't pinned: {_why_unpinned(root)}"
        return
    if manifest.code.dirty or any(launch.code and launch.code.dirty for launch in manifest.history):
        yield "This run was made on uncommitted code, and its page will say so."
    yield from pinning_caveats(results)
    if not manifest.code.repo and ask_git(root, "remote"):
        yield "The remote has no public address for Replicate to clone. `repo` in site.yaml can give one."
    if manifest.lacks_imsyn:
        yield (
            "Replicate can't install imsyn, since this copy is at no public address."
            " Name one in requirements.txt, as `imsyn @ git+https://…`."
        )


def _why_unpinned(root: Path) -> str:
    """In git's own words, if it is git that refuses."""
    if any((folder / ".git").exists() for folder in (root, *root.parents)):
        try:
            git(root, "rev-parse", "--git-dir")
        except Failure as failure:
            return failure.problems[0].message
    return "this folder has no git commit."
