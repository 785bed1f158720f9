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


def write_table(file: Path, rows: int) -> None:
    noise = random.Random(0)
    with file.open("w") as table:
        table.write("arm,seed,step,val_loss,accuracy\n")
        for row in range(rows):
            table.write(f"arm{row % 2},{row % 5},{row // 10},{noise.random():.5f},{noise.random():.5f}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=100, help="how many files share the gigabyte")
    parser.add_argument("--unrounded", action="store_true", help="print numbers in full")
    parser.add_argument("--rows", type=int, help="import a table of this many steps instead")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        (root := Path(temporary, "lab")).mkdir()
        if given.rows:
            write_table(Path(temporary, "steps.csv"), given.rows)
            source, size = ["../steps.csv"], f"{given.rows:,} rows"
        else:
            line = UNROUNDED if given.unrounded else LINE
            lines = write_logs(Path(temporary, "logs"), given.logs, 10**9, line)
            source, size = ["../logs", "--layout={arm}/*.txt"], f"{given.logs:,} logs, {lines:,} lines"
        options = ["--name=logs", "--metric=val_loss", "--goal=min"]
        cost = measure(["imsyn", "exp", "import", *source, *options], root)
    print(f"{size}: {cost.seconds:.1f} s, largest process {cost.megabytes:.0f} MB")


if __name__ == "__main__":
    main()
