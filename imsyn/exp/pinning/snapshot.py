"""A frozen copy of a working tree, in which trials run while its owner goes on editing.

Code and settings are copied. All else is a link to where it is, as are the tree's neighbours, so relative
paths to data still lead there. What trials write is delivered to the working tree. It lies within git's own
folder, where no editor, search or `git clean` meets it.
"""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import filelock

from imsyn.core.git import git
from imsyn.core.privacy import SNAPSHOTS
from imsyn.exp.pinning.delivery import Delivery
from imsyn.exp.pinning.inventory import Inventory, is_written_by_hand

LEVELS_ABOVE = 3  # how far `..` leads


class Snapshot:
    def __init__(self, inventory: Inventory, guessed: set[str]) -> None:
        """`guessed` is what trials are taken to read, where the disk doesn't show it."""
        self.inventory, self.live_top = inventory, inventory.top
        self._taken = time.time_ns()
        git_folder = git(self.live_top, "rev-parse", "--absolute-git-dir")
        self._folder, self._lock = _claim_folder(Path(git_folder, SNAPSHOTS))
        self._base = self._folder / "tree"  # stands for `/`
        self.top = self.path_of(self.live_top)
        self.read: set[Path] = set()  # in the working tree, as all paths here are
        self._accessed: set[str] = set()
        self.delivery = Delivery(self._base)
        self._placed: dict[str, tuple[int, ...]] = {}  # each copy and link, as it was made
        try:
            self._fill()
            traced = _reads_leave_a_trace(self._folder / "probe")
            self._guessed = set() if traced else {str(self.live_top / name) for name in guessed}
        except BaseException:
            self.remove()
            raise

    def path_of(self, live: Path) -> Path:
        return self._base / live.relative_to("/")

    def sync(self, spare: Path) -> None:
        """Note what trials have read, and deliver what they have written. `spare` takes what can't be."""
        written = {}
        for entry, live in _walk(self._base, "/"):
            with suppress(FileNotFoundError):  # trials are at work meanwhile
                status = entry.stat(follow_symlinks=False)
                if entry.is_dir(follow_symlinks=False):
                    if live not in self._placed:
                        written[Path(live)] = status
                elif self._placed.get(live) != _identity(status):
                    written[Path(live)] = status
                elif (status.st_atime_ns or live in self._guessed) and live not in self._accessed:
                    self._accessed.add(live)
                    # A link shows only that it was followed. If its target is new, that was to write.
                    if not (entry.is_symlink() and self._has_changed(live)):
                        self.read.add(Path(live))
        if (self.top / ".git").exists():  # if the snapshot itself was deleted, no trial meant its files to go
            self.delivery.deliver(written, spare)
            self._link_newcomers()

    def written(self) -> set[Path]:
        """What trials have written, and what they may have written through a link."""
        links = (path for path in self.read if self.path_of(path).is_symlink())
        return self.delivery.written | set(filter(self._has_changed, links))

    def _has_changed(self, live: Path | str) -> bool:
        with suppress(OSError):
            return os.stat(live).st_mtime_ns > self._taken
        return False

    def remove(self) -> None:
        """Leaves only links to the folders that were written in, since trackers store paths in full."""
        root = self.inventory.checkout.root
        written = self.delivery.written | {Path(link) for link in self._accessed if self._has_changed(link)}
        names = {path.relative_to(root).parts[0] for path in written if root in path.parents} - {".git"}
        shutil.rmtree(self._folder, ignore_errors=True)
        for live in filter(Path.is_dir, (root / name for name in names)):
            with suppress(OSError):
                self.path_of(root).mkdir(parents=True, exist_ok=True)
                self.path_of(live).symlink_to(live)
        self._lock.release()

    def _fill(self) -> None:
        self.top.mkdir(parents=True)
        for above in self.live_top.parents[:LEVELS_ABOVE]:
            with suppress(PermissionError):
                for neighbour in above.iterdir():
                    if not self.live_top.is_relative_to(neighbour):
                        self._link(neighbour)
        for folder in (*self.live_top.parents, *(self.live_top / name for name in self.inventory.folders)):
            self.path_of(folder).mkdir(exist_ok=True)
            self._placed[str(folder)] = ()
        for name in self.inventory.linked - {".git"}:
            self._link(self.live_top / name)
        for name in self.inventory.copied:
            live = self.live_top / name
            self.delivery.may_replace(live, if_unedited=True)
            shutil.copy2(live, self.path_of(live))
            self._mark(live)
        self._give_git_its_view()

    def _give_git_its_view(self) -> None:
        """To a trial's git, this is a worktree at the pinned commit, with what was uncommitted."""
        checkout, own = self.inventory.checkout, self._folder / "git"
        own.mkdir()
        (own / "HEAD").write_text(f"{checkout.head}\n")
        (own / "commondir").write_text(
            f"{self.live_top / git(self.live_top, 'rev-parse', '--git-common-dir')}\n"
        )
        (self.top / ".git").write_text(f"gitdir: {own}\n")
        self._mark(self.live_top / ".git")
        git(self.top, "read-tree", "--no-sparse-checkout", "HEAD")
        # Otherwise git would take links for changes, and comparing a file would count as reading it.
        unchanged = set(git(self.top, "ls-files", "-z").split("\0")[:-1]) - checkout.modified
        git(self.top, "update-index", "--skip-worktree", "-z", "--stdin", stdin="\0".join(unchanged))

    def _link(self, live: Path) -> None:
        # A link of the user's that leads within the tree must lead within the copy.
        within = os.path.islink(live) and Path(os.path.realpath(live)).is_relative_to(self.live_top)
        self.path_of(live).symlink_to(self.path_of(live.resolve()) if within else live)
        self.delivery.may_replace(live, if_unedited=False)
        self._mark(live)

    def _mark(self, live: Path) -> None:
        """With its time of last access put back to zero, a file shows whether any program has read it."""
        path = self.path_of(live)
        os.utime(path, ns=(0, path.lstat().st_mtime_ns), follow_symlinks=False)
        self._placed[str(live)] = _identity(path.lstat())

    def _link_newcomers(self) -> None:
        """Data that arrives later, or a file that tells trials to stop, but nothing that could be code."""
        inventory = self.inventory
        for folder in inventory.folders:
            if folder == inventory.checkout.folder or (folder and folder not in inventory.in_git):
                with suppress(OSError):
                    for live in (self.live_top / folder).iterdir():
                        is_new = str(live) not in self._placed and live not in self.delivery.written
                        is_code = is_written_by_hand(live.name) or live.name == "__pycache__"
                        if is_new and not is_code and not os.path.lexists(self.path_of(live)):
                            self._link(live)


def _claim_folder(prefix: Path) -> tuple[Path, filelock.BaseFileLock]:
    """A new folder, locked. Those whose lock nobody holds were left by a runner that was killed."""
    home = prefix.parent
    home.mkdir(exist_ok=True)
    with filelock.FileLock(home / "lock"):
        for other in home.glob(f"{prefix.name}*/lock"):
            with suppress(filelock.Timeout, OSError), filelock.FileLock(other, timeout=0):
                shutil.rmtree(other.parent, ignore_errors=True)
        folder = Path(tempfile.mkdtemp(prefix=prefix.name, dir=home))
        lock = filelock.FileLock(folder / "lock", thread_local=False)
        lock.acquire()
    return folder, lock


def _walk(folder: Path | str, live: str) -> Iterator[tuple[os.DirEntry[str], str]]:
    """Each entry with its path in the working tree, and a folder before what it holds."""
    with suppress(OSError):
        for entry in list(os.scandir(folder)):
            if entry.name != "__pycache__":
                yield entry, (path := os.path.join(live, entry.name))
                if entry.is_dir(follow_symlinks=False):
                    yield from _walk(entry.path, path)


def _identity(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns


def _reads_leave_a_trace(probe: Path) -> bool:
    """They don't on a disk mounted with `noatime`, nor on most network disks."""
    probe.write_bytes(b"?")
    os.utime(probe, ns=(0, probe.stat().st_mtime_ns))
    probe.read_bytes()
    return probe.stat().st_atime_ns > 0
