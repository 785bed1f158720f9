"""The statistical promises, by seeded simulation with normal noise. Each false claim is only just false."""

import random

import msgspec
import pytest

from imsyn.record.manifest import Manifest
from imsyn.record.results import Results
from imsyn.record.trials import TrialRecord
from imsyn.stats.comparison import compare
from imsyn.stats.runs import FoundRun
from imsyn.stats.verdicts import judge


def simulate(rng, seeds, means, goal="max"):
    """`means` gives each arm's true mean at each point. The standard deviation is 1."""
    fields = {"format": 1, "name": "simulated", "status": "complete", "started": "2026-01-01T00:00:00Z"}
    manifest = msgspec.convert(fields | {"metric": "score", "goal": goal, "baseline": "b"}, Manifest)
    trials = (
        TrialRecord(arm, {"alpha": alpha}, seed, {"score": rng.gauss(mean, 1)})
        for arm, at in means.items()
        for alpha, mean in enumerate(at)
        for seed in range(seeds)
    )
    return Results(manifest, trials)


def share_supported(condition, seeds, means, goal="max", studies=5000):
    rng, supported = random.Random(0), 0
    for _ in range(studies):
        run = FoundRun("simulated", simulate(rng, seeds, means, goal))
        supported += judge(lambda _, run=run: run, condition).verdict == "supported"
    return supported / studies


@pytest.mark.parametrize("seeds", [3, 5, 10])
@pytest.mark.parametrize(
    ("condition", "means", "goal"),
    [
        ("mean() > 0", {"a": [0]}, "max"),
        ("abs(mean()) > 0", {"a": [0]}, "max"),
        ("abs(mean()) < 3", {"a": [3]}, "max"),
        ("sd() < 1", {"a": [0]}, "max"),
        ('mean(arm="a") > mean(arm="b")', {"a": [0], "b": [0]}, "max"),
        ("best() > 0", {"a": [0] * 8}, "max"),
        ("best() < 0", {"a": [0] * 8}, "min"),
        ('best(arm="a") > mean(arm="b")', {"a": [0] * 8, "b": [0]}, "max"),
        ('argbest("alpha") > 0', {"a": [0.01, 0, 0, 0]}, "max"),
    ],
)
def test_a_false_claim_is_supported_at_most_one_time_in_twenty(condition, means, goal, seeds):
    assert share_supported(condition, seeds, means, goal) <= 0.05


@pytest.mark.parametrize(
    ("condition", "means"),
    [
        ('mean(arm="a") > mean(arm="b")', {"a": [3], "b": [0]}),
        ('best(arm="a") > mean(arm="b")', {"a": [3] + [0] * 15, "b": [0]}),
    ],
)
def test_three_standard_deviations_are_found_at_ten_seeds(condition, means):
    assert share_supported(condition, 10, means, studies=500) >= 0.95


@pytest.mark.parametrize(
    "means",
    [{"b": [0]} | {f"a{i}": [0] for i in range(8)}, {"b": [0], "a": [0] * 10}, {"b": [0] * 4, "a": [0] * 4}],
)
def test_neither_many_arms_nor_a_sweep_manufactures_a_win_over_the_baseline(means):
    rng, wrong = random.Random(0), 0
    for _ in range(1000):
        results = simulate(rng, 3, means)
        wrong += any(compare(results, arm).verdict != "within noise" for arm in means if arm != "b")
    assert wrong <= 55


def test_a_paired_interval_agrees_with_scipy():
    from scipy.stats import ttest_rel

    results = simulate(random.Random(0), 5, {"a": [-9], "b": [0], "c": [9]}, goal="min")
    a, b = (results.reported[arm].sample("score").values for arm in "ab")
    assert compare(results, "a").interval == pytest.approx(ttest_rel(a, b).confidence_interval(1 - 0.05 / 2))
    assert [compare(results, arm).verdict for arm in "ac"] == ["better", "worse"]
    assert compare(simulate(random.Random(0), 1, {"a": [9], "b": [0]}), "a").verdict == "can't tell"
