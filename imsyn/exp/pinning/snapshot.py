"""A frozen copy of a working tree, in which trials run while its owner goes on editing.

Code and settings are copied. All else is a link to where it is, as are the tree's neighbours, so relative
paths to data still lead there. What trials write is delivered to the working tree. It lies within git's own
folder, where no editor, search or `git clean` meets it.
"""

import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import filelock

from imsyn.core.git import ask_git, git
from imsyn.core.privacy import SNAPSHOTS
from imsyn.exp.pinning.delivery import LEDGER, Delivery, Ledger
from imsyn.exp.pinning.inventory import Inventory, is_written_by_hand
from imsyn.exp.pinning.linked_data import LinkedData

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
        self._open_folders = [self.live_top / name for name in inventory.open_folders()]
        self.data = LinkedData(self.live_top)
        self.delivery = Delivery(Ledger(str(self._base), str(inventory.checkout.root), str(self.live_top)))
        try:
            self._fill()
            traced = _reads_leave_a_trace(self._folder / "probe")
            self._guessed = set() if traced else {str(self.live_top / name) for name in guessed}
        except BaseException:
            self.remove()
            raise

    def path_of(self, live: Path) -> Path:
        return self._base / live.relative_to("/")

    def sync(self, last: bool = False) -> None:
        """Note what trials have read, and deliver what they have written."""
        written, untouched = self.delivery.survey()
        for live, status in untouched.items():
            if (status.st_atime_ns or live in self._guessed) and live not in self._accessed:
                self._accessed.add(live)
                # A link shows only that it was followed. If its target is new, that was to write.
                if not (stat.S_ISLNK(status.st_mode) and self._has_changed(live)):
                    self.read.add(Path(live))
                    if stat.S_ISLNK(status.st_mode) and live not in self._guessed:
                        self.data.note_read(Path(live))
        self.delivery.deliver(written, last)
        self._link_newcomers(Path(live) for live, status in written.items() if stat.S_ISDIR(status.st_mode))

    def written(self) -> set[Path]:
        """What trials have written, and what they may have written through a link."""
        links = (path for path in self.read - self.data.as_read.keys() if self.path_of(path).is_symlink())
        return self.delivery.written | set(filter(self._has_changed, links))

    def _has_changed(self, live: Path | str) -> bool:
        with suppress(OSError):
            return os.stat(live).st_mtime_ns > self._taken
        return False

    def remove(self) -> None:
        links = (Path(name) for name in self._accessed if self.delivery.ledger.links.get(name))
        self.delivery.clear(links)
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
            self.delivery.place(folder)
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
        leads_to = live
        if os.path.islink(live):  # one of the user's that leads within the tree must lead within the copy
            leads_to, text = Path(os.path.realpath(live)), live.readlink()
            if leads_to.is_relative_to(self.live_top):
                is_plain = not text.is_absolute() and ".." not in text.parts  # as `latest` names a checkpoint
                leads_to = text if is_plain else self.path_of(leads_to)
        self.path_of(live).symlink_to(leads_to)
        self.delivery.may_replace(live, if_unedited=False)
        self._mark(live)

    def _mark(self, live: Path) -> None:
        """With its time of last access put back to zero, a file shows whether any program has read it."""
        path = self.path_of(live)
        os.utime(path, ns=(0, path.lstat().st_mtime_ns), follow_symlinks=False)
        self.delivery.place(live)

    def _link_newcomers(self, made_by_trials: Iterable[Path]) -> None:
        """Data that arrives later, or a file that tells trials to stop, but nothing that could be code."""
        placed, links = self.delivery.ledger.placed, self.delivery.ledger.links
        # A trial that has put a new folder in place of a link doesn't want the old files back.
        new = [path for path in made_by_trials if links.keys().isdisjoint(map(str, (path, *path.parents)))]
        for folder in (*self._open_folders, *new):
            with suppress(OSError):
                for live in folder.iterdir():
                    if str(live) in placed or live in self.delivery.written or live.suffix == ".linking":
                        continue
                    is_code = is_written_by_hand(live.name) or live.name == "__pycache__"
                    if not is_code and not os.path.lexists(self.path_of(live)):
                        self._link(live)


def finish_abandoned(root: Path) -> None:
    """Deliver what is left in the snapshots of runners that were killed, whose locks nobody holds."""
    if not (git_folder := ask_git(root, "rev-parse", "--absolute-git-dir")):
        return
    prefix = Path(git_folder, SNAPSHOTS)
    for lock in prefix.parent.glob(f"{prefix.name}*/lock"):
        # One that can't be delivered now stays for the next launch.
        with (
            suppress(filelock.Timeout, OSError),
            filelock.FileLock(prefix.with_name("lock")),
            filelock.FileLock(lock, timeout=0),
        ):
            if not (lock.parent / LEDGER).exists():  # no trial ran in it
                shutil.rmtree(lock.parent)
                continue
            delivery = Delivery.left_in(lock.parent)
            if Path(delivery.ledger.base).parent == lock.parent:  # or else the repository is a copy
                delivery.deliver(delivery.survey()[0], last=True)
                delivery.clear()


def _claim_folder(prefix: Path) -> tuple[Path, filelock.BaseFileLock]:
    """A new folder, locked."""
    home = prefix.parent
    home.mkdir(exist_ok=True)
    with filelock.FileLock(home / "lock"):
        folder = Path(tempfile.mkdtemp(prefix=prefix.name, dir=home))
        lock = filelock.FileLock(folder / "lock", thread_local=False)
        lock.acquire()
    return folder, lock


def _reads_leave_a_trace(probe: Path) -> bool:
    """They don't on a disk mounted with `noatime`, nor on most network disks."""
    probe.write_bytes(b"?")
    os.utime(probe, ns=(0, probe.stat().st_mtime_ns))
    probe.read_bytes()
    return probe.stat().st_atime_ns > 0
