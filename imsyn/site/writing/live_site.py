"""The site as it stands on the remote: who wrote each file, and whether this checkout may take it down.

Its history says so. Each of imsyn's commits there names the commit that it was built from, and the files of
others that it kept.
"""

import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from imsyn.core.files import write_atomically
from imsyn.core.git import ask_git, git
from imsyn.core.problems import Problem, error
from imsyn.notes.front_matter import publication_of
from imsyn.record.provenance import names_text
from imsyn.site.checking.links import GENERATED_PAGES
from imsyn.site.reading.sources import Source, source_of

Files = dict[str, str]  # each file's mode and blob, by its path

_SUBJECT = "Publish the notebook"
_OF_ANY_SITE = {"CNAME", ".nojekyll", "README.md", "LICENSE"}
_VERSIONS_TRIED = 50
_OR_FORCE = "or pass --force if that is what you mean."


class LiveSite:
    def __init__(self, root: Path, remote: str, tip: str | None) -> None:
        self.root, self.tip = root, tip
        self.files = self._files_of(tip)
        self._last = tip and git(root, "log", "-1", "--format=%H", f"--grep=^{_SUBJECT}", tip, "--")
        self._message = git(root, "log", "-1", "--format=%B", self._last, "--") if self._last else ""
        ours = self._files_of(self._last)
        kept = {"CNAME", *map(json.loads, re.findall(r'(?m)^Kept: (".*")$', self._message))}
        self.others = {
            name: blob for name, blob in self.files.items() if name in kept or ours.get(name) != blob
        }
        """The files that imsyn didn't write, or that somebody has changed since."""
        # Each working tree remembers the site that it last built, since git may not hold all its pages.
        self._note = Path(git(root, "rev-parse", "--absolute-git-dir"), "imsyn", "published", remote)

    def dangers(self, built: Files, tips: Collection[str]) -> Iterator[Problem]:
        """Every loss that publishing these files would cause, and that the author has not asked for."""
        if not self._last and (theirs := self.others.keys() - _OF_ANY_SITE):
            message = f"gh-pages holds a site that imsyn didn't write: {names_text(theirs)}"
            yield error(message, f"Publish to another remote, {_OR_FORCE}")
            return
        overwritten = {name for name, blob in self.others.items() if built.get(name, blob) != blob}
        if overwritten := overwritten - _OF_ANY_SITE:
            message = f"this would overwrite what somebody else put on gh-pages: {names_text(overwritten)}"
            yield error(message, f"Make their change in the notebook, {_OR_FORCE}")
        going = self.files.keys() - built.keys() - self.others.keys()
        built_here = self._built_here()
        if lost := self._not_unpublished(going - built_here) | self._put_aside(going & built_here):
            message = (
                f"the live site has what this checkout lacks, and it would be removed: {names_text(lost)}"
            )
            hint = f"Pull it, or have it committed (does .gitignore leave it out?), {_OR_FORCE}"
            yield error(message, hint)
        elif undone := self._would_undo(tips):
            message = f"the live site was built from a later commit, which changed {names_text(undone)}"
            yield error(message, f"Pull or merge that first, {_OR_FORCE}")

    def commit_message(self, kept: Collection[str]) -> str:
        head = ask_git(self.root, "rev-parse", "--short=12", "HEAD")
        trailers = (f"Kept: {json.dumps(name)}" for name in sorted(kept) if name != "CNAME")
        return "\n".join([_SUBJECT + (f" at {head}" if head else ""), "", *trailers])

    def remember(self, commit: str) -> None:
        """Note that this working tree builds the site which a commit holds."""
        write_atomically(self._note, commit.encode())

    def _built_here(self) -> set[str]:
        commit = self._note.read_text() if self._note.exists() else ""
        return set(self._files_of(ask_git(self.root, "rev-parse", "--verify", f"{commit}^{{commit}}")))

    def _not_unpublished(self, going: set[str]) -> set[str]:
        """Of files that were published from elsewhere, those that are only missing here."""
        pages = {source for name in going if (source := _source_of_page(name))}
        lost = {source.path for source in pages if not self._was_unpublished(source)}
        # A page that stays may still lose figures that git ignores.
        parts = [name for name in going if (run := source_of(name)) and run not in pages]
        parts += (name.removeprefix("linked/") for name in going if name.startswith("linked/"))
        return lost | self._ignored([name for name in parts if not (self.root / name).exists()])

    def _put_aside(self, going: set[str]) -> set[str]:
        """Of pages that this working tree built, those that only a stash or another branch has now."""
        pages = {source for name in going if (source := _source_of_page(name))}
        elsewhere = ["log", "-1", "--format=%H", "--full-history", "--branches", "--glob=refs/stash*", "--"]
        return {
            source.path
            for source in pages
            if not (self.root / source.notes).exists()
            and not self._was_unpublished(source)
            and not ask_git(self.root, "log", "-1", "--format=%H", "--", source.notes)
            and ask_git(self.root, *elsewhere, source.notes)
        }

    def _was_unpublished(self, source: Source) -> bool:
        """Whether this checkout once had the page as published, and so lacks it by somebody's choice."""
        commits = (
            ask_git(self.root, "log", f"-{_VERSIONS_TRIED}", "--format=%H", "--", source.notes) or ""
        ).split()
        archived = source.kind == "run" and any(self.root.glob(f"runs/_*/{source.id}"))
        if (self.root / source.notes).exists() or archived:
            if not commits:
                return True  # git never had it, so only its author does
        elif (
            self._ignored([source.notes])
            or (ask_git(self.root, "ls-files", "-t", "--", source.notes) or "")[:1] == "S"
        ):
            return False  # left out by .gitignore, or by a sparse checkout
        versions = (ask_git(self.root, "show", f"{commit}:./{source.notes}") for commit in commits)
        return any(_is_published(source, text) for text in versions if text is not None)

    def _would_undo(self, tips: Collection[str]) -> set[str]:
        """What the live site's own source has changed in the notebook, and this checkout has not."""
        named = re.match(rf"{_SUBJECT} at (\w+)", self._message)
        source = named and ask_git(self.root, "rev-parse", "--verify", f"{named[1]}^{{commit}}")
        base = source and ask_git(self.root, "merge-base", source, "HEAD")
        if not source or not base or base == source:
            return set()
        others = "".join(f"^{tip}\n" for tip in tips)
        if git(self.root, "rev-list", "-1", source, "--stdin", "--not", "--branches", stdin=others):
            return set()  # no branch has it: it was amended or dropped on purpose

        def changed(*commits: str) -> set[str]:
            options = ["--name-only", "--no-renames", "--relative", "-z"]
            return set(git(self.root, "diff", *options, *commits, "--", "runs", "site_src").split("\0")[:-1])

        return changed(base, source) - changed(base)

    def _ignored(self, names: list[str]) -> set[str]:
        listed = ask_git(self.root, "check-ignore", "-z", "--stdin", stdin="\0".join(names)) if names else ""
        return set((listed or "").split("\0")[:-1])

    def _files_of(self, commit: str | None) -> Files:
        listing = git(self.root, "ls-tree", "-rz", "--full-tree", commit) if commit else ""
        return {
            name: f"{mode} {blob}" for mode, blob, name in re.findall(r"(\d+) \w+ (\w+)\t([^\0]*)\0", listing)
        }


def _source_of_page(name: str) -> Source | None:
    """What a file of the site would have been made from, if it is a page of its own."""
    if (
        name in GENERATED_PAGES
        or name == "index.html"
        or name.startswith("linked/")
        or not name.endswith(".html")
    ):
        return None
    source = source_of(name if name.startswith("runs/") else f"site_src/{name.removesuffix('.html')}.md")
    return source if source and source.url == name else None


def _is_published(source: Source, notes: str) -> bool:
    front = publication_of(notes.removeprefix("\ufeff").replace("\r\n", "\n"))
    return not front.draft and (source.kind != "run" or front.published is not None)
