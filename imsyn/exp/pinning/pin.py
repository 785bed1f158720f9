"""What a launch's trials are credited to: a commit, and all that they used which the commit doesn't hold."""

import os
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from imsyn.core.files import write_atomically
from imsyn.exp.design.spec import Spec
from imsyn.exp.pinning.checkout import Checkout
from imsyn.exp.pinning.digests import Watch, digest_of, files_under
from imsyn.exp.pinning.install import Install, install_steps
from imsyn.exp.pinning.inventory import Inventory, can_matter
from imsyn.exp.pinning.packages import find_packages
from imsyn.exp.pinning.sources import Sources
from imsyn.exp.tasks.function import BUILT_IN
from imsyn.record.manifest import Code, Launch

WHOLE_INPUT_BYTES = 2 * 10**9


class Usage(Struct):
    """What trials have been seen to use, beyond the committed code."""

    digests: dict[str, str] = {}
    unpinned: set[str] = set()
    written: set[str] = set()  # and so not to be compared later, even if they were read too
    uncommitted: bool = False  # whether one is a tracked file that has been edited

    def add_to(self, launch: Launch, code: Code) -> list[str]:
        """Returns the files that the launch knows with other bytes, as two machines may have."""
        digests = self.digests | launch.digests
        launch.digests = {name: digests[name] for name in sorted(digests.keys() - self.written)}
        launch.unpinned = sorted(self.unpinned | (set(launch.unpinned) - self.written))
        code.dirty |= self.uncommitted
        return [name for name, digest in self.digests.items() if launch.digests.get(name, digest) != digest]


class Pin:
    """The working tree, the inputs and the packages that they import, as they are now."""

    def __init__(
        self, checkout: Checkout, command: str, inputs: dict[str, Path], checked: Iterable[str] = ()
    ) -> None:
        """`command` says how trials are started, and `checked` names the inputs that have a checksum."""
        self.checkout, top = checkout, checkout.top
        self.inventory = Inventory(checkout)
        files = self.inventory.copied | self.inventory.nested.keys() | checkout.code_files
        self.tree_watch = Watch({top / name: name for name in files if not (top / name).is_dir()})
        self.code = checkout.code()
        self._patch = checkout.patch() if checkout.head else b""
        sources = Sources(self.inventory, command)
        self.packages, self.named = find_packages(self.inventory, sources.imported), sources.named()
        self.submodules = set(checkout.submodules(checkout.head).values())
        self.inputs = inputs
        self._nested = {folder: checkout.digest(folder) for folder in set(self.inventory.nested.values())}
        self._digests: dict[str, str] = {}

        checked = set(checked)
        loose = {f"input {name}": path for name, path in inputs.items() if name not in checked}
        loose |= {f"package {name}": path for name, path in self.packages.outside.items()}
        self.at_start = Usage(
            {name: digest_of(path, WHOLE_INPUT_BYTES) for name, path in loose.items()},
            {name for name, path in loose.items() if not self._is_committed(path)},
        )
        uncommitted = checkout.changed_code(checkout.head) if checkout.head else set()
        self.at_start.digests |= {
            name: checkout.digest(name) for name in uncommitted if not os.path.isabs(name)
        }

    def begin(self, launch: Launch, patch_file: Path) -> None:
        """Record what is known before any trial has run, and keep what is uncommitted."""
        self.at_start.add_to(launch, self.code)
        if self._patch:
            write_atomically(patch_file, self._patch)

    def has_code(self, code: Code | None) -> bool:
        """As far as the commit and what was uncommitted can tell."""
        if not (code and code.commit):
            return True
        return self.checkout.has(code.commit) and self.checkout.holds(code.commit, code.changes)

    def differences(self, code: Code | None, digests: dict[str, str]) -> list[str]:
        """What is not as it was for a launch. Code that was never pinned can't be told from any other."""
        checkout, names = self.checkout, set()
        if code and code.commit:
            if not checkout.has(code.commit):
                return ["the commit itself, which this repository lacks"]
            if not checkout.holds(code.commit, code.changes):
                names = checkout.changed_code(code.commit)
                if not names and not digests:
                    return ["what was then uncommitted"]
        now = self.at_start.digests
        return sorted(
            name
            for name in names | digests.keys()
            if digests.get(name) != (now.get(name) or checkout.digest(name))
        )

    def usage(self, read: Iterable[str], written: Iterable[str], copies: Path | None = None) -> Usage:
        """From the files that trials read and wrote. `copies` is the top of the snapshot that they ran in."""
        checkout, inventory = self.checkout, self.inventory
        usage = Usage(written=set(written) - checkout.code_files)
        for name in filter(str.isprintable, read):  # a manifest holds only text
            path = Path(os.path.normpath(checkout.top / name))
            if folder := inventory.nested.get(name):
                usage.digests[folder] = self._nested[folder]
                usage.unpinned.update({folder} - self.submodules)
            elif name in checkout.code_files:
                if path.is_symlink() and not path.resolve().is_relative_to(
                    checkout.top
                ):  # a committed link to data
                    usage.unpinned.add(name)
            elif not checkout.in_notebook(name) and can_matter(path, name) and not self._is_input(path):
                if not path.is_dir():
                    frozen = copies / name if copies and name in inventory.copied else path
                    usage.digests[name] = self._digests.get(name) or digest_of(frozen)
                if name not in inventory.in_git:
                    usage.unpinned.add(name + "/" * path.is_dir())
                usage.uncommitted |= name in checkout.modified
        self._digests |= usage.digests
        return usage

    def install(self, spec: Spec | None = None) -> Install:
        if spec and spec.install is not None:
            return Install(spec.install)
        needs = {"torch"} if spec and spec.task in BUILT_IN else set()
        return install_steps(self.checkout, self.packages.installed | needs)

    def watch_beyond_tree(self, inputs: Iterable[str]) -> Watch:
        """Over the packages from outside, and the inputs named."""
        files = {
            file: f"package {name}"
            for name, path in self.packages.outside.items()
            for file in files_under(path)
        }
        for name in inputs:
            path = self.inputs[name]
            its_files = files_under(path)
            folders = {file.parent for file in its_files if file != path}  # which change as files are added
            files |= dict.fromkeys([path, *its_files, *folders], f"input {name}")
        return Watch(files)

    def _is_input(self, path: Path) -> bool:
        return any(path.is_relative_to(os.path.normpath(each)) for each in self.inputs.values())

    def _is_committed(self, path: Path) -> bool:
        top, kept = self.checkout.top, self.checkout.tracked - self.checkout.modified
        return path.is_relative_to(top) and all(
            file.relative_to(top).as_posix() in kept for file in files_under(path)
        )
