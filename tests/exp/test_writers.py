"""The runner, `imsyn.run` and an import record the same trials alike."""

import json

import pytest
from lab import text

SCORE = """
def score(arm, lr, seed):
    if (arm, lr, seed) == ("odd", 1, 2) and FAIL:
        raise MemoryError("no room")
    return {"narrow": 1, "wide": 5, "odd": 3}[arm] * lr + (seed * len(arm) % 5) / 10
"""
TASK = "\ndef train(trial): return {'score': score(trial.params['kind'], trial.params['lr'], trial.seed)}"
EXPERIMENT = """\
name: demo
task: task.py:train
metric: score
goal: max
seed: 1
replicates: 4
sweep: {lr: [1, 2]}
baseline: %s
arms: {narrow: {params: {kind: narrow}}, wide: {params: {kind: wide}}, odd: {params: {kind: odd}}}
"""
SCRIPT = """
    import contextlib, itertools, sys
    import imsyn
    from task import score

    rows = ["arm,lr,seed,kind,score,state"]
    try:
        with imsyn.run("demo", metric="score", goal="max", baseline=sys.argv[1]) as run:
            for arm, lr, seed in itertools.product(["narrow", "wide", "odd"], [1, 2], [1, 2, 3, 4]):
                rows.append(f"{arm},{lr},{seed},{arm},,failed")
                with contextlib.suppress(MemoryError), run.trial(seed, arm, {"kind": arm, "lr": lr}) as trial:
                    trial.log(score=score(arm, lr, seed))
                    rows[-1] = f"{arm},{lr},{seed},{arm},{trial.metrics['score']},finished"
    finally:
        open("table.csv", "w").write("\\n".join(rows))
"""
NOTES = """
    ::: hypothesis Width helps
    ```expect
    best(arm="wide") > best(arm="narrow")
    ```
    :::
"""
IMPORT = ["import", "table.csv", "--name", "demo", "--metric", "score", "--goal", "max", "--sweep", "lr"]


def record_three_ways(lab, baseline, one_fails=False, refused=False):
    lab.write("task.py", f"FAIL = {one_fails}\n{SCORE}{TASK}")
    lab.write("demo.yaml", EXPERIMENT % baseline)
    lab.write("script.py", SCRIPT)
    return [
        lab.exp("run", "demo.yaml", fails=one_fails or refused).output,
        lab.command("python", "script.py", baseline, fails=refused).output,
        lab.exp(*IMPORT, "--baseline", baseline, fails=refused).output,
    ]


def as_read(lab, run):
    shown = json.loads(lab.exp("show", run.path, "--json").stdout)
    page = lab.page(run.publish(NOTES))
    return {
        "arms": shown["arms"],
        "status": shown["status"],
        "table": text(page.select_one(".results")),
        "verdicts": [each["data-verdict"] for each in page.select("[data-verdict]")],
    }


@pytest.mark.parametrize("one_fails", [False, True])
def test_the_same_trials_give_the_same_run_and_page(lab, one_fails):
    record_three_ways(lab, "narrow", one_fails)
    runs, status = lab.runs(), "failed" if one_fails else "complete"
    assert [run.manifest["status"] for run in runs] == [status] * 3
    assert runs[0].metrics == runs[1].metrics == runs[2].metrics and len(runs[0].metrics) == 24
    expected = as_read(lab, runs[0])
    assert set(expected["verdicts"]) == {"supported"}
    for run in runs[1:]:
        assert as_read(lab, run) == expected
        # As the first release stored them: with no history, and complete whatever had failed.
        older = {name: value for name, value in run.manifest.items() if name != "history"}
        lab.write(run.path / "manifest.json", json.dumps(older | {"status": "complete"}))
        assert as_read(lab, run) == expected


def test_all_three_refuse_a_mistyped_baseline_and_the_script_keeps_its_trials(lab):
    for output in record_three_ways(lab, "narow", refused=True):
        assert "no arm is called `narow`" in output and "Did you mean `narrow`?" in output
    (run,) = lab.runs()
    assert len(run.lines) == 24 and run.manifest["status"] == "complete" and "baseline" not in run.manifest


def test_a_script_that_crashed_gives_no_verdict_since_it_may_have_had_more_to_run(lab):
    record_three_ways(lab, "narrow")
    lab.edit("script.py", "suppress(MemoryError)", "suppress()")
    lab.edit("task.py", "FAIL = False", "FAIL = True")
    lab.command("python", "script.py", "narrow", fails=True)
    crashed = as_read(lab, next(run for run in lab.runs() if run.manifest["status"] != "complete"))
    assert crashed["status"] == "failed" and "supported" not in crashed["verdicts"]
