"""Pushes a built site to a remote's gh-pages branch, without touching the working tree or the index."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from imsyn.core.git import ask_git, git, remote_address
from imsyn.core.problems import Failure, Problem, error, raise_if_errors
from imsyn.record.folder import RunFolder
from imsyn.record.manifest import read_manifest
from imsyn.record.provenance import names_text
from imsyn.site.notebook import Notebook
from imsyn.site.reading.config import CONFIG
from imsyn.site.reading.outline import CONTENTS
from imsyn.site.writing.build import build
from imsyn.site.writing.live_site import Files, LiveSite

BRANCH = "refs/heads/gh-pages"
MAX_SITE_BYTES = 10**9  # GitHub Pages' limit
MAX_FILE_BYTES = 100 * 2**20  # GitHub's
LFS_POINTER = b"version https://git-lfs.github.com/spec/"


@dataclass(frozen=True)
class Publication:
    problems: list[Problem]
    changes: dict[str, str]  # every file, and whether it is new, changed, unchanged or removed
    commit: str | None  # None if nothing was pushed


def publish(root: Path, remote: str, dry_run: bool, force: bool = False) -> Publication:
    """`force` replaces the live site whatever would be lost."""
    if remote not in (ask_git(root, "remote") or "").split():
        hint = f"Add it: `git remote add {remote} ADDRESS`."
        raise Failure(error(f"there is no git remote called `{remote}`", hint))
    with tempfile.TemporaryDirectory() as temporary:
        site = Path(temporary, "site")
        notebook = Notebook(root)  # what goes public owes nothing to an earlier build
        report = build(notebook, site)
        tips = _fetch_tips(root, remote)
        live = LiveSite(root, remote, tips.pop(BRANCH, None))
        faults = [*_unfit_files(site, report.files), *_unreachable(notebook, remote, tips)]
        raise_if_errors([*report.warnings, *faults])

        paths = "".join(f"{_quoted(str(site / name))}\n" for name in report.files)
        hashing = ["hash-object", "--no-filters", "--stdin-paths", *([] if dry_run else ["-w"])]
        blobs = git(root, *hashing, stdin=paths).split()
        built = {name: f"100644 {blob}" for name, blob in zip(report.files, blobs, strict=True)}
        if not force:
            raise_if_errors(live.dangers(built, tips.values()))
        kept = {name: blob for name, blob in live.others.items() if name == "CNAME" or not force}
        before, after = live.files, kept | built
        changes = {name: _change(before.get(name), after.get(name)) for name in sorted(before | after)}
        if dry_run:
            return Publication(report.warnings, changes, None)
        commit = None
        if before != after:
            message = live.commit_message(kept.keys() - built.keys())
            commit = _commit(root, after, live.tip, message, Path(temporary, "index"))
            git(root, "push", "--quiet", remote, f"{commit}:{BRANCH}")
    live.remember(commit or live.tip or "")
    return Publication(report.warnings, changes, commit)


def _fetch_tips(root: Path, remote: str) -> dict[str, str]:
    """The remote's branches and tags as they are now, with their history at hand."""
    listing = git(root, "ls-remote", "--heads", "--tags", "--refs", remote)
    tips = {ref: commit for commit, ref in map(str.split, listing.splitlines())}
    deepen = ["--unshallow"] if git(root, "rev-parse", "--is-shallow-repository") == "true" else []
    if tips:
        git(root, "fetch", "--quiet", "--no-tags", "--stdin", *deepen, remote, stdin="\n".join(tips) + "\n")
    return tips


def _unreachable(notebook: Notebook, remote: str, tips: dict[str, str]) -> Iterator[Problem]:
    root, step = notebook.root, notebook.engine.reader()
    address = remote_address(root, remote)
    public = set(
        git(root, "rev-list", "--stdin", stdin="\n".join(tips.values()) + "\n").split() if tips else []
    )
    for run in step.gather(CONTENTS, "run"):
        manifest = read_manifest(file := RunFolder(root / run.path).manifest)
        for code in filter(None, (manifest.code, *(event.code for event in manifest.history))):
            if code.commit is None or code.commit in public:
                continue
            local = ask_git(root, "rev-parse", "--verify", f"{code.commit}^{{commit}}")
            repo = step.get(CONFIG).repo or code.repo
            elsewhere = repo != address and (local is None or (repo and address))
            if local not in public and not elsewhere:
                message = f"this run pins commit {code.commit[:7]} and `{remote}` lacks it"
                hint = "Readers couldn't check it out. Push that commit first, or unpublish the run."
                yield error(message, hint, file)


def _unfit_files(site: Path, files: list[str]) -> Iterator[Problem]:
    sizes = {name: (site / name).stat().st_size for name in files}
    for name, size in sizes.items():
        if size > MAX_FILE_BYTES:
            message = f"{name} is {size / 2**20:,.0f} MB, and GitHub takes no file over 100 MB"
            yield error(message, "Move it to work/.")
    pointers = [
        name
        for name, size in sizes.items()
        if size < 1024 and (site / name).read_bytes().startswith(LFS_POINTER)
    ]
    if pointers:
        message = f"Git LFS has left only pointers in place of {names_text(pointers)}"
        yield error(message, "Run `git lfs pull`. In a workflow, give actions/checkout `lfs: true`.")
    if (total := sum(sizes.values())) > MAX_SITE_BYTES:
        message = f"the site is {total / 10**9:.2f} GB, and GitHub Pages takes 1 GB"
        yield error(message, "Archive runs, or thin their files.")


def _commit(root: Path, files: Files, parent: str | None, message: str, index: Path) -> str:
    env = {"GIT_INDEX_FILE": str(index)}
    top = Path(git(root, "rev-parse", "--show-toplevel"))
    entries = "".join(f"{blob}\t{name}\0" for name, blob in files.items())
    git(top, "update-index", "-z", "--index-info", stdin=entries, env=env)
    if not ask_git(root, "config", "user.email"):  # as on a fresh CI machine
        for role in ("AUTHOR", "COMMITTER"):
            env |= {f"GIT_{role}_NAME": "imsyn", f"GIT_{role}_EMAIL": "imsyn@noreply.invalid"}
    tree, parents = git(top, "write-tree", env=env), ["-p", parent] if parent else []
    return git(top, "commit-tree", tree, *parents, stdin=message, env=env)


def _change(before: str | None, after: str | None) -> str:
    return "new" if not before else "removed" if not after else "unchanged" if before == after else "changed"


def _quoted(path: str) -> str:
    return '"' + path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
