"""The time and memory that importing a gigabyte of text logs takes. Every line of them holds metrics."""

import argparse
import random
import re
import tempfile
from pathlib import Path

from timing import measure

LINE = "step:{} val_loss:{:.5f} train_time:{:.3f}s step_avg:{:.2f}ms\n"
UNROUNDED = re.sub(r":\.\df", "", LINE)  # so that one line is seldom as long as the next


def write_logs(folder: Path, count: int, size: int, line: str) -> int:
    """Returns how many lines they have. All the logs are links to one file."""
    first, step, noise = folder / "log", 0, random.Random(0)
    folder.mkdir()
    with first.open("w") as log:
        while log.tell() < size / count:
            for _ in range(1000):
                step += 1
                log.write(line.format(step, 3 + noise.random(), step * 0.15, 150 + noise.random()))
    for index in range(count):
        (path := folder / f"arm{index % 10}/{index}.txt").parent.mkdir(exist_ok=True)
        path.hardlink_to(first)
    first.unlink()
    return step * count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=100, help="how many files share the gigabyte")
    parser.add_argument("--unrounded", action="store_true", help="print numbers in full")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        (root := Path(temporary, "lab")).mkdir()
        lines = write_logs(Path(temporary, "logs"), given.logs, 10**9, UNROUNDED if given.unrounded else LINE)
        options = ["--layout={arm}/*.txt", "--name=logs", "--metric=val_loss", "--goal=min"]
        cost = measure(["imsyn", "exp", "import", "../logs", *options], root)
    print(
        f"{given.logs:,} logs, {lines:,} lines: {cost.seconds:.1f} s, largest process {cost.megabytes:.0f} MB"
    )


if __name__ == "__main__":
    main()
