"""What recording costs: for each trial of `imsyn exp run`, for `import imsyn`, and for each call of `log`."""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from synthetic import write
from timing import measure

EXPERIMENT = """\
name: trivial
task: task.py:train
metric: score
goal: max
replicates: %d
sweep: {x: {from: 1, to: 100, step: 1}}
"""
IMPORTING = "import time; start = time.perf_counter(); %s; print(time.perf_counter() - start)"
LOGGING = """
import time, imsyn
with imsyn.run("logging", metric="loss", goal="min") as run, run.trial() as trial:
    start = time.perf_counter()
    for step in range(200_000):
        trial.log(step=step, loss=1 / (step + 1), rate=0.1)
    print((time.perf_counter() - start) / 200_000)
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary, "lab")
        write(root / "task.py", "def train(trial): return {'score': trial.seed}")
        git = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.org"]
        for command in (
            ["init", "-q"],
            ["add", "."],
            ["commit", "-qm", "Start"],
        ):  # so that trials get a snapshot
            subprocess.run([*git, *command], cwd=root, check=True)

        def printed_by(program: str) -> float:
            return float(subprocess.check_output([sys.executable, "-c", program], cwd=root))

        for trials in (1000, 10_000):
            write(root / "trivial.yaml", EXPERIMENT % (trials // 100))
            cost = measure(["imsyn", "exp", "run", "trivial.yaml"], root)
            each = 1000 * cost.seconds / trials
            print(f"{trials:,} trials: {each:.2f} ms each, all told, peak {cost.megabytes:.0f} MB")
        for statement in ("import imsyn", "from imsyn import run"):
            seconds = statistics.median(printed_by(IMPORTING % statement) for _ in range(5))
            print(f"{statement}: {1000 * seconds:.1f} ms")
        print(f"log, two metrics: {1e6 * printed_by(LOGGING):.1f} µs a call")


if __name__ == "__main__":
    main()
