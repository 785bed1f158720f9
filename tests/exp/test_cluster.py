"""A real Dask scheduler and workers on loopback. Each worker has a clone of its own, and no shared folder."""

import hashlib
import http.server
import json
import os
import subprocess
import threading
import time

import psutil
import pytest
from lab import EXPERIMENT, TASK, eventually, files_in

SHOWING = """
import random, time

def train(trial):
    score = random.Random(f"{trial.seed} {trial.params}").random()
    for step in (1, 2):
        trial.log(step=step, score=score * step)
    time.sleep(0.1)
    (trial.dir / "show/sample.txt").write_text(str(score))
"""
COMMAND = "name: line\ncommand: python echo.py {seed}\nmetric: score\ngoal: max\nreplicates: 3"
THREADED = "name: threads\ncommand: python threads.py\nmetric: score\ngoal: max"
BUILT_IN = "name: gpt\ntask: agreement\nmetric: seen_match\ngoal: max\nparams: {width: 16, steps: 5}"


@pytest.fixture
def cluster(lab):
    """The scheduler's address, and the two workers."""
    lab.write("task.py", SHOWING)
    lab.write("echo.py", "import json, sys; print(json.dumps({'score': int(sys.argv[1])}))")
    lab.write("threads.py", "import json, os; print(json.dumps({'score': os.getenv('OMP_NUM_THREADS', 0)}))")
    lab.commit()
    file = lab.root.parent / "scheduler.json"
    quiet = {"stdout": subprocess.DEVNULL}
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    lab.start("dask", "scheduler", "--port", 0, "--scheduler-file", file, *local, **quiet)
    address = json.loads(eventually(lambda: file.exists() and file.read_text()))["address"]
    workers, quiet["env"] = [], os.environ | {"OMP_NUM_THREADS": "3"}
    for name in ("one", "two"):
        lab.git("clone", ".", f"../{name}")
        options = ["--nthreads", 1, "--no-nanny", "--local-directory", lab.root.parent / "scratch", *local]
        workers.append(lab.start("dask", "worker", address, *options, cwd=lab.root.parent / name, **quiet))
    return address, workers


def kept(run):
    return {
        name: data
        for name, data in files_in(run.path).items()
        if name.startswith(("curves", "files", "images"))
    }


def test_a_worker_is_not_given_up_while_it_fetches_an_input(lab, request, monkeypatch):
    class Slow(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            time.sleep(8)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"12345")

    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL", "1s")
    monkeypatch.setenv("XDG_CACHE_HOME", str(lab.root.parent / "cache"))
    address, workers = request.getfixturevalue("cluster")
    monkeypatch.setenv("IMSYN_DATA", str(lab.write("../data/corpus", "12345").parent))  # for the runner alone
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Slow) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url, checksum = f"http://127.0.0.1:{server.server_port}/corpus", hashlib.sha256(b"12345").hexdigest()
        run = lab.train(
            f"{COMMAND}\ninputs: {{corpus: {{url: '{url}', sha256: {checksum}}}}}",
            SHOWING,
            "--scheduler",
            address,
        )
        server.shutdown()
    assert len(run.lines) == 3 and [worker.poll() for worker in workers] == [None, None]


def test_a_cluster_that_loses_a_worker_gives_what_a_local_run_does(lab, cluster):
    address, workers = cluster
    local = lab.train(EXPERIMENT.replace("replicates: 3", "replicates: 10"), SHOWING, "--workers", 2)
    runner = lab.start("imsyn", "exp", "run", "demo.yaml", "--scheduler", address)
    eventually(lambda: len(list(lab.root.parent.glob("one/runs/*/work/*/show"))) > 1)
    its_children = psutil.Process(workers[0].pid).children()
    workers[0].kill()
    assert runner.wait() == 0, runner.stdout.read()
    (run,) = [each for each in lab.runs() if each != local]
    assert run.metrics == local.metrics and len(run.lines) == 40
    assert kept(run) == kept(local)
    assert all(not child.is_running() or child.status() == "zombie" for child in its_children)

    for experiment in (COMMAND, BUILT_IN):
        remote = lab.train(experiment, SHOWING, "--scheduler", address)
        assert remote.metrics == lab.train(experiment, SHOWING).metrics

    threaded = lab.train(THREADED, SHOWING, "--scheduler", address)
    assert threaded.metrics == {("main", 42): {"score": 3}}
    assert lab.exp("verify", threaded.path).stdout.startswith("identical")

    lab.write("../two/task.py", TASK)
    refused = lab.train(EXPERIMENT, SHOWING, "--scheduler", address, fails=True)
    assert "a worker's code differs from the run's: task.py" in lab.last.output
    assert refused is None or not refused.lines
