"""A recorded metric is the value that its trial ended on, and a trial that dies leaves only its curve."""

import json
import signal

import pytest
from lab import eventually, is_gone

HEAD = "name: demo\nmetric: score\ngoal: max\nseed: 0\n"
FAILS = "the last value of `score` can't be read"


def results(run):
    return [
        line["metrics"]["score"] if "metrics" in line else line["error"][: len(FAILS)] for line in run.lines
    ]


def test_a_command_is_credited_with_the_last_value_that_it_printed(lab):
    endings = {
        """print('{"score": 2}', file=sys.stderr)""": 2,
        """print('{"score": 2}', file=sys.stderr); print('{"score": 3}')""": 3,
        """print('\\rstep 9 of 9', end=''); print('{"score": 4}')""": 4,
        """print('100%|##| 9/9 [00:01<00:00, 9it/s]', end='', file=sys.stderr); print('{"score": 5}')""": 5,
        """print('{"score": nan, "note": "nan"}')""": None,
        """print('{"score": -inf}', end='')""": None,
        """print('INFO:root:{"score": "6.5"}')""": 6.5,
        """print('{"score": 7}{"score": [8]} done')""": 8,
        """print("so far: {'score': 1.0}")""": 1,
        """print({'score': 9})""": FAILS,
        """print('{"score": 0,93}')""": FAILS,
        """print('{"score": "n/a"}')""": FAILS,
        """print(json.dumps({'score': 9}, indent=1))""": FAILS,
        """print('{"score": 0,93}'); print('{"score": 10}')""": 10,
    }
    script = f"""import json, sys\nprint('{{"score": 1}}')\nexec({list(endings)}[int(sys.argv[1])])"""
    experiment = f"{HEAD}replicates: {len(endings)}\ncommand: python task.py {{seed}}"
    assert results(lab.train(experiment, script, fails=True)) == list(endings.values())


def test_a_pattern_for_digits_misses_neither_nan_nor_an_exponent(lab):
    script = "import sys; print('score 0.5'); print('score', ['nan', '1e-05', '1.2.3'][int(sys.argv[1])])"
    experiment = HEAD + "replicates: 3\ncommand: python task.py {seed}\nextract: {score: 'score ([\\d.]+)'}"
    assert results(lab.train(experiment, script, fails=True)) == [None, 1e-05, FAILS]


def test_a_function_is_credited_with_what_it_returned(lab):
    returns = {
        "{'score': numpy.array([2.0])}": 2,
        "{'score': [3]}": 3,
        "{'score': '4.5'}": 4.5,
        "[5]": 5,
        "types.SimpleNamespace(score=6)": 6,
        "object()": 1,
        "{'score': numpy.array([1, 2])}": FAILS,
        "{'score': numpy.ma.masked}": FAILS,
        "{'score': 'high'}": FAILS,
        "(0.1, 0.9)": FAILS,
    }
    task = f"import numpy, types\ndef train(t):\n t.log(score=1)\n return eval({list(returns)}[t.seed])"
    run = lab.train(f"{HEAD}replicates: {len(returns)}\ntask: task.py:train", task, fails=True)
    assert results(run) == list(returns.values())


DYING = """
    import json, os, subprocess, sys, time

    def die(seed, log):
        for step in (1, 2):
            log(step=step, score=step)
        # As torchrun starts its ranks, and as a daemon is left behind.
        own_group = subprocess.Popen(["sleep", "100"], start_new_session=True).pid
        orphan = subprocess.getoutput("sleep 100 >/dev/null 2>&1 & echo $!")
        with open(os.environ["PIDS"], "a") as file:
            print(own_group, orphan, file=file)
        if seed == 0:
            time.sleep(100)
        if seed == 1:
            os.kill(os.getpid(), 9)
        raise MemoryError

    def train(trial):
        die(trial.seed, trial.log)

    if __name__ == "__main__":
        die(int(sys.argv[1]), lambda **row: print(json.dumps(row)))
"""


@pytest.mark.parametrize("kind", ["task: task.py:train", "command: python task.py {seed}"])
def test_a_trial_that_dies_keeps_its_curve_and_leaves_no_process(lab, kind, monkeypatch):
    monkeypatch.setenv("PIDS", str(pids := lab.write("../pids", "")))
    run = lab.train(f"{HEAD}replicates: 3\ntimeout: 2\n{kind}", DYING, fails=True)
    assert len(run.lines) == 3
    for line in run.lines:
        curve = (run.path / line["curve"]).read_text().splitlines()
        assert "error" in line and [json.loads(row)["score"] for row in curve] == [1, 2]

    lab.write("demo.yaml", HEAD + kind)
    runner = lab.start("imsyn", "exp", "run", "demo.yaml")
    eventually(lambda: len(pids.read_text().split()) == 8)
    runner.send_signal(signal.SIGKILL)
    eventually(lambda: all(is_gone(int(pid)) for pid in pids.read_text().split()), seconds=10)
