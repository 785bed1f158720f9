"""A page's Replicate text, pasted into a shell in a new folder and environment, gives the page's numbers.

git is told that example.org is a folder, and pip to use no index, so nothing leaves this machine.
"""

import ensurepip
import os
import shutil
import sysconfig
import venv
from pathlib import Path

import pytest
from lab import REPOSITORY, Lab, text

HOST = "https://example.org/"
TASK = """
    import random
    import mylib

    def train(trial):
        return score(trial.seed)

    def score(seed):
        return random.Random(seed).random() * mylib.RATE * int(open("../module/rate.txt").read())
"""
SCRIPT = """
    import os, sys
    import imsyn
    os.chdir(sys.argv[1])
    sys.path.append(".")
    from task import score

    with imsyn.run("script", metric="score", goal="max") as run:
        for seed in (42, 43):
            with run.trial(seed) as trial:
                trial.log(score=score(seed))
"""
PROJECT = """
    [build-system]
    requires = ["hatchling"]
    build-backend = "hatchling.build"
    [project]
    name = "mylib"
    version = "1"
    [tool.hatch.build]
    dev-mode-dirs = ["src"]
"""


@pytest.fixture
def new_environment(tmp_path, monkeypatch):
    """Makes one that has imsyn's dependencies at hand, in place of an index, but not imsyn."""
    libraries, forge = tmp_path / "libraries", tmp_path / "forge"
    libraries.mkdir()
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if "imsyn" not in path.name:
            (libraries / path.name).symlink_to(path)
    pip = next(Path(ensurepip.__file__).parent.glob("_bundled/pip-*.whl"), "")  # if this Python has none
    for name in ("imsyn", "templates", "static"):
        shutil.copytree(
            REPOSITORY / name, forge / "imsyn" / name, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(REPOSITORY / name, forge / "imsyn")
    Lab(forge / "imsyn").commit()
    settings = {
        "GIT_CONFIG_PARAMETERS": f"'url.{forge}/.insteadOf={HOST}' 'protocol.file.allow=always'",
        "PIP_NO_INDEX": "1",
        "PIP_NO_BUILD_ISOLATION": "0",  # which pip takes to mean none
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)

    def make(name):
        venv.create(folder := tmp_path / f"{name}-env", symlinks=True)
        (next(folder.glob("lib/*/site-packages")) / "libraries.pth").write_text(f"{libraries}\n{pip}\n")
        (folder / "bin/pip").write_text('#!/bin/sh\nexec python -m pip "$@"\n')
        (folder / "bin/pip").chmod(0o755)
        path = [each for each in os.get_exec_path() if not Path(each, "imsyn").exists()]
        return os.environ | {"PATH": os.pathsep.join([str(folder / "bin"), *path])}

    return make


def test_replicate_works_when_pasted(lab, new_environment, tmp_path):
    module = Lab(tmp_path / "forge/module")
    module.write("rate.txt", "7")
    module.commit()
    lab.write("pyproject.toml", PROJECT)
    lab.write("src/mylib/__init__.py", "RATE = 3")
    lab.write("study/task.py", TASK)
    lab.write("study/scripts/loop.py", SCRIPT)
    lab.commit()
    lab.git("submodule", "add", f"{HOST}module")
    lab.git("init", "--bare", str(tmp_path / "forge/lab"))
    lab.git("remote", "add", "origin", f"{HOST}lab")
    commit = lab.commit()

    # The notebook is in a subfolder, and neither it nor the experiment is in the pinned commit.
    study, env = Lab(lab.root / "study"), new_environment("author")
    study.write("demo.yaml", "name: runner\ntask: task.py:train\nmetric: score\ngoal: max\nreplicates: 2\n")
    lab.command("pip", "install", f"git+{HOST}imsyn", "-e", ".", env=env)
    assert "can't install imsyn" not in study.exp("run", "demo.yaml", env=env).output
    study.command("python", study.root / "scripts/loop.py", study.root, env=env, cwd=study.root / "scripts")
    scores = [f"{seed},{metrics['score']}" for (_, seed), metrics in study.runs()[0].metrics.items()]
    study.write("old.csv", "\n".join(["seed,score", *scores]))
    options = ["--metric", "score", "--goal", "max", "--commit", commit, "--experiment", "demo.yaml"]
    study.exp("import", "old.csv", "--name", "import", *options, env=env)
    lab.write("src/mylib/__init__.py", "RATE = 1000")
    lab.git("commit", "-am", "Move on")
    lab.git("push", "origin", "main")

    assert len(study.runs()) == 3
    for run in study.runs():
        name, page = run.manifest["name"], study.page(run.publish())
        pasted = "\n".join(block.get_text() for block in page.select("#_replicate pre"))
        (tmp_path / name).mkdir()
        lab.command("sh", "-ec", pasted, cwd=tmp_path / name, env=new_environment(name))
        reader = Lab(tmp_path / name / "lab/study")
        (again,) = reader.runs()
        assert again.metrics == run.metrics and not again.manifest["code"]["dirty"]
        assert text(reader.page(again.publish()).select_one(".results")) == text(page.select_one(".results"))


def test_what_a_repository_does_not_declare_is_installed_as_it_was_here(lab):
    experiment = "name: demo\ntask: task.py:train\nmetric: score\ngoal: max\n"
    run = lab.train(experiment, "import json, bs4\ndef train(trial): return 1", commit=True)
    assert "pip install beautifulsoup4==" in run.manifest["install"]
    assert ("Replicate can't install imsyn" in lab.last.output) != ("git+" in run.manifest["install"])
