"""Runs an experiment in a new clone of a pinned commit, as a reader would.

The pinned code is driven through `imsyn exp run` and read back from the run folder that it writes. Those two
hold still between versions, so this works even where the pinned code includes an older imsyn.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec

from imsyn.core.files import user_path
from imsyn.core.git import ask_git, git
from imsyn.core.privacy import scrub
from imsyn.core.problems import Failure
from imsyn.core.yamlfile import dump_yaml
from imsyn.exp.design.spec import Spec
from imsyn.exp.pinning.checkout import Checkout
from imsyn.exp.pinning.pin import Pin
from imsyn.exp.pinning.threads import VARIABLES, thread_variables
from imsyn.record.folder import list_runs
from imsyn.record.manifest import Code
from imsyn.record.results import Results


class CouldNotRun(Exception):
    """With the reason, fit to be published."""


@dataclass(frozen=True)
class Clone:
    notebook: Path
    env: dict[str, str]

    def run(self, spec: Spec, options: list[str], threads: str | None) -> Results:
        shutil.rmtree(self.notebook / "runs", ignore_errors=True)
        file = self.notebook / "site_src/experiment.yaml"
        file.write_text(dump_yaml(msgspec.to_builtins(spec)), encoding="utf-8")
        env = self.env
        if threads:
            env = {name: value for name, value in env.items() if name not in VARIABLES}
            env |= thread_variables(threads)
        command = [sys.executable, "-m", "imsyn", "exp", "run", str(file), *options]
        done = subprocess.run(command, cwd=self.notebook, env=env, capture_output=True, text=True)
        runs = [Results.read(run) for run in list_runs(self.notebook)]
        if not runs or not runs[0].finished:
            raise CouldNotRun(scrub(" ".join(done.stderr.split()), self.notebook)[-500:])
        return runs[0]


@contextmanager
def cloned(checkout: Checkout, code: Code, experiment: str) -> Iterator[Clone]:
    with tempfile.TemporaryDirectory() as temporary:
        top = Path(temporary).resolve() / checkout.top.name
        try:
            git(checkout.top, "clone", "--quiet", "--shared", "--no-checkout", ".", str(top))
            if origin := ask_git(checkout.top, "remote", "get-url", "origin"):
                git(top, "remote", "set-url", "origin", origin)  # a submodule's address may be relative to it
            git(top, "checkout", "--quiet", "--detach", code.commit or "")
            _fetch_submodules(top, checkout.top)
        except Failure as failure:
            raise CouldNotRun(scrub(failure.problems[0].message, top)[-500:]) from None
        notebook = top / code.folder
        (notebook / "site_src").mkdir(parents=True, exist_ok=True)  # which marks it as the root
        yield Clone(notebook, _environment(checkout, top, experiment))


def _fetch_submodules(clone: Path, original: Path) -> None:
    """From the author's own copies where those have the commit, which needs no network."""
    for name, path in Checkout(clone).submodules("HEAD").items():
        if not (commit := ask_git(clone, "rev-parse", f"HEAD:{path}")):
            continue  # it is listed, but was removed
        update = ["submodule", "--quiet", "update", "--init", "--", path]
        if (original / path / ".git").exists() and Checkout(original / path).has(commit):
            git(clone, "config", f"submodule.{name}.url", str(original / path))
            update = ["-c", "protocol.file.allow=always", *update]
        git(clone, *update)
        _fetch_submodules(clone / path, original / path)


def _environment(checkout: Checkout, clone: Path, experiment: str) -> dict[str, str]:
    """Whatever is installed from the working tree must be found in the clone first."""

    def moved(path: Path) -> Path:
        return clone / path.relative_to(checkout.top) if path.is_relative_to(checkout.top) else path

    given = [Path(each) for each in os.environ.get("PYTHONPATH", "").split(os.pathsep) if each]
    paths = map(moved, [*given, *sorted(Pin(checkout, experiment, inputs={}).packages.roots)])
    env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))}
    if data := env.get("IMSYN_DATA"):
        env["IMSYN_DATA"] = str(user_path(Path.cwd(), data).resolve())
    return env
