"""How often verdicts are wrong, and how often they find what is there, by seeded simulation.

    python benchmarks/error_rates.py [--studies 5000] [--only WORD]

Each study is a made-up run, judged by the code that judges a page. The noise has a standard deviation of 1
unless a case says otherwise, and each false claim is only just false. Beside a plain difference stands what
SciPy's one-sided t test at 5% makes of the same studies.
"""

import argparse
import math
import random
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from imsyn.record.folder import RunFolder
from imsyn.record.manifest import Launch, new_manifest
from imsyn.record.results import Results
from imsyn.record.trials import TrialRecord, encode_lines
from imsyn.stats.comparison import compare_arms
from imsyn.stats.runs import FoundRun, RunFinder
from imsyn.stats.verdicts import judge

SEEDS = (3, 5, 10)
A_BEATS_B = 'mean(arm="a") > mean(arm="b")'

Study = Callable[[random.Random, int], Results]  # given the number of seeds


def finder(results: Results) -> RunFinder:
    return lambda _: FoundRun("simulated", results)


def finished(trials: list[TrialRecord], **fields: object) -> Results:
    manifest = new_manifest("simulated", "score", "max", origin="import", baseline="b", **fields)
    manifest.status = "complete"
    return Results(manifest, trials)


def normal(shared: float = 0, seeded: bool = True, **arms: list[float | tuple[float, float]]) -> Study:
    """Each arm's points are true means, or those with their sd. `shared` is their correlation by seed."""

    def study(rng: random.Random, seeds: int) -> Results:
        luck = [rng.gauss() for _ in range(seeds)]
        trials = []
        for arm, points in arms.items():
            for alpha, point in enumerate(points):
                mean, sd = point if isinstance(point, tuple) else (point, 1)
                for seed in range(seeds):
                    noise = math.sqrt(shared) * luck[seed] + math.sqrt(1 - shared) * rng.gauss()
                    trials.append(
                        TrialRecord(arm, {"alpha": alpha}, seed, {"score": mean + sd * noise}, seeded=seeded)
                    )
        return finished(trials)

    return study


def with_test_scores(correlation: float, points: int) -> Study:
    """A sweep of equal points, whose test scores share some of their luck with the run's own metric."""

    def study(rng: random.Random, seeds: int) -> Results:
        trials = []
        for alpha in range(points):
            for seed in range(seeds):
                score = rng.gauss()
                test = correlation * score + math.sqrt(1 - correlation**2) * rng.gauss()
                trials.append(TrialRecord("a", {"alpha": alpha}, seed, {"score": score, "test": test}))
        return finished(trials)

    return study


@cache
def skewed_scores() -> list[float]:
    """This notebook's `paper` run from α = 1.2 to 1.5, less their mean. Most are high and a few far lower."""
    results = Results.read(RunFolder(next((Path(__file__).parents[1] / "runs").glob("*_paper"))))
    cells = [cell for cell in results.arms["zipfian"] if 1.15 < cell.point["alpha"] < 1.55]
    scores = [value for cell in cells for value in cell.sample(results.manifest.metric).values]
    return [score - sum(scores) / len(scores) for score in scores]


def skewed(**points: int) -> Study:
    return lambda rng, seeds: finished(
        [
            TrialRecord(arm, {"alpha": alpha}, seed, {"score": rng.choice(skewed_scores())})
            for arm, count in points.items()
            for alpha in range(count)
            for seed in range(seeds)
        ]
    )


@cache
def _scratch() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory()


def on_examples(count: int, **accuracies: float) -> Study:
    """One seed. Half of the examples are as hard for one arm as for another, and the rest are a toss."""

    def study(rng: random.Random, _: int) -> Results:
        hardness, trials = [rng.random() for _ in range(count)], []
        for arm, accuracy in accuracies.items():
            correct = [
                int((each if index % 2 else rng.random()) < accuracy) for index, each in enumerate(hardness)
            ]
            file = Path(_scratch().name, arm)
            file.write_bytes(encode_lines({"id": index, "score": each} for index, each in enumerate(correct)))
            trials.append(TrialRecord(arm, {}, 0, {"score": sum(correct) / count}, examples=str(file)))
        return finished(trials)

    return study


def says(verdict: str, *conditions: str) -> Callable[[Results], bool]:
    return lambda results: judge(finder(results), conditions).verdict == verdict


def supports(condition: str) -> Callable[[Results], bool]:
    return says("supported", condition)


def ever_supported(results: Results) -> bool:
    """The run starts with three of these seeds, and gains one at a time until the claim passes."""
    for seeds in range(3, len(results.seeds) + 1):
        trials = [trial for trial in results.trials if trial.seed < seeds]
        for trial in trials:
            trial.launch = max(trial.seed - 2, 0)
        history = [
            Launch("extend" if index else "run", results.manifest.started) for index in range(seeds - 2)
        ]
        if supports(A_BEATS_B)(finished(trials, history=history)):
            return True
    return False


def table_is_firm(results: Results) -> bool:
    return any(each.verdict in ("better", "worse") for each in compare_arms(finder(results)).values())


def scipy_finds(results: Results) -> bool:
    from scipy import stats

    a, b = (results.reported[arm].sample("score").values for arm in "ab")
    if results.trials[0].seeded:
        return stats.ttest_rel(a, b, alternative="greater").pvalue <= 0.05
    return stats.ttest_ind(a, b, equal_var=False, alternative="greater").pvalue <= 0.05


@dataclass(frozen=True)
class Case:
    name: str
    study: Study
    event: Callable[[Results], bool]
    seeds: tuple[int, ...] = SEEDS
    standard: bool = False  # whether SciPy's test applies

    def rate(self, seeds: int, studies: int, event: Callable[[Results], bool] | None = None) -> float:
        """In percent."""
        rng = random.Random(f"{self.name} {seeds}")
        return 100 * sum((event or self.event)(self.study(rng, seeds)) for _ in range(studies)) / studies


BEST_BEATS_B = 'best(arm="a") > mean(arm="b")'
BEST_BEATS_BEST = 'best(arm="a") > best(arm="b")'
WITHIN_TWO = 'abs(mean(arm="a") - mean(arm="b")) < 2'
SIX_LINES = [f"mean(alpha={alpha}) > 0" for alpha in range(6)]

FALSE_CLAIMS = [
    Case("threshold", normal(a=[0]), supports("mean() > 0")),
    Case("paired difference", normal(0.85, a=[0], b=[0]), supports(A_BEATS_B), standard=True),
    Case("unpaired difference", normal(seeded=False, a=[0], b=[0]), supports(A_BEATS_B), standard=True),
    Case("ratio", normal(a=[6], b=[3]), supports('mean(arm="a") / mean(arm="b") > 2')),
    Case("equivalence", normal(a=[2], b=[0]), supports(WITHIN_TWO)),
    Case("away from zero", normal(a=[0]), supports("abs(mean()) > 0")),
    Case("square", normal(a=[1]), supports("mean() ** 2 < 1")),
    Case("sd", normal(a=[0]), supports("sd() < 1")),
    Case("two sds", normal(a=[0], b=[0]), supports('sd(arm="a") < sd(arm="b")')),
    Case("best of 8 against a constant", normal(a=[0] * 8), supports("best() > 0")),
    Case("best of 8, two of them noisy", normal(a=[(0, 10)] * 2 + [-3] * 6), supports("best() > 0")),
    Case("best of 8, half far behind", normal(a=[0] * 4 + [-30] * 4), supports("best() > 0")),
    Case("best of 8 against an arm", normal(a=[0] * 8, b=[0]), supports(BEST_BEATS_B)),
    Case("best of 2 against a noisy arm", normal(a=[0] * 2, b=[(0, 10)]), supports(BEST_BEATS_B)),
    Case("best against best", normal(a=[0] * 4, b=[0, -9, -9, -9]), supports(BEST_BEATS_BEST)),
    Case("an arm against the best", normal(a=[(0, 5)], b=[0, -30, -30]), supports(BEST_BEATS_BEST)),
    Case("argbest", normal(a=[0.001, 0, 0, 0]), supports('argbest("alpha") > 0')),
    Case("test score at the best of 8", with_test_scores(0.9, 8), supports('best("test") > 0')),
    Case("the same, weakly correlated", with_test_scores(0.2, 8), supports('best("test") > 0')),
    Case("six barely true lines refuted", normal(a=[1e-6] * 6), says("refuted", *SIX_LINES)),
    Case("table of 8 equal arms", normal(b=[0], **{f"a{i}": [0] for i in range(8)}), table_is_firm),
    Case("table of equal sweeps", normal(a=[0] * 10, b=[0]), table_is_firm),
    Case("extended from 3 seeds to 20", normal(a=[0], b=[0]), ever_supported, seeds=(20,)),
    Case("one seed, 500 examples", on_examples(500, a=0.7, b=0.7), supports(A_BEATS_B), seeds=(1,)),
    Case("the same, against 99%", on_examples(500, a=0.99), supports("mean() > 0.99"), seeds=(1,)),
]
SKEWED_FALSE_CLAIMS = [
    Case("skewed best of 4 against a constant", skewed(a=4), supports("best() > 0")),
    Case("skewed best of 4 against an arm", skewed(a=4, b=1), supports(BEST_BEATS_B)),
    Case("skewed arm against an arm", skewed(a=1, b=1), supports(A_BEATS_B), standard=True),
    Case("skewed arm against a constant", skewed(a=1), supports("mean() > 0")),
]
TRUE_CLAIMS = [
    Case("1 sd, correlation 0.85", normal(0.85, a=[1], b=[0]), supports(A_BEATS_B), standard=True),
    Case("1.5 sd, independent", normal(a=[1.5], b=[0]), supports(A_BEATS_B), standard=True),
    Case("1.5 sd, with no seeds", normal(seeded=False, a=[1.5], b=[0]), supports(A_BEATS_B), standard=True),
    Case("equivalence within 2 sd", normal(a=[0], b=[0]), supports(WITHIN_TWO)),
    Case("one of 8 points is 2 sd above", normal(a=[2] + [0] * 7, b=[0]), supports(BEST_BEATS_B)),
    Case("4 sd, beside a wild point", normal(a=[4, 0, 0, 0, (-60, 20)], b=[0]), supports(BEST_BEATS_B)),
    Case("5 points in 500 examples", on_examples(500, a=0.75, b=0.7), supports(A_BEATS_B), seeds=(1,)),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--studies", type=int, default=5000)
    parser.add_argument("--only", default="", help="only cases with this in their name")
    options = parser.parse_args()
    sections = {
        "False claims": FALSE_CLAIMS,
        "False claims, skewed": SKEWED_FALSE_CLAIMS,
        "True claims": TRUE_CLAIMS,
    }
    for title, cases in sections.items():
        print(f"\n{title}: percent that pass, at {' / '.join(map(str, SEEDS))} seeds")
        for case in (case for case in cases if options.only in case.name):
            figures = [
                " / ".join(f"{case.rate(seeds, options.studies, event):4.1f}" for seeds in case.seeds)
                for event in [case.event, *[scipy_finds] * case.standard]
            ]
            print(f"  {case.name:38}{'    SciPy: '.join(figures)}", flush=True)


if __name__ == "__main__":
    main()
