"""The language, and the task through its commands."""

import re
from collections import Counter

import pytest
from lab import text

from imsyn.agreement.words import NOUNS, VERBS

NOUN = {form: (index, number) for index, forms in enumerate(NOUNS) for number, form in enumerate(forms)}
VERB = {form: (index, number) for index, forms in enumerate(VERBS) for number, form in enumerate(forms)}
SENTENCE = re.compile(r"(?:(?:by|near) the (\w+) )?the (\w+) (?:(?:by|near) the (\w+) )?(\w+)")
TINY = "name: tiny\ntask: agreement\nmetric: unseen_mismatch\ngoal: max\n"


def parse(sentence):
    """The subject, then any other nouns: each as its offset from the verb, and whether it agrees."""
    before, subject, after, verb = SENTENCE.fullmatch(sentence).groups()
    nouns = (NOUN[word] for word in (subject, before, after) if word)
    return [((index - VERB[verb][0]) % 40, number == VERB[verb][1]) for index, number in nouns]


def test_there_are_enough_distinct_words_for_the_largest_vocabulary():
    assert len(NOUN) == len(VERB) == len({*NOUN, *VERB}) / 2 == 320


def test_a_dataset_is_distinct_sentences_of_seen_pairings_that_fit_both_rules(lab):
    lab.command("imsyn", "gen", "dataset", "--alpha", 1.2, "--out", "data")
    splits = [(lab.root / f"data/{name}.txt").read_text().splitlines() for name in ("train", "valid", "test")]
    assert list(map(len, splits)) == [9600, 1200, 1200]
    sentences = {sentence for split in splits for sentence in split}
    assert len(sentences) == 12_000
    assert {noun for sentence in sentences for noun in parse(sentence)} == {
        (offset, True) for offset in range(30)
    }


def test_pairs_test_what_their_conditions_name(lab):
    rows = [
        line.split("\t")
        for line in lab.command("imsyn", "gen", "pairs", "--alpha", 1).stdout.splitlines()[1:]
    ]
    assert set(Counter(condition for condition, _, _ in rows).values()) == {1000}
    for condition, good, bad in rows:
        match = condition.endswith("_match")
        assert [agrees for _, agrees in parse(good)] == [True, match, match]
        assert parse(bad) == [(offset, not agrees) for offset, agrees in parse(good)]
        assert {offset >= 30 for offset, _ in parse(good)} == {condition.startswith("unseen")}
    subjects = Counter(parse(good)[0][0] for condition, good, _ in rows if condition.startswith("seen"))
    for offset in (0, 1, 3):
        weight = 1 / (offset + 1) / sum(1 / rank for rank in range(1, 31))
        assert subjects[offset] / 2000 == pytest.approx(weight, abs=0.03)


def test_oneshot_gives_each_verb_one_subject(lab):
    sentences = lab.command("imsyn", "gen", "dataset", "--pairing", "oneshot").stdout.splitlines()
    assert {parse(sentence)[0][0] for sentence in sentences} == {0}


def test_the_task_runs_the_same_whatever_the_workers_and_describes_itself(lab):
    arms = "arms: {small: {params: {vocab: 20, holdout: 5}}, usual: {}}\n"
    params = "params: {width: 32, steps: 60, lr: 0.003}\n"
    run = lab.train(f"{TINY}{params}sweep: {{alpha: [0, 2]}}\n{arms}", "", "--workers", 2)
    alone = lab.train(
        f"{TINY}{params.replace('}', ', eval_every: 30}')}sweep: {{alpha: [2]}}", "", "--workers", 1
    )
    assert alone.metrics["main", 2, 42] == run.metrics["usual", 2, 42] != run.metrics["usual", 0, 42]
    assert len((alone.path / alone.lines[0]["curve"]).read_text().splitlines()) == 3
    assert run.manifest["environment"]["device"] in ("cpu/float32", "cpu/bfloat16", "cuda/bfloat16")
    page = lab.page(run.publish())
    setup = text(page.find(id="_setup"))
    assert all(words in setup for words in ("holdout 5 ", "holdout 10 ", "300 steps an epoch · 0.2 epochs"))
    assert page.select_one("img[src='images/seen_and_unseen.png']")


def test_bad_parameters_are_refused_before_training(lab):
    assert lab.train(TINY + "params:\n  widht: 8\n  holdout: 40\n", fails=True) is None
    assert (
        "demo.yaml:6: the agreement task has no parameter `widht`. Did you mean `width`?" in lab.last.output
    )
    assert "demo.yaml:7: `holdout` (40) must be below `vocab` (40)" in lab.last.output


def test_the_bare_command_shows_the_papers_plan_and_cost_and_asks(lab):
    output = lab.command("imsyn", input="n\n").output
    assert "paper: 320 trials" in output and "It should take about" in output
    assert not lab.runs()
