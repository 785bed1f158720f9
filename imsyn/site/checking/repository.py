"""The address of a source file or folder in the notebook's public repository."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlsplit

from imsyn.core.git import ask_git, remote_address
from imsyn.site.engine.step import Step
from imsyn.site.reading.config import CONFIG

# The way to a file, where a host doesn't follow GitHub. Each leads on to a folder's page too.
_PATHS = {
    "gitlab.com": "/-/blob/{revision}/{path}",
    "bitbucket.org": "/src/{revision}/{path}",
    "codeberg.org": "/src/{revision}/{path}",
    "dev.azure.com": "?path=/{path}",
}


@dataclass(frozen=True)
class _Repository:
    top: Path
    remote: str
    tracked: set[str]  # with the folders that hold them


def address_in_repository(step: Step, path: Path, commit: str = "") -> str | None:
    """At `commit` if it was there then, else as it is now. None unless git tracks it, and in public."""
    repository = step.share("repository", lambda exists: _read_repository(step.root, exists))
    if not (repository and path.is_relative_to(repository.top)):
        return None
    name, repo = path.relative_to(repository.top).as_posix(), step.get(CONFIG).repo or repository.remote
    if not repo:
        return None
    if not commit.isalnum() or ask_git(repository.top, "cat-file", "-e", f"{commit}:./{name}") is None:
        if name not in repository.tracked:
            return None
        commit = "HEAD"
    way = _PATHS.get(
        urlsplit(repo).netloc, "/tree/{revision}/{path}" if path.is_dir() else "/blob/{revision}/{path}"
    )
    return repo + way.format(revision=commit, path="" if name == "." else quote(name))


def _read_repository(root: Path, exists: Callable[[Path], bool]) -> _Repository | None:
    found = ask_git(root, "rev-parse", "--show-toplevel", "--git-path", "index", "--git-path", "config")
    if not found:
        exists(root / ".git")
        return None
    top, *read_by_git = found.split("\n")
    for file in read_by_git:
        exists(root / file)
    files = list(map(Path, filter(None, (ask_git(Path(top), "ls-files", "-z") or "").split("\0"))))
    tracked = {each.as_posix() for file in files for each in (file, *file.parents)}
    return _Repository(Path(top), remote_address(root) or "", tracked)
