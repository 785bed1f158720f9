"""Best checkpoints, examples, averaged keys, baselines in other runs and repeats, as they are recorded."""

import json
import re

import pytest
from lab import EXPERIMENT, TASK

HEAD = "name: demo\nmetric: accuracy\ngoal: max\n"
FUNCTION = HEAD + "task: task.py:train\n"
OVERFITS = """
def train(trial):
    for step, (accuracy, test) in enumerate([(0.5, 0.4), (0.9, 0.7), (0.6, 0.8), (float("nan"), 0.1)]):
        trial.log(step=step, accuracy=accuracy)
        trial.log(step=step, test=test)
    trial.log(step=9, late=1)
    return {"accuracy": accuracy, "size": 7}
"""


def test_the_best_checkpoint_is_the_same_from_the_runner_a_script_and_an_import(lab):
    run = lab.train(FUNCTION + "checkpoint: best\nreport: [test, late]\n", OVERFITS, commit=True)
    assert re.findall(r"no (\w+) at the best checkpoint of 1 trial", lab.last.stdout) == ["late"]
    assert (run.lines[0]["step"], run.lines[0]["metrics"]) == (1, {"accuracy": 0.9, "test": 0.7, "size": 7})
    assert "identical" in lab.exp("verify", "demo").stdout

    lab.write(
        "script.py",
        """
        import imsyn, task
        with imsyn.run("script", metric="accuracy", goal="max", checkpoint="best") as run:
            with run.trial() as trial:
                task.train(trial)
        """,
    )
    lab.command("python", "script.py")
    lab.write("old.csv", "step,accuracy,test\n0,0.5,0.4\n1,0.9,0.7\n2,0.6,0.8\n")
    lab.exp("import", "old.csv", "--name=old", "--metric=accuracy", "--goal=max", "--checkpoint=best")
    assert [each.lines[0]["metrics"] for each in lab.runs() if each != run] == [
        {"accuracy": 0.9, "test": 0.7}
    ] * 2


def examples_of(run):
    return [json.loads(line) for line in (run.path / run.lines[0]["examples"]).read_text().splitlines()]


def test_examples_give_their_means_unless_the_trial_says_otherwise(lab):
    task = """
        import numpy, pathlib

        def train(trial):
            trial.log(bleu=30)
            for n in range(4):
                row = {"id": numpy.int64(n), "accuracy": numpy.bool_(n > 0), "bleu": n}
                row["loss"] = [1, 2, 3, None][n]
                trial.log_examples([row | {"file": pathlib.Path.home() / "a.png", "choices": ("a", "b")}])
    """
    run = lab.train(FUNCTION, task)
    assert run.lines[0]["metrics"] == {"bleu": 30, "accuracy": 0.75, "loss": None}
    text = {"file": "~/a.png", "choices": ["a", "b"]}
    assert examples_of(run)[1] == {"id": 1, "accuracy": True, "bleu": 1, "loss": 2} | text


@pytest.mark.parametrize(("given", "recorded"), [(0.67, 2 / 3), (66.67, 66.67)])
def test_a_rounded_mean_of_examples_is_kept_whole_and_another_value_is_flagged(lab, given, recorded):
    task = f"""
        def train(trial):
            trial.log_examples(dict(id=n, accuracy=n > 0) for n in range(3))
            return dict(accuracy={given})
    """
    assert lab.train(FUNCTION, task).lines[0]["metrics"] == {"accuracy": recorded}
    assert ("is not the mean of its examples" in lab.last.stdout) == (given == recorded)


def test_a_command_prints_its_examples(lab):
    task = """
        import json
        for n in range(4):
            print(json.dumps({"example": f"q{n}", "accuracy": n % 2, "answer": 'So {"accuracy": 9}'}))
    """
    run = lab.train(HEAD + "command: python task.py\n", task)
    assert run.lines[0]["metrics"]["accuracy"] == 0.5
    assert [row["id"] for row in examples_of(run)] == ["q0", "q1", "q2", "q3"]


@pytest.mark.parametrize(
    ("rows", "reason"),
    [('[{"accuracy": 1}]', "with an `id`"), ('[{"id": 1, "accuracy": 1}, {"id": "1"}]', "logged twice")],
)
def test_examples_that_could_not_be_paired_fail_their_trial(lab, rows, reason):
    run = lab.train(FUNCTION, f"def train(trial): trial.log_examples({rows})", fails=True)
    assert reason in run.lines[0]["error"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("across: [rl]", "no arm sweeps `rl`"),
        ("baseline: nowhere/wide", "no run is called `nowhere`"),
        ("baseline: other/mian", "Did you mean `main`?"),
        ("extra_replicates: [{arm: wide, point: {lr: 3}, replicates: 5}]", "no point `wide, lr=3`"),
    ],
)
def test_an_option_that_names_nothing_is_refused_before_anything_runs(lab, line, message):
    lab.record("other")
    assert lab.train(f"{EXPERIMENT}{line}\n", fails=True) is None
    assert lab.last.output.startswith("demo.yaml:10: ") and message in lab.last.output


def test_a_baseline_in_another_run_keeps_meaning_that_run(lab):
    lab.record("other", id="20260101_000000_other")
    run = lab.train(EXPERIMENT + "baseline: other/main  # the old way\n")
    lab.record("other", id="20260202_000000_other")
    lab.exp("extend", "demo", "--from", "demo.yaml")
    assert run.manifest["baseline"] == "20260101_000000_other/main"
    assert "baseline: 20260101_000000_other/main  # the old way" in (run.path / "experiment.yaml").read_text()


def test_some_points_can_have_more_seeds(lab):
    run = lab.train(EXPERIMENT + "extra_replicates: [{arm: wide, point: {lr: 2}, replicates: 5}]\n")
    lab.write("more.yaml", EXPERIMENT.replace("[1, 2]", "[1, 2, 3]"))
    lab.exp("extend", "demo", "--from", "more.yaml")
    assert [key for key in run.metrics if key[-1] > 44] == [("wide", 2, 45), ("wide", 2, 46)]
    assert (len(run.lines), run.manifest["status"]) == (20, "complete")


def test_a_repeat_is_told_by_its_code_or_its_results_and_not_by_its_names(lab):
    lab.write("demo.md", "::: hypothesis Wide wins\n:::\n")
    task = TASK.replace("{sorted(trial.params.items())}", "")
    assert not lab.train(task=task, commit=True).manifest.get("repeat")
    assert lab.train(EXPERIMENT + "params: {spelt_out: 1}\n", task, commit=True).manifest["repeat"]

    erratic = task.replace('random.Random(f"{trial.seed} ")', "random.SystemRandom()")
    assert not lab.train(EXPERIMENT.replace("wide:", "gated:"), erratic, commit=True).manifest.get("repeat")
    assert lab.train(EXPERIMENT, erratic, commit=True).manifest["repeat"]
