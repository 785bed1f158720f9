"""Which code a run was made on, and running it again from there."""

import pytest
from lab import EXPERIMENT, TASK, text

from imsyn.core.git import public_address, remote_address

SMALL = "name: demo\ntask: task.py:train\nmetric: score\ngoal: max\nreplicates: 2\n"


@pytest.mark.parametrize(
    ("remote", "public"),
    [
        ("https://user:TOKEN@example.org/lab.git", "https://example.org/lab"),
        ("git@github.com:me/lab.git", "https://github.com/me/lab"),
        ("ssh://git@ssh.github.com:443/me/lab.git", "https://github.com/me/lab"),
        ("https://example.org/lab.git?token=TOKEN", "https://example.org/lab"),
        ("git@github.com-work:a/b", "https://github.com/a/b"),
        ("org-1@github.com:a/b.git", "https://github.com/a/b"),
        ("git@ssh.dev.azure.com:v3/org/project/lab", "https://dev.azure.com/org/project/_git/lab"),
        ("git@gitlab.example.org:a/b.git", "https://gitlab.example.org/a/b"),
        ("git@work:a/b", None),
        ("ada@cluster.example.org:lab.git", None),
        ("https://git.corp/lab", None),
        ("/home/ada/lab.git", None),
    ],
)
def test_a_remote_is_recorded_as_its_public_address_or_not_at_all(remote, public):
    assert public_address(remote) == public


def test_an_alias_of_a_remote_is_spelt_out_and_a_mirror_is_not(lab):
    lab.commit()
    lab.git("config", "url.git@github.com:.insteadOf", "gh:")
    lab.git("remote", "add", "origin", "gh:a/b")
    lab.git("config", "url.https://mirror.example.org/.insteadOf", "https://gitlab.com/")
    lab.git("remote", "add", "other", "https://gitlab.com/c/d")
    assert remote_address(lab.root) == "https://github.com/a/b"
    assert remote_address(lab.root, "other") == "https://gitlab.com/c/d"


@pytest.mark.parametrize("repository", [False, True])
def test_without_a_commit_it_runs_and_the_page_says_so(lab, repository):
    if repository:
        lab.git("init")
    assert "The code isn't pinned" in text(lab.page(lab.train(SMALL).publish()).find(id="_replicate"))


def test_uncommitted_code_is_marked_and_its_patch_is_kept(lab):
    lab.write("task.py", TASK)
    lab.commit()
    lab.write("README.md", "Not code.")
    lab.write("experiment.yaml", EXPERIMENT)
    assert not lab.train(SMALL).manifest["code"]["dirty"]

    lab.write("helper.py", "RATE = 1\n")
    run = lab.train(SMALL, TASK + "# Changed.\n").publish()
    assert "made on uncommitted code" in text(lab.page(run).find(id="_replicate"))
    lab.git("clone", ".", "../clone")
    lab.git("-C", "../clone", "apply", run.path / "work/uncommitted.patch")
    for name in ("task.py", "helper.py"):
        assert (lab.root.parent / "clone" / name).read_text() == (lab.root / name).read_text()


def test_verify_runs_the_pinned_code_and_not_what_is_installed(lab, monkeypatch):
    lab.write("src/helper.py", "RATE = 1")
    monkeypatch.setenv("PYTHONPATH", str(lab.root / "src"))
    task = "import helper\ndef train(trial): return {'score': helper.RATE * trial.seed}"
    run = lab.train(SMALL, task, commit=True).publish()
    lab.write("src/helper.py", "RATE = 2000")
    lab.commit()
    assert lab.exp("verify", "demo", "--all").stdout.startswith("identical: 2 of 2 trials run again\n")
    assert "2 of 2 trials run again from the pinned code identicalCompared: score." in text(
        lab.page(run).select_one(".history")
    )
    assert len(lab.runs()) == 1 and len(lab.git("worktree", "list").splitlines()) == 1
