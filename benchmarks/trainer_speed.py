"""Models an hour through `imsyn exp run`, beside plain_trainer.py on the same device.

python benchmarks/trainer_speed.py                                # this machine's best, and float32
python benchmarks/trainer_speed.py --device cuda --models 320     # a GPU
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from synthetic import write
from timing import measure

EXPERIMENT = (
    "name: speed\ntask: agreement\nmetric: unseen_mismatch\ngoal: max\nparams: {alpha: 1.2}\nreplicates: %d\n"
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--models", type=int, default=8)
    parser.add_argument("--plain-models", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary, "lab")
        write(root / "speed.yaml", EXPERIMENT % options.models)
        seeds = range(42, 42 + options.plain_models)
        script = Path(__file__).with_name("plain_trainer.py").resolve()
        plain = measure([sys.executable, script, "--device", options.device, "--seeds", *seeds], root)
        baseline = 3600 * len(seeds) / plain.seconds
        print(f"{'plain_trainer.py':18}{baseline:7.0f} models an hour", flush=True)
        for device in (options.device, f"{options.device}/float32"):
            cost = measure(["imsyn", "exp", "run", "speed.yaml", "--device", device], root)
            used = json.loads(max(root.glob("runs/*/manifest.json")).read_text())["environment"]["device"]
            rate = 3600 * options.models / cost.seconds
            print(
                f"{used:18}{rate:7.0f} models an hour, {rate / baseline:.2f}×, peak {cost.megabytes:.0f} MB",
                flush=True,
            )
            if used.endswith("float32"):
                break


if __name__ == "__main__":
    main()
