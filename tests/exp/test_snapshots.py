"""Editing, switching and resetting during a sweep, and what trials read and write meanwhile."""

import json
import random
import signal
import time

import pytest
from lab import Lab, eventually, text

from imsyn.exp.design.experiment import read_experiment
from imsyn.exp.pinning.workspace import Workspace

HEAD = "name: demo\nmetric: score\ngoal: max\n"
FUNCTION, COMMAND = HEAD + "task: task.py:train\n", HEAD + "command: python task.py {seed}\n"
READING = """
    import json, sys, time

    def score(seed):
        import helper
        time.sleep(0.04)
        rate = helper.RATE * json.load(open("config.json"))["rate"]
        return rate * len(open("prompts/system.md").read()) * seed

    def train(trial):
        trial.log(step=1, score=score(trial.seed))

    if __name__ == "__main__":
        print(json.dumps({"step": 1, "score": score(int(sys.argv[1]))}))
"""
WAITING = """
    import os, time
    def train(trial):
        if trial.seed == 43:
            open("waiting", "w").close()
            while not os.path.exists("go"):
                time.sleep(0.02)
        return len(open(trial.params.get("data", "config.json")).read())
"""


def set_rates(lab, rate):
    lab.write("helper.py", f"RATE = {rate}\n")
    lab.write("config.json", json.dumps({"rate": rate}))
    lab.write("prompts/system.md", "x" * rate)


@pytest.mark.parametrize(("experiment", "seed"), [(FUNCTION, 1), (COMMAND, 2)], ids=["function", "command"])
def test_whatever_git_does_during_a_sweep_no_trial_is_lost_or_credited_wrongly(lab, experiment, seed):
    rng = random.Random(seed)
    lab.write("task.py", READING)
    lab.write("demo.yaml", experiment + "replicates: 60")
    set_rates(lab, 7)
    lab.commit()
    lab.git("branch", "other")
    set_rates(lab, 1)
    commit = lab.commit()
    runner = lab.start("imsyn", "exp", "run", "demo.yaml")
    (run,) = eventually(lab.runs)

    before_the_kill = 0

    def wait_for_a_trial():
        started = len(list(run.path.glob("work/*-seed*")))
        eventually(lambda: len(list(run.path.glob("work/*-seed*"))) > started + 1)
        time.sleep(rng.uniform(0, 0.05))

    def edit():
        set_rates(lab, 3)
        wait_for_a_trial()
        set_rates(lab, 1)

    def switch():
        lab.commit()
        lab.git("switch", "--force", "other")
        wait_for_a_trial()
        lab.git("switch", "--force", "main")

    def reset():
        lab.commit()
        wait_for_a_trial()
        lab.git("reset", "--hard")

    def clean():
        lab.git("reset", commit)
        lab.git("clean", "-fd")

    def reset_and_kill():
        nonlocal runner, before_the_kill
        reset()
        wait_for_a_trial()
        before_the_kill = len(run.lines)
        runner.send_signal(signal.SIGKILL)
        runner.wait()
        lab.git("reset", "--hard")
        runner = lab.start("imsyn", "exp", "resume", "demo")

    for disturb in rng.sample([edit, switch, reset, clean, reset_and_kill], 5):
        wait_for_a_trial()
        disturb()
    assert runner.wait() == 0, runner.stdout.read()
    assert [(line["seed"], line["metrics"]["score"]) for line in run.lines] == [
        (n, n) for n in range(42, 102)
    ]
    assert all((run.path / line["curve"]).exists() and "changed" not in line for line in run.lines)
    assert run.manifest["status"] == "complete" and (run.path / "notes.md").exists()
    assert (run.manifest["code"]["commit"], run.manifest["code"]["dirty"]) == (commit, False)
    assert len(lab.runs()) == 1 and sum("sitting" not in line for line in run.lines) >= before_the_kill > 0
    assert not list(lab.root.glob(".git/imsyn/snapshot-*/lock"))


def test_relative_paths_lead_where_they_would_in_the_working_tree(lab):
    lab.write("../beside/data.txt", "1")
    lab.write("sub/site_src/site.yaml", "title: Sub")
    lab.write("sub/log.txt", "old\n")
    task = """
        import os, pathlib, shutil
        def train(trial):
            shutil.rmtree("scratch")
            os.mkdir("scratch")
            pathlib.Path("scratch/a.bin").write_text("new")
            os.rename("model.pt", "previous.pt")
            pathlib.Path("model.tmp").write_text("second")
            os.replace("model.tmp", "model.pt")
            os.makedirs("out/deep")
            pathlib.Path("out/deep/x.json").write_text(os.path.abspath("out/deep/x.json"))
            print("more", file=open("log.txt", "a"))
            beside = pathlib.Path(__file__).parent / "data/a.npy"
            return sum(int(open(path).read()) for path in ("../../beside/data.txt", beside, "data/link"))
    """
    lab.write("sub/task.py", task)
    lab.write("sub/demo.yaml", FUNCTION)
    lab.commit()
    for name, content in {"data/a.npy": "20", "scratch/a.bin": "old", "model.pt": "first"}.items():
        lab.write(f"sub/{name}", content)
    (lab.root / "sub/data/link").symlink_to("a.npy")
    sub = Lab(lab.root / "sub")
    sub.exp("run", "demo.yaml")
    assert sub.runs()[0].metrics == {("main", 42): {"score": 41}}
    names = ["scratch/a.bin", "previous.pt", "model.pt", "log.txt"]
    assert [(sub.root / name).read_text() for name in names] == [
        "new",
        "first",
        "second",
        "old\nmore\n",
    ]
    stored = sub.root / "out/deep/x.json"
    assert stored.samefile(stored.read_text())
    assert not (sub.root / "model.tmp").exists()
    assert sub.runs()[0].manifest["history"][0]["unpinned"] == [
        "../beside/",
        "sub/data/a.npy",
        "sub/data/link",
    ]


def edit_during_second_trial(lab, experiment, name, task=WAITING):
    lab.write("task.py", task)
    lab.write("config.json", "{}")
    lab.write("demo.yaml", experiment + "replicates: 3\n")
    lab.commit()
    runner = lab.start("imsyn", "exp", "run", "demo.yaml")
    eventually((lab.root / "waiting").exists)
    lab.write(name, "{ }")
    lab.write("go", "")
    assert runner.wait() == 0
    return lab.runs()[0], runner.stdout.read()


def test_a_trial_never_writes_over_an_edit(lab):
    task = WAITING.replace(
        "        return", "            open('config.json', 'w').write('theirs')\n        return"
    )
    run, output = edit_during_second_trial(lab, FUNCTION, "config.json", task)
    assert (lab.root / "config.json").read_text() == "{ }" and "work/undelivered" in output
    assert [path.read_text() for path in run.path.glob("work/undelivered/**/config.json")] == ["theirs"]


@pytest.mark.parametrize(
    ("option", "file", "name"),
    [
        ("in_place: true", "config.json", "config.json"),
        ("inputs: {data: {path: ../data.txt}}", "../data.txt", "input data"),
    ],
)
def test_an_edit_that_could_reach_trials_is_recorded_with_each(lab, option, file, name):
    lab.write("../data.txt", "{}")
    run, output = edit_during_second_trial(lab, f"{FUNCTION}{option}\n", file)
    assert [(line["metrics"]["score"], line.get("changed")) for line in run.lines] == [
        (2, None),
        *[(3, [name])] * 2,
    ]
    assert f"{name} changed while the run was under way, so 2 trials can't be credited" in output
    assert "main, seeds 43, 44" in text(lab.page(run.publish()).find(id="_replicate"))


def test_a_script_is_watched_but_its_own_output_and_loaded_modules_may_change(lab):
    script = """
        import json, os, imsyn, helper
        with imsyn.run("demo", metric="score", goal="max") as run:
            for seed in (1, 2, 3):
                with run.trial(seed) as trial:
                    print("ready", flush=True)
                    input()
                    open("conf/local.yaml").read()
                    trial.log(score=json.load(open("config.json"))["rate"])
                json.dump(seed, open("results.json", "w"))
    """
    lab.write("script.py", script)
    lab.write("results.json", "0")
    set_rates(lab, 1)
    lab.commit()
    lab.write(".git/info/exclude", "conf/local.yaml")
    lab.write("conf/local.yaml", "")
    lab.write("diary.md", "Not named by the code.")
    running = lab.start("python", "script.py", stdin=-1)
    for file, content in [("helper.py", "RATE = 2"), ("diary.md", "More."), ("config.json", '{"rate": 5}')]:
        assert running.stdout.readline() == "ready\n"
        lab.write(file, content)
        print(file=running.stdin, flush=True)
    assert running.wait() == 0
    (run,) = lab.runs()
    assert [line.get("changed") for line in run.lines] == [None, None, ["config.json"]]
    assert run.manifest["history"][0]["unpinned"] == ["conf/local.yaml"]


def test_extending_notices_a_change_to_anything_that_trials_read(lab):
    read = ["config.json", "conf/local.yaml", "prompts/system.md", "vendor/clone/a.py", "vendor/module/a.py"]
    for folder in ("vendor/clone", "../module"):
        lab.write(f"{folder}/a.py", "")
        for command in (["init"], ["add", "a.py"], ["commit", "-m", "Start"]):
            lab.git("-C", folder, *command)
    lab.git("init")
    lab.git(
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        str(lab.root.parent / "module"),
        "vendor/module",
    )
    lab.write(".git/info/exclude", "conf/local.yaml\nvendor/clone")
    for name in (*read[1:3], "README.md", "../corpus/a.txt"):
        lab.write(name, "")
    task = "def train(trial):\n open('results.json', 'a+').read()\n open('results.json', 'a').write('1')\n"
    lab.write("task.py", task := f"{task} return sum(len(open(name).read()) for name in {read})")
    lab.write("demo.yaml", experiment := FUNCTION + "inputs: {corpus: {path: ../corpus}}")
    lab.commit()
    for name in ("config.json", "results.json", "diary.md"):
        lab.write(name, "")
    run = lab.train(experiment, task)
    unpinned = "conf/local.yaml, config.json, input corpus, vendor/clone"
    assert (
        run.manifest["history"][0]["unpinned"] == unpinned.split(", ") and not run.manifest["code"]["dirty"]
    )
    assert "Not pinned by the commit" in lab.last.output
    assert "vendor/clone" in text(lab.page(run.publish()).select_one("#_replicate .notice"))

    for name in ("README.md", "diary.md"):
        lab.write(name, "No trial reads this.")
    lab.exp("extend", "demo", "--replicates", 2)
    for name in (*read, "../corpus/a.txt", "unrelated.py"):
        lab.write(name, "# Changed.")
    refusal = lab.exp("extend", "demo", "--replicates", 3, fails=True).output
    for name in (*unpinned.split(", "), "prompts/system.md", "vendor/module", "unrelated.py"):
        assert name in refusal
    assert "README" not in refusal and len(run.lines) == 2


def test_an_edited_prompt_is_uncommitted_code_and_its_patch_applies_whatever_the_settings(lab):
    set_rates(lab, 1)
    lab.train(FUNCTION, READING, commit=True)
    lab.git("config", "diff.noprefix", "true")
    lab.write("prompts/system.md", "Edited.")
    run = lab.train(FUNCTION, READING)
    assert run.manifest["code"]["dirty"]
    lab.git("clone", ".", "../clone")
    lab.git("-C", "../clone", "apply", run.path / "work/uncommitted.patch")
    assert (lab.root.parent / "clone/prompts/system.md").read_text() == "Edited."


def test_a_package_from_this_tree_is_frozen_and_one_from_another_is_not_called_pinned(lab, monkeypatch):
    lab.write("src/mylib/__init__.py", "RATE = 1")
    monkeypatch.setenv("PYTHONPATH", str(lab.root / "src"))
    task = "import json, mylib\nprint(json.dumps({'score': mylib.RATE, 'frozen': '.git' in mylib.__file__}))"
    run = lab.train(COMMAND, task, commit=True)
    assert run.lines[0]["metrics"]["frozen"] and "unpinned" not in run.manifest["history"][0]

    lab.git("worktree", "add", "../tree")
    tree = Lab(lab.root.parent / "tree")
    assert (
        "Not pinned by the commit, and used by the trials: package mylib"
        in tree.exp("run", "demo.yaml").output
    )
    assert "Not pinned, and so not checked: package mylib" in tree.exp("verify", "demo").output


def test_when_git_refuses_the_folder_its_reason_is_given(lab, monkeypatch):
    lab.commit()
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    lab.train(FUNCTION, "def train(trial): return 1")
    assert "The code isn't pinned" in lab.last.output and "safe.directory" in lab.last.output


def test_where_the_disk_shows_no_reads_what_the_code_names_counts(lab, monkeypatch):
    monkeypatch.setattr("imsyn.exp.pinning.snapshot._reads_leave_a_trace", lambda probe: False)
    lab.write("task.py", "def train(trial): return len(open('conf/' + trial.params['name']).read())")
    lab.write("demo.yaml", FUNCTION + "params: {name: a}")
    lab.commit()
    for name in ("conf/a", "unrelated.json"):
        lab.write(name, "")
    monkeypatch.chdir(lab.root)
    experiment = read_experiment(lab.root / "demo.yaml", lab.root)
    with Workspace(experiment, lab.root, {}, [], in_place=False) as workspace:
        workspace.start(lab.root / "spare")
        workspace.sync()
        assert workspace.snapshot and workspace.usage.unpinned == {"conf/a"}


def test_a_script_that_was_edited_after_it_started_is_not_credited_to_the_commit(lab):
    script = """
        print("ready", flush=True)
        input()
        import imsyn
        with imsyn.run("demo", metric="score", goal="max") as run, run.trial() as trial:
            trial.log(score=1)
    """
    lab.write("script.py", script)
    running = lab.start("python", "script.py", stdin=-1)
    running.stdout.readline()
    time.sleep(1.1)  # a process's start is known only to the second
    lab.edit("script.py", "score=1", "score=2")
    lab.commit()
    running.communicate("\n")
    assert lab.runs()[0].lines[0]["changed"] == ["script.py"]


def test_a_trials_own_git_sees_the_pinned_commit_as_clean_and_reads_nothing(lab):
    task = """
        import subprocess
        def train(trial):
            print(subprocess.getoutput("git describe --always --dirty --abbrev=40; git diff HEAD --stat"))
            return 1
    """
    lab.write("README.md", "No trial reads this.")
    run = lab.train(FUNCTION, task, commit=True)
    assert next(run.path.glob("work/*/stdout.log")).read_text().strip() == run.manifest["code"]["commit"]
    assert "digests" not in run.manifest["history"][0] and lab.git("status", "--porcelain") == "?? runs/"
    assert lab.git("ls-files", "-v", "README.md") == "H README.md"


def test_data_that_is_made_anew_during_a_sweep_is_noticed_and_a_trials_own_database_is_not(lab):
    task = """
        import os, time
        def train(trial):
            open("study.db").read()
            if trial.seed == 43:
                open("waiting", "w").close()
                while not os.path.exists("go"):
                    time.sleep(0.02)
                open("study.db", "a").write("row")
            score = int(open("data/x.npy").read())
            time.sleep(0.6)
            return score
    """
    lab.write("task.py", task)
    lab.write("demo.yaml", FUNCTION + "replicates: 3")
    lab.commit()
    lab.write("data/x.npy", "1")
    lab.write("study.db", "")
    runner = lab.start("imsyn", "exp", "run", "demo.yaml")
    eventually((lab.root / "waiting").exists)
    lab.write("data/x.npy", "2")
    lab.write("go", "")
    assert runner.wait() == 0
    seen = [(line["metrics"]["score"], line.get("changed")) for line in lab.runs()[0].lines]
    assert seen == [(1, None), *[(2, ["data/x.npy"])] * 2]
    refusal = lab.exp("extend", "demo", "--replicates", 4, fails=True).output
    assert "data/x.npy" in refusal and "study.db" not in refusal
