"""A second copy of a run's files while it is being written, in work/, where git doesn't reach.

People commit, reset, stash and switch branches while a sweep runs, and each of those can take away what the
writer has put in the run's folder. Whatever has gone is put back.
"""

import shutil
from contextlib import suppress
from pathlib import Path

from imsyn.core.files import link_or_copy, visible_files, write_atomically
from imsyn.core.problems import Failure
from imsyn.record.folder import RunFolder
from imsyn.record.manifest import read_manifest
from imsyn.record.trials import finish_last_line


class Journal:
    def __init__(self, folder: RunFolder) -> None:
        self.folder, self.kept = folder, RunFolder(folder.work / "journal")
        self._lines = bytearray()  # of metrics.jsonl, which even work/ may lose

    def begin(self) -> None:
        finish_last_line(self.folder.metrics)
        self._lines = bytearray(self.folder.metrics.read_bytes())
        self._keep_all()

    def write(self, path: Path, content: bytes) -> None:
        write_atomically(self._copy_of(path), content)
        if self._is_in_tree():
            link_or_copy(self._copy_of(path), path)

    def append_trial(self, line: bytes) -> None:
        if _size(self.kept.metrics) != len(self._lines):
            self._keep_all()
        is_intact = _size(self.folder.metrics) == len(self._lines)
        _append(self.kept.metrics, line)
        self._lines += line
        if is_intact:
            _append(self.folder.metrics, line)
        elif self._is_in_tree():
            self._restore()

    def replace_trials(self, lines: bytes) -> None:
        write_atomically(self.kept.metrics, lines)
        self._lines = bytearray(lines)
        if self._is_in_tree():
            self._restore()

    def end(self) -> None:
        self._restore()
        shutil.rmtree(self.kept.path, ignore_errors=True)

    def recover(self) -> None:
        """After a writer that was killed. The run may since have been carried on elsewhere, and pulled."""
        if self.kept.metrics.exists() and self.kept.manifest.exists() and not self._is_outdated():
            finish_last_line(self.kept.metrics)
            self._lines = bytearray(self.kept.metrics.read_bytes())
            if (
                _content(self.folder.manifest) == _content(self.kept.manifest)
                and self.folder.experiment.exists()
            ):
                self.kept.experiment.unlink(
                    missing_ok=True
                )  # git left it alone, so any change is the author's
            self._restore()
        shutil.rmtree(self.kept.path, ignore_errors=True)

    def _keep_all(self) -> None:
        """With the files of earlier launches, since the lines that name them may be put back."""
        self.folder.make_work()
        for path in self.folder.path.iterdir():
            if path not in (self.folder.work, self.folder.metrics):
                for file in visible_files(path) if path.is_dir() else [path] * path.is_file():
                    if not self._copy_of(file).exists():
                        link_or_copy(file, self._copy_of(file))
        write_atomically(self.kept.metrics, bytes(self._lines))

    def _is_outdated(self) -> bool:
        with suppress(Failure):
            theirs, ours = read_manifest(self.folder.manifest), read_manifest(self.kept.manifest)
            return len(theirs.history) > len(ours.history)
        return False

    def _is_in_tree(self) -> bool:
        """While git has the whole run put away, new files in its place would keep it from coming back."""
        return self.folder.manifest.exists() or self.folder.notes.exists()

    def _restore(self) -> None:
        written_here = ("curves", "files", "examples", self.kept.manifest.name, self.kept.experiment.name)
        for copy in visible_files(self.kept.path):
            name = copy.relative_to(self.kept.path)
            path = self.folder.path / name
            # The rest, such as the notes, is the author's to edit.
            if copy != self.kept.metrics and (name.parts[0] in written_here or not path.exists()):
                link_or_copy(copy, path)
        if _content(self.folder.metrics) != bytes(self._lines):
            write_atomically(self.folder.metrics, bytes(self._lines))

    def _copy_of(self, path: Path) -> Path:
        return self.kept.path / path.relative_to(self.folder.path)


def recover_runs(root: Path) -> None:
    """Put back whatever is missing from runs whose writer was killed."""
    for kept in root.glob("runs/*/work/journal"):
        folder = RunFolder(kept.parents[1])
        with suppress(Failure), folder.locked(wait=0):
            Journal(folder).recover()


def _append(path: Path, line: bytes) -> None:
    with path.open("ab") as file:
        file.write(line)


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _size(path: Path) -> int | None:
    with suppress(FileNotFoundError):
        return path.stat().st_size
    return None
