"""How the time to judge grows with a sweep's points and with an evaluation's examples.

python benchmarks/judging_speed.py
"""

import random
import time

from error_rates import BEST_BEATS_BEST, finder, normal, on_examples

from imsyn.stats.comparison import compare_arms
from imsyn.stats.verdicts import judge


def seconds_to_judge(results) -> float:
    """The baseline table and one verdict, with its evidence, from trials that nothing has looked at yet."""
    started = time.perf_counter()
    compare_arms(finder(results))
    assert judge(finder(results), [BEST_BEATS_BEST]).lines[0].evidence
    return time.perf_counter() - started


def main() -> None:
    rng = random.Random(0)
    seconds_to_judge(normal(a=[0], b=[0])(rng, 5))  # imports SciPy
    for points in (200, 2000, 20_000):
        results = normal(a=[0] * points, b=[0] * points)(rng, 5)
        print(f"two sweeps of {points:,} points, 5 seeds: {seconds_to_judge(results):.2f} s")
    for examples in (5000, 50_000, 500_000):
        results = on_examples(examples, a=0.7, b=0.7)(rng, 1)
        print(f"two arms of {examples:,} examples: {seconds_to_judge(results):.2f} s")


if __name__ == "__main__":
    main()
