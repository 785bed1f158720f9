"""Which code a run is made on, and whether it is all committed."""

import hashlib
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

from imsyn.core.files import user_path, write_atomically
from imsyn.core.git import ask_git, git, remote_address
from imsyn.exp.design.experiment import Experiment
from imsyn.exp.tasks.function import task_file
from imsyn.record.manifest import Code

_SOURCE_SUFFIXES = re.compile(
    r"\.(pyx?|ipynb|sh|bash|c|cc|cpp|cuh?|h|hpp|rs|go|jl|r|m|lua|js|ts|java|scala|toml|cfg|ini|gin|ya?ml)$",
    re.IGNORECASE,
)
_INSTALLED_OR_BUILT = re.compile(
    r"(^|/)(site-packages|node_modules|\.ipynb_checkpoints|wandb|mlruns|\.hydra)/"
)


class Checkout:
    """The working tree of a notebook's repository.

    Code is its tracked files and untracked source files, apart from the notebook's own folders,
    Markdown and the experiment files named.
    """

    def __init__(self, root: Path, experiment_files: Iterable[Path] = (), entry: Path | None = None) -> None:
        self.root = root
        self.head = ask_git(root, "rev-parse", "--verify", "HEAD")
        self.top = Path(git(root, "rev-parse", "--show-toplevel")).resolve() if self.head else root
        self.experiment_files = {file.resolve() for file in experiment_files}
        self.entry = entry  # code for certain, even where git ignores it

    def snapshot(self) -> Code:
        if not self.head:
            return Code()
        changes = self._digest(self.head)
        folder = self.root.relative_to(self.top).as_posix() if self.root != self.top else ""
        return Code(remote_address(self.root), self.head, changes is not None, changes, folder)

    def holds(self, code: Code | None) -> bool:
        """Whether the tree has the code that was recorded. Unpinned code can't be told from any other."""
        if code is None or code.commit is None:
            return True
        if ask_git(self.root, "cat-file", "-e", f"{code.commit}^{{commit}}") is None:
            return False
        return self._digest(code.commit) == code.changes

    def save_patch(self, path: Path) -> None:
        """Write what is uncommitted in a form that `git apply` takes."""
        tracked, untracked = self._changes("HEAD")
        diff = ["git", "--literal-pathspecs", "diff", "--binary", "--no-color", "--no-ext-diff"]
        commands = [[*diff, "HEAD", "--", *tracked]] if tracked else []
        commands += ([*diff, "--no-index", "--", "/dev/null", name] for name in untracked)
        patches = (subprocess.run(command, cwd=self.top, capture_output=True).stdout for command in commands)
        write_atomically(path, b"".join(patches))

    def _digest(self, commit: str) -> str | None:
        tracked, untracked = self._changes(commit)
        if not tracked and not untracked:
            return None
        digest = hashlib.blake2s(digest_size=8)
        for name in sorted({*tracked, *untracked}):
            path = self.top / name
            digest.update(repr(name).encode() + (path.read_bytes() if path.is_file() else b""))
        return digest.hexdigest()

    def _changes(self, commit: str) -> tuple[list[str], list[str]]:
        changed = git(self.top, "diff", "--name-only", "--no-renames", "-z", commit, "--").split("\0")
        others = git(self.top, "ls-files", "--others", "--exclude-standard", "-z").split("\0")
        untracked = [name for name in others if self._is_untracked_source(name) and self._is_code(name)]
        if self.entry and ask_git(self.top, "ls-files", "--error-unmatch", str(self.entry)) is None:
            inside = self.entry.is_relative_to(self.top)
            untracked.append(str(self.entry.relative_to(self.top) if inside else self.entry))
        return [name for name in changed if name and self._is_code(name)], sorted(set(untracked))

    def _is_code(self, name: str) -> bool:
        path = self.top / name
        in_notebook = any(path.is_relative_to(self.root / folder) for folder in ("runs", "site_src"))
        return not (in_notebook or path.suffix.lower() == ".md" or path in self.experiment_files)

    def _is_untracked_source(self, name: str) -> bool:
        path = self.top / name
        if not _SOURCE_SUFFIXES.search(name) or _INSTALLED_OR_BUILT.search(name) or not path.is_file():
            return False
        if path.is_relative_to(self.root / "build") or (path.parent.parent / "pyvenv.cfg").exists():
            return False
        # Other experiment files, such as a downloaded one, play no part in this run.
        return path.suffix not in (".yaml", ".yml") or not re.search(rb"(?m)^goal:", path.read_bytes())


def checkout_for(experiment: Experiment, root: Path, other_experiment_files: Iterable[Path]) -> Checkout:
    file = task_file(experiment.spec.task)
    entry = (user_path(root, file)).resolve() if file else None
    return Checkout(root, [experiment.source.file, *other_experiment_files], entry)
