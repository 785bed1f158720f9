"""What git knows of a notebook's working tree: its commit, and what differs from that."""

import hashlib
import re
import subprocess
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from imsyn.core.git import ask_git, git, remote_address
from imsyn.exp.pinning.digests import digest_of
from imsyn.record.manifest import Code

SOURCE = re.compile(
    r"\.(pyx?|ipynb|sh|bash|c|cc|cpp|cuh?|h|hpp|rs|go|jl|r|m|lua|js|ts|java|scala|toml|cfg|ini|gin|ya?ml)$",
    re.IGNORECASE,
)
INSTALLED_OR_LOGGED = re.compile(
    r"(^|/)(site-packages|node_modules|[^/]*\.egg-info|\.ipynb_checkpoints|wandb|mlruns|\.hydra|lightning_logs)/"
)


class Checkout:
    """Files are named from the repository's top.

    *Code* is the tracked files and untracked source files, apart from the notebook's own folders, Markdown
    and the experiment files named. Any other file counts only if a trial reads it.
    """

    def __init__(self, root: Path, experiment_files: Iterable[Path] = (), entry: Path | None = None) -> None:
        self.root = root
        self.head = ask_git(root, "rev-parse", "--verify", "HEAD")
        self.top = Path(git(root, "rev-parse", "--show-toplevel")).resolve() if self.head else root
        self.folder = root.relative_to(self.top).as_posix() if root != self.top else ""
        self.experiment_files = {file.resolve() for file in experiment_files}
        self.entry = entry  # code for certain, even where git ignores it
        self._notebook = tuple(f"{self.folder}/{name}/".lstrip("/") for name in ("runs", "site_src"))

    @cached_property
    def tracked(self) -> set[str]:
        return set(self._names("ls-files"))

    @cached_property
    def untracked_code(self) -> set[str]:
        others = self._names("ls-files", "--others", "--exclude-standard")
        names = {name for name in others if self.is_code(name) and self._is_source(name)}
        if self.entry:
            names.add(
                str(self.entry.relative_to(self.top) if self.entry.is_relative_to(self.top) else self.entry)
            )
        return names - self.tracked

    @cached_property
    def code_files(self) -> set[str]:
        return {name for name in self.tracked if self.is_code(name)} | self.untracked_code

    @cached_property
    def modified(self) -> set[str]:
        """The tracked files that differ from the commit."""
        return self._differing(self.head or "")

    def code(self) -> Code:
        if not self.head:
            return Code()
        changes = self._summary(self.changed_code(self.head))
        return Code(remote_address(self.root), self.head, changes is not None, changes, self.folder)

    def has(self, commit: str) -> bool:
        return ask_git(self.root, "cat-file", "-e", f"{commit}^{{commit}}") is not None

    def holds(self, commit: str, changes: str | None) -> bool:
        return self._summary(self.changed_code(commit)) == changes

    def submodules(self, commit: str | None) -> dict[str, str]:
        """The path of each submodule of a commit, by its name."""
        asked = ["config", "-z", "--blob", f"{commit}:.gitmodules", "--get-regexp", r"^submodule\..*\.path$"]
        listing = ask_git(self.top, *asked) if commit else None
        return dict(re.findall(r"submodule\.(.*)\.path\n([^\0]*)\0", listing or ""))

    def changed_code(self, commit: str) -> set[str]:
        differing = self.modified if commit == self.head else self._differing(commit)
        return {name for name in differing if self.is_code(name)} | self.untracked_code

    def _summary(self, names: set[str]) -> str | None:
        """One digest of several files, as `Code.changes` holds it."""
        digest = hashlib.blake2s(digest_size=8)
        for name in sorted(names):
            path = self.top / name
            digest.update(repr(name).encode() + (path.read_bytes() if path.is_file() else b""))
        return digest.hexdigest() if names else None

    def digest(self, name: str) -> str:
        """Of a file, or of a repository within this one."""
        path = self.top / name
        if not (path / ".git").exists() or (nested := Checkout(path.resolve())).top != path.resolve():
            return digest_of(path)
        changes = [(each, nested.digest(each)) for each in sorted(nested.modified | nested.untracked_code)]
        return hashlib.blake2s(repr((nested.head, changes)).encode(), digest_size=8).hexdigest()

    def patch(self) -> bytes:
        """What is uncommitted, in a form that `git apply` takes whatever the user's settings."""
        diff = [
            "git",
            "--literal-pathspecs",
            "diff",
            "--binary",
            "--no-color",
            "--no-ext-diff",
            "--no-textconv",
        ]
        diff += ["--src-prefix=a/", "--dst-prefix=b/", "--unified=3"]
        tracked = sorted(self.modified)
        commands = [[*diff, "--submodule=diff", self.head or "", "--", *tracked]] if tracked else []
        commands += ([*diff, "--no-index", "--", "/dev/null", name] for name in sorted(self.untracked_code))
        return b"".join(subprocess.run(each, cwd=self.top, capture_output=True).stdout for each in commands)

    def in_notebook(self, name: str) -> bool:
        return f"{name}/".startswith(self._notebook)

    def is_code(self, name: str) -> bool:
        is_prose = name.lower().endswith(".md")
        return not (self.in_notebook(name) or is_prose or self.top / name in self.experiment_files)

    def _differing(self, commit: str) -> set[str]:
        names = self._names("diff", "--name-only", "--no-renames", "--ignore-submodules=untracked", commit)
        return {name for name in names if not self.in_notebook(name)}

    def _names(self, command: str, *arguments: str) -> list[str]:
        return git(self.top, command, "-z", *arguments, "--").split("\0")[:-1] if self.head else []

    def _is_source(self, name: str) -> bool:
        path = self.top / name
        if not SOURCE.search(name) or INSTALLED_OR_LOGGED.search(name) or not path.is_file():
            return False
        if path.is_relative_to(self.root / "build") or (path.parent.parent / "pyvenv.cfg").exists():
            return False
        # Other experiment files, such as a downloaded one, play no part in this run.
        return path.suffix not in (".yaml", ".yml") or not re.search(rb"(?m)^goal:", path.read_bytes())
