"""Pushes a built site to a remote's gh-pages branch, without touching the working tree or the index."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from imsyn.core.git import ask_git, git, public_address
from imsyn.core.problems import Failure, Problem, error, raise_if_errors
from imsyn.record.folder import RunFolder
from imsyn.record.manifest import read_manifest
from imsyn.site.notebook import Notebook
from imsyn.site.reading.config import CONFIG
from imsyn.site.reading.outline import CONTENTS
from imsyn.site.writing.build import build

BRANCH = "refs/heads/gh-pages"
MAX_SITE_BYTES = 10**9  # GitHub Pages' limit
MAX_FILE_BYTES = 100 * 2**20  # GitHub's


@dataclass(frozen=True)
class Publication:
    problems: list[Problem]
    changes: dict[str, str]  # every file, and whether it is new, changed, unchanged or removed
    commit: str | None  # None if nothing was pushed


def publish(root: Path, remote: str, dry_run: bool) -> Publication:
    if remote not in (ask_git(root, "remote") or "").split():
        hint = f"Add it: `git remote add {remote} ADDRESS`."
        raise Failure(error(f"there is no git remote called `{remote}`", hint))
    with tempfile.TemporaryDirectory() as temporary:
        site = Path(temporary, "site")
        notebook = Notebook(root)  # what goes public owes nothing to an earlier build
        report = build(notebook, site)
        tips = _fetch_tips(root, remote)
        parent = tips.pop(BRANCH, None)
        raise_if_errors(
            [*report.warnings, *_too_large(site, report.files), *_unreachable(notebook, remote, tips)]
        )

        before = _files_of(root, parent) if parent else {}
        paths = "".join(f"{_quoted(str(site / name))}\n" for name in report.files)
        hashing = ["hash-object", "--no-filters", "--stdin-paths", *([] if dry_run else ["-w"])]
        after = {name: before[name] for name in ["CNAME"] if name in before}
        after |= zip(report.files, git(root, *hashing, stdin=paths).split(), strict=True)
        changes = {name: _change(before.get(name), after.get(name)) for name in sorted(before | after)}
        if dry_run or before == after:
            return Publication(report.warnings, changes, None)
        commit = _commit(root, after, parent, Path(temporary, "index"))
    git(root, "push", "--quiet", remote, f"{commit}:{BRANCH}")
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
    address = public_address(git(root, "config", f"remote.{remote}.url"))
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


def _too_large(site: Path, files: list[str]) -> Iterator[Problem]:
    sizes = {name: (site / name).stat().st_size for name in files}
    for name, size in sizes.items():
        if size > MAX_FILE_BYTES:
            message = f"{name} is {size / 2**20:,.0f} MB, and GitHub takes no file over 100 MB"
            yield error(message, "Move it to work/.")
    if (total := sum(sizes.values())) > MAX_SITE_BYTES:
        message = f"the site is {total / 10**9:.2f} GB, and GitHub Pages takes 1 GB"
        yield error(message, "Archive runs, or thin their files.")


def _files_of(root: Path, commit: str) -> dict[str, str]:
    entries = filter(None, git(root, "ls-tree", "-rz", "--full-tree", commit).split("\0"))
    return {name: about.split()[2] for about, name in (entry.split("\t", 1) for entry in entries)}


def _commit(root: Path, files: dict[str, str], parent: str | None, index: Path) -> str:
    env = {"GIT_INDEX_FILE": str(index)}
    top = Path(git(root, "rev-parse", "--show-toplevel"))
    entries = "".join(f"100644 {blob}\t{name}\0" for name, blob in files.items())
    git(top, "update-index", "-z", "--index-info", stdin=entries, env=env)
    if not ask_git(root, "config", "user.email"):  # as on a fresh CI machine
        for role in ("AUTHOR", "COMMITTER"):
            env |= {f"GIT_{role}_NAME": "imsyn", f"GIT_{role}_EMAIL": "imsyn@noreply.invalid"}
    head = ask_git(root, "rev-parse", "--short", "HEAD")
    message = f"Publish the notebook{f' at {head}' if head else ''}"
    tree, parents = git(top, "write-tree", env=env), ["-p", parent] if parent else []
    return git(top, "commit-tree", tree, *parents, "-m", message, env=env)


def _change(before: str | None, after: str | None) -> str:
    return "new" if not before else "removed" if not after else "unchanged" if before == after else "changed"


def _quoted(path: str) -> str:
    return '"' + path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
