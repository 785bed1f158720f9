"""A notebook in a temporary folder, driven as its user would drive it."""

import functools
import http.server
import json
import re
import subprocess
import textwrap
import threading
import time
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
from bs4 import BeautifulSoup
from click.testing import CliRunner

from imsyn.cli.site import main as site_command

REPOSITORY = Path(__file__).parents[1]
PUBLISHED = "---\npublished: 2026-07-20\n---\n"

TASK = """
import random

def train(trial):
    noise = random.Random(f"{trial.seed} {sorted(trial.params.items())}").gauss(0, 0.1)
    score = trial.params.get("width", 1) * trial.params.get("lr", 1) + noise
    for step in (1, 2, 3):
        trial.log(step=step, score=score * step / 3)
    return {"score": score}
"""
EXPERIMENT = """\
name: demo
task: task.py:train
replicates: 3
metric: score
goal: max
sweep: {lr: [1, 2]}
arms:
  narrow: {params: {width: 1}}
  wide: {params: {width: 5}}
"""


@dataclass
class Done:
    status: int
    stdout: str
    output: str  # standard error too


class Lab:
    def __init__(self, root):
        self.root, self.processes = root.resolve(), []
        self.write("site_src/site.yaml", "title: Lab\nsearch: false\n")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            with process:
                process.kill()

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        return path

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        (self.root / name).write_text(text.replace(old, new))

    def command(self, *arguments, fails=False, **options):
        done = subprocess.run(
            list(map(str, arguments)),
            **{"cwd": self.root, **options},
            capture_output=True,
            text=True,
            timeout=240,
        )
        assert bool(done.returncode) == fails, done.stdout + done.stderr
        return Done(done.returncode, done.stdout, done.stdout + done.stderr)

    def start(self, *arguments, **options):
        options = {"cwd": self.root, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, **options}
        self.processes.append(subprocess.Popen(list(map(str, arguments)), text=True, **options))
        return self.processes[-1]

    def git(self, *arguments):
        return self.command("git", *arguments).stdout.strip()

    def commit(self):
        if not (self.root / ".git").exists():
            self.git("init")
            self.write(".gitignore", "build/\n__pycache__/\n")
        self.git("add", "-A")
        self.git("commit", "-m", "Work", "--allow-empty")
        return self.git("rev-parse", "HEAD")

    def exp(self, *arguments, **options):
        done = self.command("imsyn", "exp", *arguments, **options)
        assert "Traceback" not in done.output
        return done

    def train(self, experiment=EXPERIMENT, task=TASK, *arguments, commit=False, **options):
        """Run an experiment for real, and return the newest run."""
        self.write("task.py", task)
        self.write("demo.yaml", experiment)
        if commit:
            self.commit()
        before = self.runs()
        self.last = self.exp("run", "demo.yaml", *arguments, **options)
        return next((run for run in self.runs() if run not in before), None)

    def runs(self):
        return [Run(path.parent) for path in sorted(self.root.glob("runs/*/manifest.json"))]

    def record(self, name, notes=PUBLISHED, arms=None, id=None, **manifest):
        """A synthetic run. `arms` gives each arm's scores by seed, or those by alpha."""
        arms = arms or {"main": [1.0, 2.0, 3.0]}
        swept = {arm: scores if isinstance(scores, dict) else {None: scores} for arm, scores in arms.items()}
        lines = [
            {
                "arm": arm,
                "point": {} if alpha is None else {"alpha": alpha},
                "seed": seed,
                "metrics": {"score": score},
            }
            for arm, by_alpha in swept.items()
            for alpha, scores in by_alpha.items()
            for seed, score in enumerate(scores, 42)
        ]
        fields = {
            "format": 1,
            "name": name,
            "status": "complete",
            "started": "2026-12-01T12:00:00Z",
            "seeds": sorted({line["seed"] for line in lines}),
            "metric": "score",
            "goal": "max",
            "arms": {
                arm: {"params": {}, "sweep": {} if None in at else {"alpha": list(at)}}
                for arm, at in swept.items()
            },
            "code": {"repo": "https://github.com/example/lab", "commit": "a" * 40, "dirty": False},
        }
        folder = f"runs/{id or name}"
        self.write(f"{folder}/metrics.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
        self.write(f"{folder}/notes.md", notes)
        self.write(f"{folder}/manifest.json", json.dumps(fields | manifest))
        return Run(self.root / folder)

    def site(self, *arguments, fails=False, input=None):
        """`imsyn-site`, in this process: it is called hundreds of times."""
        with chdir(self.root):
            done = CliRunner().invoke(
                site_command, list(map(str, arguments)), input=input, catch_exceptions=False
            )
        assert bool(done.exit_code) == fails, done.output
        return Done(done.exit_code, done.stdout, done.output)

    def page(self, run):
        """Build, and return a run's page or any other by its path."""
        self.site("build")
        name = run.path.name if isinstance(run, Run) else run
        path = self.root / "build" / (name if name.endswith(".html") else f"runs/{name}/index.html")
        return BeautifulSoup(path.read_text(), "html.parser")

    def page_of(self, notes, **run):
        return self.page(self.record("demo", PUBLISHED + textwrap.dedent(notes), **run))

    def errors_in(self, notes, **run):
        """Lines are counted from the file's top, so the notes begin on line 4."""
        self.record("demo", PUBLISHED + textwrap.dedent(notes), **run)
        return self.site("build", fails=True).output

    def built(self, folder="build"):
        return files_in(self.root / folder)

    def serve(self, *arguments):
        server = self.start("imsyn-site", "serve", "--port", 0, *arguments)
        return re.search(r"http://\S+", server.stdout.readline())[0]


@dataclass(frozen=True)
class Run:
    path: Path

    @property
    def manifest(self):
        return json.loads((self.path / "manifest.json").read_text())

    @property
    def lines(self):
        file = self.path / "metrics.jsonl"
        return [json.loads(line) for line in file.read_text().split("\n")[:-1]] if file.exists() else []

    @property
    def metrics(self):
        return {
            (line["arm"], *line["point"].values(), line["seed"]): line.get("metrics") for line in self.lines
        }

    def publish(self, notes=""):
        (self.path / "notes.md").write_text(PUBLISHED + textwrap.dedent(notes))
        return self


def files_in(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def text(element):
    return " ".join(element.get_text().split())


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return answer


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class _QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def static_server(folder):
    server = http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(_QuietHandler, directory=folder)
    )
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    with server:
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()
