"""The evidence behind a claim, as its page shows it: examples, registration, typed figures and review."""

import json
import re

import pytest
from lab import EXPERIMENT, PUBLISHED, text

SPREAD = {"a": [10.0, 10.4, 9.7], "b": [5.0, 5.1, 5.3]}
HYPOTHESIS = "::: hypothesis H {{#h}}\n```expect\n{}\n```\n:::\n"


def badges(block):
    return [text(badge) for badge in block.select_one(".about").select(".badge")]


def rows(table):
    return [[text(cell) for cell in row.select("th, td")] for row in table.select("tr")]


def warnings(lab):
    return [each["message"] for each in json.loads(lab.site("check", "--json").stdout)["problems"]]


EVALUATION = """\
name: demo
task: task.py:evaluate
metric: accuracy
goal: max
sweep: {benchmark: [sums, words]}
across: [benchmark]
baseline: small
arms:
  small: {params: {skill: 40}}
  large: {params: {skill: 160}}
"""
EVALUATE = """
def evaluate(trial):
    skill = trial.params["skill"]
    for n in range(200 if trial.params["benchmark"] == "sums" else 400):
        text = {"question": f"<b>{n}</b>?", "answer": f"by {skill}"}
        trial.log_examples([{"id": n, "accuracy": n < skill and (n, skill) != (0, 160), **text}])
"""


def test_an_evaluation_is_a_table_of_models_by_benchmarks_with_examples_to_read(lab):
    run = lab.train(EVALUATION, EVALUATE).publish(HYPOTHESIS.format('mean(arm="large") > mean(arm="small")'))
    page = lab.page(run)
    assert "standard error over examples" in text(page.select_one("#_results h2"))
    assert rows(page.select_one(".results")) == [
        ["arm", "sums", "words", "average", "against small"],
        ["small", "0.200 ±0.028", "0.100 ±0.015", "0.150 ±0.016", ""],
        ["large", "0.795 ±0.029", "0.398 ±0.024", "0.596 ±0.019", "+0.446 [+0.405, +0.488] better"],
    ]
    assert "peak" not in text(page) and "over 600 examples" in text(page.find(id="h"))
    assert page.find(id="h")["data-verdict"] == "supported"

    assert rows(page.find(id="_examples"))[1:] == [["small", "–", "2"], ["large", "240", "–"]]
    examples = lab.page(f"runs/{run.path.name}/{page.select('#_examples a')[1]['href']}")
    assert [text(each.h2) for each in examples.select(".example")][:2] == ["40 sums", "40 words"]
    assert [text(each) for each in examples.select_one(".example").select("dd")] == [
        "<b>40</b>?",
        "by 160",
        "by 40",
    ]
    assert len(examples.select(".example")) == 50 and len(examples.select_one(".pager").select("a")) == 4
    assert not any(name.endswith(".jsonl") and "/examples/" in name for name in lab.built())


def test_a_baseline_in_another_run_must_be_published(lab):
    other = lab.record("other", arms={"old": SPREAD["b"]})
    page = lab.page_of("", arms={"new": SPREAD["a"]}, baseline="other/old")
    assert rows(page.select_one(".results"))[1][-1].endswith("better")
    lab.write(other.path / "notes.md", "")
    assert "the baseline can't be shown: `other` is in a draft" in lab.site("build", fails=True).output


def test_seeds_that_never_reach_the_code_prove_nothing(lab):
    experiment = EXPERIMENT.replace("task: task.py:train", "command: python task.py {width} {lr}")
    run = lab.train(
        experiment + "baseline: narrow\n", """import sys; print('{"score": %s.7}' % sys.argv[1])"""
    )
    assert "is the seed reaching the code?" in lab.last.stdout
    page = lab.page(run.publish(HYPOTHESIS.format('best(arm="wide") > best(arm="narrow")')))
    assert (page.find(id="h")["data-verdict"], badges(page.find(id="h"))[0]) == (
        "observed",
        "observed to hold",
    )
    assert [text(each) for each in page.select(".results .badge")] == ["can't tell"]
    assert "1 observed" in text(lab.page("hypotheses.html").select_one(".facts"))


def test_a_live_number_on_part_of_its_seeds_says_so(lab):
    page = lab.page_of("It is {{ mean() }}.", arms={"main": [1.0, None, 2.0]})
    assert text(page.select_one(".prose")) == "It is 1.50 (2 of 3 seeds)."


NOISY = """
def train(trial):
    luck = [1, -1, 0.5, -0.5][trial.seed % 4] if trial.params["width"] == 5 else trial.seed % 3 / 100
    return {"score": trial.params["width"] * 0.2 + luck}
"""


def test_extending_until_decided_adds_seeds_only_where_an_undecided_condition_reads(lab):
    settled = HYPOTHESIS.format('mean(arm="narrow", lr=1) < 50').replace("#h", "#settled")
    lab.write("demo.md", HYPOTHESIS.format('mean(arm="wide", lr=2) > mean(arm="narrow", lr=2)') + settled)
    run = lab.train(task=NOISY)
    assert "would settle it" in lab.last.stdout and "--until-decided" in lab.last.stdout
    said = lab.exp("extend", "demo", "--until-decided", "--replicates", 4).stdout
    assert "inconclusive: H" in said and "1 hypothesis still undecided" in said
    assert "supported: H" in lab.exp("extend", "demo", "--until-decided", "--replicates", 200).stdout

    seeds = {
        point: sum(key[:2] == point for key in run.metrics) for point in {key[:2] for key in run.metrics}
    }
    assert seeds["wide", 1] == seeds["narrow", 1] == 3
    assert seeds["wide", 2] == seeds["narrow", 2] == 16
    lab.edit(run.path / "notes.md", "::: hypothesis H {#h}", PUBLISHED + "::: hypothesis H {#h}")
    page = lab.page(run)
    assert badges(page.find(id="h")) == [
        "supported",
        "inconclusive at the seeds first planned",
        "written before the run",
    ]
    assert "3 seeds: 42, 43, 44; up to 16 at 2 points" in text(page.find(id="_setup"))
    assert "looks at a growing run" in text(page.find(id="h"))
    assert {text(each) for each in page.select(".checks .badge")} == {"PASS", "not recorded"}


def test_extending_one_seed_spends_its_first_look_on_enough_of_them(lab):
    lab.write("demo.md", HYPOTHESIS.format('mean(arm="narrow", lr=1) < 50'))
    lab.train(EXPERIMENT.replace("replicates: 3", "replicates: 1"), NOISY)
    said = lab.exp("extend", "demo", "--until-decided", "--replicates", 20).stdout
    assert said.count("Undecided") == 1 and "going to 5 seeds" in said and "supported: H" in said
    assert "Nothing is left that" in lab.exp("extend", "demo", "--until-decided", "--replicates", 20).stdout


def test_extending_until_decided_needs_a_registered_hypothesis(lab):
    lab.train()
    assert (
        "no registered hypothesis"
        in lab.exp("extend", "demo", "--until-decided", "--replicates", 9, fails=True).output
    )


def test_a_committed_hypothesis_is_linked_and_loses_its_standing_if_its_sweep_grows(lab):
    notes = HYPOTHESIS.format('best(arm="wide") > 12')
    lab.write("demo.md", notes)
    lab.commit()
    lab.git("remote", "add", "origin", "https://github.com/example/lab")
    run = lab.train(commit=True).publish(notes)
    block = lab.page(run).find(id="h")
    assert badges(block) == ["refuted", "written before the run"]
    commit = run.manifest["code"]["commit"]
    assert (
        block.select_one("a.pinned")["href"]
        == f"https://github.com/example/lab/blob/{commit}/demo.md?plain=1#L1"
    )

    lab.edit("demo.yaml", "[1, 2]", "[1, 2, 3]")
    lab.exp("extend", "demo", "--from", "demo.yaml")
    grown = ["supported", "refuted as first planned", "now reads arms or points that were added later"]
    assert badges(lab.page(run).find(id="h")) == grown

    lab.write("demo.md", notes.replace("12", "13"))
    assert "registered_in" not in lab.train().manifest


def registered(lab, condition, now=None):
    lab.write("runs/demo/registered.md", HYPOTHESIS.format(condition))
    return badges(lab.page_of(HYPOTHESIS.format(now or condition), arms={"a": SPREAD["a"]}).find(id="h"))[1]


def test_a_run_that_is_named_keeps_its_meaning(lab):
    by_name, by_id = (f'mean() > mean(run="{name}")' for name in ("sweep", "old"))
    old = lab.record("sweep", id="old", started="2026-11-01T00:00:00Z")
    assert registered(lab, by_name) == registered(lab, by_name, by_id) == "written before the run"
    assert registered(lab, 'mean(run="sweep") > 0') == "written after the run that it reads"

    (lab.root / "runs/_archive").mkdir()
    old.path.rename(lab.root / "runs/_archive/old")
    lab.record("sweep", id="new", started="2026-12-09T00:00:00Z")
    assert "`sweep` may mean old, which is no longer published" in lab.errors_in('{{ mean(run="sweep") }}')
    assert registered(lab, by_name, by_id.replace("old", "new")) == "edited since the run began"

    lab.write("runs/_archive/old/notes.md", "A pilot, which was never published.")
    assert registered(lab, by_name) == "now reads another run than it was written about"


@pytest.mark.parametrize(
    ("words", "unmatched"),
    [
        ("Adam reaches 97.3%, or 12.5 more.", ["97.3%", "12.5"]),
        ("It is $97.3\\%$, 2.5x better, and 45 percent.", ["97.3%", "2.5", "45 percent"]),
        ("A trial gave 0.874, the mean is 86.5% and its sd 0.009, at α = 0.25 or 2.5e-1.", []),
        ("That is 0.365 above the baseline, more than the 0.15 that we asked for.", []),
        ("It clears that by 0.350 (0.331 to 0.369), with p < 0.001, and not p = 0.04.", ["0.04"]),
        ("[97.3%]{source=work}, `97.3`, [97.3]{by=author}, {{ 97.3 }}, 12 layers.", []),
        ("GPT-3.5 of 1.5B, in Section 4.2 and v1.2.3, with a 95% interval.", []),
    ],
)
def test_an_llms_typed_figure_must_match_something(lab, words, unmatched):
    lab.write("site_src/references.bib", "@misc{work, title={Work}}")
    notes = HYPOTHESIS.format('mean(arm="b") > 0.15') + f"::: result {{#r by=llm}}\n{words}\n:::\n"
    page = lab.page_of(notes, arms={"a": {0.25: [0.874, 0.856, 0.865]}, "b": [0.5, 0.51, 0.49]}, baseline="b")
    assert warnings(lab) == [f"{each} matches no trial, statistic or parameter" for each in unmatched]
    notice = f"This gives {', '.join(unmatched)}, typed by hand and found nowhere in the results."
    assert [text(each) for each in page.select("#r .notice")] == [notice] * bool(unmatched)


def review_of(lab, anchor="r"):
    return badges(lab.page("demo").find(id=anchor))[-1].removeprefix("LLM-drafted, ")


def test_a_review_lapses_with_a_verdict_or_a_quoted_title(lab):
    lab.write("site_src/about.md", "::: result Wide wins {#wins}\nFirst words.\n:::\n")
    notes = PUBLISHED + '::: result {#r by=llm}\nSo @{wins}.\n```expect\nmean(arm="a") > 7\n```\n:::\n'
    file = lab.record("demo", notes, SPREAD).path / "notes.md"
    assert "supported: mean" in lab.site("review", "r", "--yes").output
    lab.edit("site_src/about.md", "First", "Other")
    assert review_of(lab) == "reviewed by the author"

    lab.edit("site_src/about.md", "wins {", "loses {")
    assert review_of(lab) == "changed since its review"
    lab.site("review", "r", "--yes")
    lab.record("demo", file.read_text(), {"a": SPREAD["b"]})
    assert review_of(lab) == "changed since its review"


@pytest.mark.parametrize(
    ("words", "stamp", "review"),
    [
        ('{{ sd(arm="b") }} in @{demo}', "01f0d99cd758", "reviewed by the author"),
        ('```expect\nmean(arm="a") > mean(arm="b")\n```', "a01ab0dfa12c", "reviewed by the author"),
        ('```expect\nmean(arm="c") > mean(arm="b")\n```', "689d1e14353b", "changed since its review"),
    ],
)
def test_a_stamp_of_version_0_1_holds_unless_its_verdict_has_changed(lab, words, stamp, review):
    arms = {"a": [100.0, 100.4, 99.7], "b": [50.0, 50.1, 50.3], "c": [50.1, 50.21, 50.39]}
    lab.record("demo", f"{PUBLISHED}::: result {{#r by=llm reviewed={stamp}}}\n{words}\n:::\n", arms)
    assert review_of(lab) == review


def test_a_draft_that_shares_an_anchor_and_a_block_without_one_can_be_reviewed(lab):
    block = "::: result {#r by=llm}\nWords.\n:::\n"
    lab.record("demo", PUBLISHED + block)
    draft = (
        lab.record("demo", block + "::: llm\n::: result Bare\nMore.\n:::\n:::\n", id="again").path
        / "notes.md"
    )
    assert (
        "`runs/again/notes.md:1` or `runs/demo/notes.md:4`"
        in lab.site("review", "r", "--yes", fails=True).output
    )
    for place in ("runs/demo/notes.md:4", "r", "runs/again/notes.md:5"):
        lab.site("review", place, "--yes")
    assert len(re.findall(r"reviewed=\w+}\n", draft.read_text())) == 2
    assert json.loads(lab.site("check", "--json").stdout)["awaiting_review"] == []


@pytest.mark.parametrize("front", ["", "---\r\ntitle: About\r\n---\r\n", "\ufeff"])
def test_an_llms_prose_outside_blocks_can_be_reviewed(lab, front):
    file = lab.write("site_src/about.md", f"{front}[Two words.]{{by=llm}}\r\n".encode())

    def share():
        return text(lab.page("about.html").select_one(".shares")).rpartition("LLM-drafted and ")[2]

    assert "about.md:1: prose (outside blocks) is unreviewed" in lab.site("check", "--unreviewed").output
    for _ in range(2):
        assert share() == "unreviewed."
        assert "words." in lab.site("review", "site_src/about.md", "--yes").output
        assert share() == "reviewed."
        file.write_bytes(file.read_bytes().replace(b"words", b"more words"))
    assert file.read_bytes().count(b"reviewed") == 1 and b"\n" not in file.read_bytes().replace(b"\r\n", b"")
