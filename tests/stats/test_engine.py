"""Verdicts and baseline comparisons on runs that are written as any program might write them."""

import json
import random
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from imsyn.core.problems import Mistake
from imsyn.record.folder import RunFolder
from imsyn.stats.comparison import compare_arms
from imsyn.stats.evaluate import live_number
from imsyn.stats.runs import runs_beside
from imsyn.stats.verdicts import judge

A, B = 'mean(arm="a")', 'mean(arm="b")'
NOISE = [0.3, -0.2, 0.1, -0.4, 0.2]


def around(mean, scale=1.0, turn=0):
    return [mean + scale * each for each in NOISE[turn:] + NOISE[:turn]]


def finder(run):
    return runs_beside(RunFolder(run.path))


def line(run, condition):
    return judge(finder(run), [condition]).lines[0]


def number(run, expression):
    return live_number(finder(run), expression)[0].text()


def rewrite(run, change):
    """`change` edits each trial's line in place, or returns False to drop it."""
    lines = [each for each in run.lines if change(each) is not False]
    (run.path / "metrics.jsonl").write_text("".join(json.dumps(each) + "\n" for each in lines))
    return run


def with_rows(run, kind, rows_of):
    """Gives each trial a file of curves or examples."""

    def attach(trial):
        trial[kind] = f"{kind}-{trial['arm']}-{list(trial['point'].values())}-{trial['seed']}.jsonl"
        (run.path / trial[kind]).write_text("".join(json.dumps(row) + "\n" for row in rows_of(trial)))

    return rewrite(run, attach)


def evaluation(lab, scores, **manifest):
    """One seed. `scores` gives each arm's by example, for each benchmark, which the run calls alpha."""
    means = {arm: {at: [sum(each) / len(each)] for at, each in by.items()} for arm, by in scores.items()}

    def rows(trial):
        return (
            {"id": i, "score": each}
            for i, each in enumerate(scores[trial["arm"]][trial["point"].get("alpha")])
        )

    return with_rows(lab.record("demo", arms=means, **manifest), "examples", rows)


@pytest.mark.parametrize("seed", range(5))
def test_p_and_interval_agree_with_scipy(lab, seed):
    rng = random.Random(seed)
    a, b = [rng.gauss(3, 2) for _ in range(6)], [rng.gauss(0, 1) for _ in range(6)]
    run = lab.record("demo", arms={"a": a, "b": b}, baseline="b")
    paired = stats.ttest_rel(a, b)
    assert line(run, f"{A} > {B}").p == pytest.approx(paired.pvalue / 2)
    assert line(run, f"{A} != {B}").p == pytest.approx(paired.pvalue)
    assert line(run, f"{A} > 1").p == pytest.approx(stats.ttest_1samp(a, 1).pvalue / 2)
    assert compare_arms(finder(run))["a"].difference.interval == pytest.approx(paired.confidence_interval())

    run = lab.record("demo", arms={"a": a, "b": b[:4]}, origin="import")
    rewrite(run, lambda trial: trial.update(seeded=False))
    assert line(run, f"{A} > {B}").p == pytest.approx(stats.ttest_ind(a, b[:4], equal_var=False).pvalue / 2)


def test_a_seed_is_the_same_unit_in_another_run(lab):
    a, b = [1.0, 5.1, 9.3], [0.0, 4.0, 8.1]
    lab.record("other", arms={"b": b})
    found = line(lab.record("demo", arms={"a": a}), 'mean() > mean(run="other")')
    assert found.p == pytest.approx(stats.ttest_rel(a, b).pvalue / 2)


def test_arms_with_different_numbers_of_repeats_all_count(lab):
    run = lab.record("demo", arms={"a": around(1), "b": around(0, turn=1) * 2}, baseline="b", origin="import")
    comparison = compare_arms(finder(run))["a"]
    assert (comparison.verdict, comparison.difference.value) == ("better", pytest.approx(1))


def test_a_ratio_is_tested_as_a_difference_and_needs_a_sure_divisor(lab):
    a, b = around(6), around(2, turn=2)
    run = lab.record("demo", arms={"a": a, "b": b, "c": around(0.01)})
    assert line(run, f"{A} / {B} > 2").p == pytest.approx(stats.ttest_rel(a, [2 * x for x in b]).pvalue / 2)
    assert line(run, f'{A} / mean(arm="c") > 2').verdict == "inconclusive"


@pytest.mark.parametrize(
    ("condition", "label"),
    [
        (f"{A} > {B}", "supported"),
        (f"{A} <= {B}", "refuted"),
        (f"{A} == {B}", "refuted"),
        (f"{A} == 10", "inconclusive"),
        (f"9 < {A} < 11", "supported"),
        (f"11 < {A} < 12", "refuted"),
        (f"abs({A} - 10) < 1", "supported"),
        (f"abs({A} - 10) < 0.1", "inconclusive"),
        (f"abs({A} - {B}) > 1", "supported"),
        (f"({A} - 10.01) ** 2 < 0.001", "inconclusive"),
        (f"round({A} - 0.45) > 9", "inconclusive"),
        (f"log({A}) > log({B})", "supported"),
        ('sd(arm="a") < 2', "supported"),
        ('sd(arm="a") < 0.3', "inconclusive"),
        ('min(arm="a") > 9', "observed to hold"),
        ('n(arm="a") > 9', "observed to fail"),
        (f'max(arm="b") < {A}', "observed to hold"),
        ('mean(arm="fixed") > mean(arm="frozen")', "observed to hold"),
        ('mean(arm="fixed") > 5', "observed to fail"),
        ('mean(arm="ones") > 0.5', "supported"),
        ('mean(arm="ones") > 0.6', "inconclusive"),
        ('mean(arm="ones") < 3', "observed to hold"),
        ('best(arm="sweep") > mean(arm="sweep", alpha=0)', "supported"),
        ('best(arm="sweep") > mean(arm="sweep", alpha=2)', "inconclusive"),
        ('best(arm="sweep") < 9', "supported"),
        ('argbest(arm="sweep") > 0', "supported"),
        ('argbest(arm="sweep") == 0', "refuted"),
        ('argbest(arm="sweep") == 2', "inconclusive"),
    ],
)
def test_outcomes(lab, condition, label):
    arms = {"a": around(10), "b": around(5, turn=1), "fixed": [3.7] * 5, "frozen": [0.1] * 5, "ones": [1] * 5}
    arms["sweep"] = {0: around(1), 1: around(7, turn=1), 2: around(7.01, turn=2)}
    found = line(lab.record("demo", arms=arms), condition)
    assert found.outcome.label == label, found.evidence


def test_true_and_false_are_values(lab):
    run = lab.record("demo", arms={"a": {False: around(1), True: around(5, turn=1)}})
    verdicts = [line(run, f'argbest("alpha") == {word}').verdict for word in ("True", "true", "false", "1")]
    assert verdicts == ["supported", "supported", "refuted", "observed"]
    assert line(run, 'argbest("alpha") == true').evidence.startswith("The best point is at α=true. It holds")


def test_a_block_is_refuted_only_by_more_than_the_luck_of_its_lines(lab):
    run = lab.record("demo", arms={"a": around(-0.35)})
    assert judge(finder(run), ["mean() > 0"]).verdict == "refuted"
    assert judge(finder(run), ["mean() > 0", "mean() > -9", "mean() < 9"]).verdict == "inconclusive"


def test_a_gap_costs_only_the_conditions_that_read_it(lab):
    def damage(trial):
        trial["metrics"]["other"] = None if trial["arm"] == "a" and trial["seed"] > 43 else trial["seed"]
        if (trial["arm"], trial["seed"]) == ("c", 42):
            trial.update(metrics=None, error="It crashed")
        return (trial["arm"], trial["seed"]) != ("d", 46)

    arms = {"a": around(9), "b": around(0, turn=1), "c": around(5), "d": around(5)}
    run = rewrite(lab.record("demo", arms=arms, status="interrupted", baseline="b"), damage)
    assert line(run, f"{A} > {B}").verdict == "supported"
    conditions = ['mean("other", arm="a") > 0', 'mean(arm="c") > 0', 'max(arm="d") > 0']
    assert [(line(run, each).verdict, line(run, each).evidence) for each in conditions] == [
        (None, "of 5 trials of demo, arm a, 3 gave no finite other"),
        (None, "of 5 trials of demo, arm c, 1 failed"),
        (None, "of 5 trials of demo, arm d, 1 didn't run"),
    ]
    assert [each.verdict for each in compare_arms(finder(run)).values()] == [
        "better",
        "can't tell",
        "can't tell",
    ]


def test_a_point_that_diverged_is_never_the_best_beside_a_whole_one(lab):
    run = lab.record("demo", arms={"a": {1: around(5), 2: [99.0, 98.0, None, None, None]}})
    assert (number(run, "argbest()"), line(run, "best() > 50").verdict) == ("1", "refuted")
    assert "Left out, with a seed that gave no finite score: arm a, α=2." in line(run, "best() > 50").evidence


def test_another_metric_is_read_where_the_runs_own_chooses(lab):
    run = lab.record("demo", arms={"a": {1: around(5), 2: around(3)}})
    rewrite(run, lambda trial: trial["metrics"].update(test=10 - trial["metrics"]["score"]))
    assert (number(run, 'best("test")'), number(run, 'best("test", goal="max")')) == ("5.00", "7.00")
    assert "which way" in line(run, 'argbest("alpha", "test") == 2').mistake.message
    assert "chosen by its own highest test" in line(run, 'best("test", goal="max") > 0').evidence


def test_the_comparison_names_its_metric_where_the_table_has_others(lab):
    run = lab.record("demo", arms={"a": around(5), "b": around(3)}, baseline="b", report=["test"])
    rewrite(run, lambda trial: trial["metrics"].update(test=1))
    assert "score against b" in lab.exp("show", "demo").stdout


def test_a_step_selects_from_the_curves(lab):
    def curve(trial):
        ahead_early = 9 * (trial["point"]["alpha"] == 2)
        return [
            {"step": 100, "score": trial["metrics"]["score"] + ahead_early},
            {"step": 200, **trial["metrics"]},
        ]

    run = with_rows(lab.record("demo", arms={"a": {1: around(5), 2: around(3, turn=1)}}), "curve", curve)
    assert [number(run, each) for each in ("argbest(step=100)", "argbest()", "best(step=100)")] == [
        "2",
        "1",
        "12.00",
    ]
    assert line(run, "mean(alpha=2, step=100) > mean(alpha=1, step=100)").verdict == "supported"
    with pytest.raises(Mistake, match="The nearest is 200"):
        number(run, "best(step=190)")
    (run.path / run.lines[0]["curve"]).write_text("{")
    assert "the curve is damaged" in line(run, "best(step=100) > 0").mistake.message


def test_bad_points_of_a_sweep_leave_the_interval_alone(lab):
    sweep = {1: around(0.8, 0.03), 2: [0.1, 0.7, 0.1, 0.4, 0.1], 3: [0.1] * 5}
    run = lab.record("demo", arms={"a": sweep, "b": around(0.7, 0.03, turn=2)}, baseline="b")
    comparison = compare_arms(finder(run))["a"]
    assert (comparison.text(), comparison.verdict) == ("+0.100 [+0.084, +0.116]", "better")


def test_examples_are_paired_by_id_within_each_benchmark(lab):
    rng = random.Random(0)
    b = {name: [rng.random() for _ in range(count)] for name, count in (("x", 50), ("y", 200))}
    a = {name: [each + rng.gauss(0.03, 0.1) for each in scores] for name, scores in b.items()}
    run = evaluation(lab, {"a": a, "b": b}, across=["alpha"])
    on_x = line(run, 'mean(arm="a", alpha="x") > mean(arm="b", alpha="x")')
    assert on_x.p == pytest.approx(stats.ttest_rel(a["x"], b["x"]).pvalue / 2)

    differences = [[x - y for x, y in zip(a[name], b[name], strict=True)] for name in a]
    # The average of two benchmarks is half of one's differences less the other's, negated.
    welch = stats.ttest_ind(differences[0], [-each for each in differences[1]], equal_var=False)
    assert line(run, 'best(arm="a") > best(arm="b")').p == pytest.approx(welch.pvalue / 2)
    with pytest.raises(Mistake, match="never chosen from"):
        number(run, 'argbest("alpha", arm="a")')


def test_the_same_questions_under_several_prompts_are_no_more_evidence(lab):
    rng = random.Random(1)
    a, b = ([rng.gauss(mean) for _ in range(40)] for mean in (0.5, 0))
    run = evaluation(lab, {"a": dict.fromkeys("pqrs", a), "b": dict.fromkeys("pqrs", b)}, across=["alpha"])
    assert line(run, f"{A} > {B}").p == pytest.approx(stats.ttest_rel(a, b).pvalue / 2)


def test_nor_are_they_where_each_prompt_lacks_a_few(lab):
    rng = random.Random(1)
    a, b = ([rng.gauss(mean) for _ in range(200)] for mean in (0.2, 0))
    arms = {
        arm: {prompt: scores[: 200 - i] for i, prompt in enumerate("pqrs")}
        for arm, scores in zip("ab", (a, b), strict=True)
    }
    found = line(evaluation(lab, arms, across=["alpha"]), f"{A} > {B}")
    assert found.p == pytest.approx(stats.ttest_rel(a, b).pvalue / 2, rel=0.25)


def test_an_arm_does_not_win_by_skipping_examples(lab):
    scores = [1] * 60 + [0] * 40
    run = evaluation(lab, {"a": {None: scores[:70]}, "b": {None: scores}}, baseline="b")
    found = line(run, f"{A} > {B}")
    assert found.verdict is None and not found.wants_seeds
    assert found.evidence == "demo, arm a has no score for 30 of the 100 examples of demo, arm b"
    assert compare_arms(finder(run))["a"].verdict == "can't tell"
    assert "lacks 30 examples that another arm has" in lab.exp("show", "demo").stdout
    assert line(run, f"{B} > 0.3").verdict == "supported"


@pytest.mark.parametrize("draws_by", ["seed", "arm"])
def test_each_seed_or_arm_may_have_examples_of_its_own(lab, draws_by):
    run = lab.record("demo", arms={"a": around(9) * 2, "b": around(0, turn=1)}, origin="import")

    def rows(trial):
        return ({"id": f"{trial[draws_by]}{i}", "score": trial["metrics"]["score"] + i} for i in (-1, 0, 1))

    assert line(with_rows(run, "examples", rows), f"{A} > {B}").verdict == "supported"


def test_where_seeds_change_nothing_it_asks_for_examples(lab):
    run = lab.record("demo", arms={"a": [0.2] * 3})
    with_rows(run, "examples", lambda _: ({"id": i, "score": 0.2 + i} for i in range(-2, 3)))
    found = line(run, "mean() > 0")
    assert not found.wants_seeds and "About 200 examples would settle it" in found.evidence


def test_seeds_and_examples_both_count(lab):
    run = lab.record("demo", arms={"a": around(5)})
    with_rows(
        run, "examples", lambda trial: ({"id": i, "score": trial["metrics"]["score"] + i} for i in (-1, 0, 1))
    )
    noise = line(run, "mean() > 0").comparisons[0].difference.noise
    assert noise.variance == pytest.approx(stats.sem(NOISE) ** 2 + stats.sem([-1, 0, 1]) ** 2)


def test_scores_of_0_and_1_get_an_exact_test(lab):
    run = evaluation(lab, {"a": {None: [1] * 100}, "b": {None: [1] * 98 + [0] * 2}})
    assert line(run, f"{A} > 0.99").p == pytest.approx(0.99**100)
    assert line(run, f"{B} > 0.95").p == pytest.approx(stats.binomtest(98, 100, 0.95, "greater").pvalue)


def extended(lab, values, first):
    launches = [("run", first), ("extend", len(values))]
    history = [
        {"action": a, "time": f"2026-12-0{1 + i}T00:00:00Z", "seeds": n} for i, (a, n) in enumerate(launches)
    ]
    return lab.record("demo", arms={"a": values, "b": [0.0] * len(values)}, history=history, baseline="b")


def test_an_extension_is_a_further_look_at_a_stricter_level(lab):
    values = [1.0, -0.5, 0.6, 0.8, 0.9, 1.0]
    run = extended(lab, values, first=3)
    plain = stats.ttest_1samp(values, 0).pvalue / 2
    assert plain < 0.025
    assert line(run, f"{A} > {B}").p == pytest.approx(plain * 0.04 / (0.01 * (1 - 3 / 6)))
    assert (line(run, f"{A} > {B}").verdict, compare_arms(finder(run))["a"].verdict) == (
        "inconclusive",
        "leans better",
    )

    assert line(extended(lab, [1.0, 1.1, 0.9, 0.1, 2.0, 0.0], 3), f"{A} > 0").verdict == "supported"
    assert line(extended(lab, [1.0, 1.1, 0.9, -1.0, 2.0, -0.5], 3), f"{A} > 0").verdict == "inconclusive"


def test_the_seeds_that_it_asks_for_would_settle_it(lab):
    few = around(0.2)
    count = line(lab.record("demo", arms={"a": few}), "mean() > 0").need.count
    outcomes = [
        line(extended(lab, few * times, 5), f"{A} > 0").verdict for times in (count // 10, -(-count // 5))
    ]
    assert outcomes == ["inconclusive", "supported"]


SCORES = st.lists(st.sampled_from([0, 1, 1.5, 2, 2.1, 4, 9, 1e6, 1e200, None]), min_size=4, max_size=4)
SWEEPS = st.dictionaries(st.integers(0, 3), SCORES, min_size=1)


def test_the_table_and_the_verdict_never_contradict_each_other(lab):
    @settings(max_examples=150, deadline=None, derandomize=True, database=None)
    @given(SWEEPS, SWEEPS, st.sampled_from([0, 1, 5]), st.sampled_from(["max", "min"]))
    def check(a, b, lead, goal):
        a = {alpha: [None if each is None else each + lead for each in scores] for alpha, scores in a.items()}
        run = lab.record("demo", arms={"a": a, "b": b}, baseline="b", goal=goal)
        found = line(run, f'best(arm="a") {">" if goal == "max" else "<"} best(arm="b")')
        assert found.evidence and not found.mistake
        assert compare_arms(finder(run))["a"].verdict in {
            "supported": ["better", "leans better"],
            "refuted": ["worse", "leans worse"],
            "inconclusive": ["leans better", "within noise", "leans worse"],
        }.get(found.verdict, ["can't tell"])

    check()


def test_each_value_keeps_two_digits_beside_much_larger_ones(lab):
    run = lab.record("demo", arms={"a": around(1500, 100), "c": around(1400, 100), "b": around(0.032, 0.01)})
    assert number(run, B) == "0.032"
    assert line(run, f"{B} > 0.005").evidence.startswith(
        "0.032 against 0.005: a difference of +0.0270 (92% interval +0.0240"
    )
    assert "0.0320 ±0.0029" in lab.exp("show", "demo").stdout


def test_a_live_number_loads_no_numerical_library(lab):
    program = (
        "import sys, pathlib, imsyn.charts.results_table, imsyn.stats.verdicts\n"
        "from imsyn.stats import evaluate, runs\n"
        "evaluate.live_number(runs.runs_beside(runs.RunFolder(pathlib.Path(sys.argv[1]))), 'best() / sd()')\n"
        "assert not {'numpy', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, lab.record("demo").path], check=True)
