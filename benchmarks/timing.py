"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

# The commands of this environment, whether or not it is activated.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
# An installed package has its bytecode, so a checkout must be allowed to keep its own.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # the peak of its largest process


def measure(command: Sequence[object], folder: Path) -> Cost:
    log = folder.parent / "output.log"
    with log.open("w") as output:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), cwd=folder, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed:\n{log.read_text()[-2000:]}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)
