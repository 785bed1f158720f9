"""The time and memory that importing a gigabyte of text logs takes. Every line of them holds metrics."""

import argparse
import random
import tempfile
from pathlib import Path

from timing import measure

LINE = "step:{0}/{1} val_loss:{2:.5f} train_time:{3:.3f}s step_avg:{4:.2f}ms\n"
BYTES_A_LINE = 72


def write_logs(folder: Path, count: int, size: int) -> int:
    """Returns how many lines they have. The repeats of an arm are links to one file."""
    steps, noise = size // count // BYTES_A_LINE, random.Random(0)
    first = folder / "log"
    folder.mkdir(parents=True)
    with first.open("w") as log:
        step = 0
        while log.tell() < size / count:
            for _ in range(1000):
                step += 1
                log.write(LINE.format(step, steps, 3 + noise.random(), step * 0.15, 150 + noise.random()))
    for index in range(count):
        (path := folder / f"arm{index % 10}/{index}.txt").parent.mkdir(exist_ok=True)
        path.hardlink_to(first)
    first.unlink()
    return step * count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=100, help="how many files share the gigabyte")
    parser.add_argument("--megabytes", type=int, default=1000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        (root := Path(temporary, "lab")).mkdir()
        lines = write_logs(Path(temporary, "logs"), given.logs, given.megabytes * 10**6)
        options = ["--layout={arm}/*.txt", "--name=logs", "--metric=val_loss", "--goal=min"]
        cost = measure(["imsyn", "exp", "import", "../logs", *options], root)
    print(
        f"{given.logs:,} logs, {lines:,} lines: {cost.seconds:.1f} s, largest process {cost.megabytes:.0f} MB"
    )


if __name__ == "__main__":
    main()
