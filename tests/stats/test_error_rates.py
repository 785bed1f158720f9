"""The quick part of benchmarks/error_rates.py. A limit on errors allows for the noise of so few studies."""

import math

import pytest
from error_rates import FALSE_CLAIMS, SKEWED_FALSE_CLAIMS, TRUE_CLAIMS

STUDIES = 600
CASES = {case.name: case for case in [*FALSE_CLAIMS, *SKEWED_FALSE_CLAIMS, *TRUE_CLAIMS]}


def noise(percent, studies=STUDIES):
    return 2 * math.sqrt(percent * (100 - percent) / studies)


@pytest.mark.parametrize("case", FALSE_CLAIMS, ids=lambda case: case.name)
def test_a_false_claim_passes_at_most_one_time_in_twenty(case):
    seeds = case.seeds[0]
    studies = STUDIES if seeds == 3 else 150
    assert case.rate(seeds, studies) <= 5 + noise(5, studies)


def test_a_lucky_tight_sample_does_not_make_a_best_of_skewed_scores():
    assert CASES["skewed best of 4 against a constant"].rate(3, STUDIES) <= 8


@pytest.mark.parametrize(
    ("name", "seeds", "percent"),
    [
        ("1 sd, correlation 0.85", 5, 88),
        ("1.5 sd, independent", 5, 52),
        ("1.5 sd, independent", 10, 87),
        ("equivalence within 2 sd", 5, 56),
        ("one of 8 points is 2 sd above", 5, 43),
        ("4 sd, beside a wild point", 5, 90),
    ],
)
def test_a_true_claim_is_found(name, seeds, percent):
    assert CASES[name].rate(seeds, STUDIES) >= percent
