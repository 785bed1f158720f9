"""Interrupting, resuming and extending a run."""

import json
import os
import random
import resource
import signal
import time

import psutil
import pytest
from lab import EXPERIMENT, TASK, eventually, is_gone, text

SLOW = TASK.replace("    return", "    __import__('time').sleep(0.05)\n    return")
SWEEP = EXPERIMENT.replace("replicates: 3", "replicates: 12")
WAITING = """
    import os, subprocess, time
    def train(trial):
        if trial.seed > 42 and not os.path.exists("go"):
            child = subprocess.Popen(["sleep", "100"])
            (trial.dir / "pids.tmp").write_text(f"{os.getpid()} {child.pid}")
            (trial.dir / "pids.tmp").rename(trial.dir / "pids")
            time.sleep(100)
        return {"score": trial.seed}
"""


def curves(run):
    return {path.name: path.read_text() for path in run.path.glob("curves/*.jsonl")}


def test_a_sweep_killed_at_random_moments_ends_as_an_undisturbed_one(lab):
    undisturbed, rng = lab.train(SWEEP, SLOW, "--workers", 2, commit=True), random.Random(5)
    runner = lab.start("imsyn", "exp", "run", "demo.yaml", "--workers", 2)
    (run,) = eventually(lambda: [each for each in lab.runs() if each != undisturbed])
    for blow in ["kill", "worker", "interrupt", "kill", "terminate"]:
        target = len(run.lines) + rng.randint(1, 3)
        eventually(lambda target=target: len(run.lines) >= target)
        time.sleep(rng.uniform(0, 0.05))
        if blow == "worker":
            psutil.Process(runner.pid).children()[0].kill()
            continue
        runner.send_signal(
            {"kill": signal.SIGKILL, "interrupt": signal.SIGINT, "terminate": signal.SIGTERM}[blow]
        )
        assert runner.wait() != 0
        if blow == "kill":
            with (run.path / "metrics.jsonl").open("a") as file:
                file.write('{"arm": "wide", "point": {"lr": 1}, "se')
        assert "interrupted" in lab.exp("show", run.path).stdout
        runner = lab.start("imsyn", "exp", "resume", run.path, "--workers", rng.randint(1, 3))
    assert runner.wait() == 0
    assert run.metrics == undisturbed.metrics and curves(run) == curves(undisturbed)
    assert sum("metrics" in line for line in run.lines) == 48
    assert run.manifest["status"] == "complete"


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT])
def test_a_run_has_one_writer_and_nothing_outlives_it(lab, blow):
    lab.write("task.py", WAITING)
    lab.write("demo.yaml", "name: demo\ntask: task.py:train\nmetric: score\ngoal: max\nreplicates: 2")
    runner = lab.start("imsyn", "exp", "run", "demo.yaml")
    (pids,) = eventually(lambda: list(lab.root.glob("runs/*/work/*/pids")))
    assert "running" in lab.exp("list").stdout
    assert "another process is writing" in lab.exp("resume", "demo", fails=True).output
    os.kill(runner.pid, blow)
    runner.wait()
    eventually(lambda: all(is_gone(int(pid)) for pid in pids.read_text().split()), seconds=10)
    assert "interrupted" in lab.exp("list").stdout
    lab.write("go", "")
    lab.exp("resume", "demo")
    assert [line["seed"] for line in lab.runs()[0].lines] == [42, 43]


def test_a_full_disk_loses_nothing(lab):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    whole = lab.train(SWEEP)
    run = lab.train(SWEEP, fails=True, preexec_fn=limit_file_size)
    assert "File too large" in lab.last.output and 0 < len(run.lines) < 48
    lab.exp("resume", run.path)
    assert run.metrics == whole.metrics and len(run.lines) == 48


def test_more_seeds_give_what_they_would_have_from_the_start(lab):
    run = lab.train(commit=True).publish("Mine.")
    before = (run.path / "metrics.jsonl").read_text()
    lab.commit()
    lab.exp("extend", "demo", "--replicates", 5)
    assert (run.path / "metrics.jsonl").read_text().startswith(before)
    assert (run.path / "notes.md").read_text().endswith("Mine.")
    again = lab.train((run.path / "experiment.yaml").read_text())
    assert len(again.metrics) == 20 and run.metrics == again.metrics


def test_a_run_keeps_the_device_that_it_was_asked_to_use(lab):
    task = "def train(trial): return {'score': int(trial.device == 'mps')}"
    run = lab.train(EXPERIMENT, task, "--device", "mps", commit=True)
    lab.exp("extend", "demo", "--replicates", 4)
    assert [line["metrics"]["score"] for line in run.lines] == [1] * 16
    assert lab.exp("verify", "demo").stdout.startswith("identical")
    assert "experiment.yaml --device mps" in text(lab.page(run.publish()).find(id="_replicate"))


def test_a_file_adds_arms_and_points_but_cannot_change_a_trial(lab):
    run = lab.train(commit=True)
    before = run.metrics
    lab.write("more.yaml", EXPERIMENT.replace("width: 5", "width: 6"))
    assert (
        "more.yaml:9: `width` differs" in lab.exp("extend", "demo", "--from", "more.yaml", fails=True).output
    )
    lab.write("more.yaml", EXPERIMENT.replace("[1, 2]", "[3]").replace("narrow", "new"))
    lab.exp("extend", "demo", "--from", "more.yaml")
    assert before.items() <= run.metrics.items()
    assert {key[:2] for key in run.metrics.keys() - before.keys()} == {("new", 3), ("wide", 3)}
    assert lab.train((run.path / "experiment.yaml").read_text()).metrics == run.metrics


def test_changed_code_needs_a_flag_and_the_page_says_which_trials_used_it(lab):
    run = lab.train(commit=True).publish()
    lab.write("task.py", TASK + "# Changed.\n")
    commit, manifest = lab.commit(), json.dumps(run.manifest)
    assert "--allow-changed-code" in lab.exp("extend", "demo", "--replicates", 4, fails=True).output
    assert json.dumps(run.manifest) == manifest
    lab.exp("extend", "demo", "--replicates", 4, "--allow-changed-code")
    assert f"{commit[:7]}: narrow, seeds 45; wide, seeds 45" in text(lab.page(run).find(id="_replicate"))


def test_figures_are_drawn_though_nobody_reads_the_output(lab):
    run = lab.train(commit=True)
    before = (run.path / "images/comparison_score.png").read_bytes()
    runner = lab.start("imsyn", "exp", "extend", "demo", "--replicates", 5)
    runner.stdout.close()  # as `head` does
    runner.wait()
    assert (run.path / "images/comparison_score.png").read_bytes() != before


def test_no_figure_is_shown_as_current_after_an_interrupted_extension(lab):
    task = TASK.replace("    return", "    __import__('time').sleep(100 * (trial.seed > 45))\n    return")
    run = lab.train(EXPERIMENT, task, commit=True).publish("![Scores](images/comparison_score.png)")
    runner = lab.start("imsyn", "exp", "extend", "demo", "--replicates", 5)
    eventually(lambda: len(run.lines) == 16)
    runner.kill()
    runner.wait()
    page = lab.page(run)
    assert [image["src"].rpartition("/")[2] for image in page.select("img")] == [
        "comparison_score.png.stale.svg"
    ]
    assert "drawn from other trials" in text(page.find(id="_results").parent)
    assert f"runs/{run.path.name}/images/curves.png" not in lab.built()
    assert f"imsyn exp plot {run.path.name}" in lab.site("check").output
    lab.exp("plot", "demo")
    assert [image["src"][-4:] for image in lab.page(run).select("img")] == [".png"] * 3


def test_emptying_work_during_a_sweep_loses_no_finished_trial(lab):
    task = """
        import shutil, time
        def train(trial):
            if trial.seed == 44:
                # The runner may still be storing the trial before, which would make `rmtree` itself fail.
                while len((trial.dir.parents[1] / "metrics.jsonl").read_text().splitlines()) < 2:
                    time.sleep(0.01)
                shutil.rmtree(trial.dir.parent / "journal")
            trial.log(step=1, score=trial.seed)
    """
    run = lab.train("name: demo\ntask: task.py:train\nmetric: score\ngoal: max\nreplicates: 5", task)
    assert len(run.lines) == len(curves(run)) == 5 and run.manifest["status"] == "complete"
