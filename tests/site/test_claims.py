"""Live numbers, verdicts, registration, review and weak foundations, as a page shows them."""

import json

import pytest
from lab import PUBLISHED, text

ARMS = {"wide": {0.0: [10.0, 11.0, 12.0], 0.5: [80.0, 82.0, 87.0]}, "flat": [50.0, 51.0, 52.0]}


def badges(block):
    return [text(badge) for badge in block.select_one(".about").select(".badge")]


def expect(*conditions, kind="hypothesis"):
    return f"::: {kind} H {{#h}}\n```expect\n" + "\n".join(conditions) + "\n```\n:::\n"


@pytest.mark.parametrize(
    ("expression", "shown"),
    [
        ('mean("score", arm="wide", alpha=0.5)', "83.0"),
        ("mean(alpha=0)", "11.0"),
        ('sd(arm="wide", α=0.5)', "3.6"),
        ('min(arm="flat") + max(arm="flat")', "102.0"),
        ('n(arm="flat")', "3"),
        ('best(arm="wide")', "83.0"),
        ('best(arm="wide", goal="min")', "11.0"),
        ('argbest("alpha")', "0.5"),
        ('abs(mean(arm="flat") - best(arm="wide"))', "32.0"),
        ('round(log(mean(arm="flat")), 4)', "3.9318"),
        ("mean(run=“other”) * 100", "200.0"),
    ],
)
def test_a_live_number_is_worked_out_from_the_trials(lab, expression, shown):
    lab.record("other")
    assert text(lab.page_of(f"{{{{ {expression} }}}}", arms=ARMS).select_one(".prose .live")) == shown


def test_a_live_number_names_its_run_selection_and_seeds(lab):
    number = lab.page_of('{{ best(arm="wide") }}', arms=ARMS).select_one(".prose .live")
    assert "demo: best of score, arm wide, α=0.5\nseeds 42: 80.0, 43: 82.0, 44: 87.0" in number["title"]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("mean()", "ambiguous: it has the arms wide, flat"),
        ('mean(arm="wide")', "ambiguous: it has 2 points"),
        ('mean(arm="wide", alpha=9)', "no selected trial has alpha=9"),
        ('mean("scor", arm="flat")', "Did you mean `score`?"),
        ('mean(arm="flat") / 0', "divides by zero"),
        ('__import__("os").system("touch hacked")', "not allowed"),
        ("().__class__", "not allowed"),
        ("[1 for x in y]", "not allowed"),
        ("9 ** 9 ** 9 ** 9", "no finite value"),
        ('"a" * 999999999999', "is not a number"),
        ("round(1, 10 ** 9)", "whole number of decimals"),
        ("-" * 400 + "1", "too many parts"),
        ("1" * 600, "over the limit"),
    ],
)
def test_a_bad_expression_is_an_error_with_its_line(lab, expression, message):
    output = lab.errors_in(f"One.\n{{{{ {expression} }}}}", arms=ARMS)
    assert output.startswith("runs/demo/notes.md:5: ")
    assert message in output


def test_a_typed_figure_that_matches_nothing_gets_a_warning(lab):
    lab.write("site_src/references.bib", "@misc{paper, title={Paper}}")
    lab.record("other", arms={"main": [7.0, 8.0, 9.0]})
    figures = "83.0 ±3.6, 83 +/- 4, [93.1 ±9.1]{source=paper}, 8.0 ±1.0 in @{other},\n84.0 ±3.6"
    lab.record("demo", f"{PUBLISHED}::: result\n{figures}\n:::\n", ARMS)
    warnings = json.loads(lab.site("check", "--json").stdout)["problems"]
    assert [(each["line"], each["message"]) for each in warnings] == [
        (6, "84.0 ±3.6 matches no result; the nearest is 83.0 ±3.6 (score in demo, arm wide, α=0.5)")
    ]
    lab.site("build", "--strict", fails=True)


@pytest.mark.parametrize(
    ("conditions", "verdict"),
    [
        (['best(arm="wide") > mean(arm="flat")'], "supported"),
        (['best(arm="wide") < mean(arm="flat")'], "refuted"),
        (['best(arm="wide") > 82'], "inconclusive"),
        (['best(arm="wide") > 82', 'mean(arm="flat") > 0'], "inconclusive"),
        (['best(arm="wide") > 82', 'mean(arm="flat") < 0'], "refuted"),
        (['argbest("alpha") == 0.5', '40 < mean(arm="flat") < 60'], "supported"),
        (['abs(mean(arm="flat") - 51) < 0.1'], "inconclusive"),
    ],
)
def test_verdicts(lab, conditions, verdict):
    assert lab.page_of(expect(*conditions), arms=ARMS).find(id="h")["data-verdict"] == verdict


def test_a_verdict_shows_the_values_that_decided_it(lab):
    # t(2 degrees, 96%) is 3.32, and the standard error is 0.577.
    page = lab.page_of(expect('mean(arm="flat") > 40', kind="result"), arms=ARMS)
    assert text(page.select_one(".expect li > span")) == (
        "supported 51.0 against 40: a difference of +11.0 (92% interval +9.1 to +12.9) over 3 seeds."
        " It holds beyond noise (p = 0.0014)."
    )
    assert badges(page.find(id="h")) == ["supported", "post hoc"]


@pytest.mark.parametrize("run", [{"status": "running"}, {"status": "interrupted"}, {"arms": {"main": [5.0]}}])
def test_an_unfinished_or_one_seed_run_gets_no_verdict(lab, run):
    block = lab.page_of(expect("mean() > -100"), **run).find(id="h")
    assert not block.has_attr("data-verdict")
    assert "no verdict" in badges(block)


def test_a_verdict_on_split_seeds_says_so(lab):
    page = lab.page_of(expect("mean() > 0"), arms={"main": [50, 95, 96]}, seed_split={"low": 60, "high": 90})
    assert "rests on split seeds" in badges(page.find(id="h"))


def test_registration_tells_what_stands_from_what_changed(lab):
    def hypotheses(**texts):
        return "".join(f"::: hypothesis {{#{name}}}\n{words}\n:::\n" for name, words in texts.items())

    lab.write(
        "runs/demo/registered.md",
        hypotheses(a="Wide models do better.", b="Loss falls fast.", c="It is flat."),
    )
    page = lab.page_of(hypotheses(a="Wide models\ndo  better.", b="Loss falls slowly.", d="New."))
    assert [badges(page.find(id=name)) for name in "abd"] == [
        ["written before the run"],
        ["edited since the run began"],
        ["retroactive"],
    ]
    assert (text(page.select_one("#b del")), text(page.select_one("#b ins"))) == ("fast.", "slowly.")
    assert "It is flat." in text(page.find(id="_withdrawn"))
    assert text(lab.page("hypotheses.html").select_one(".facts")).startswith("4 in all")


def test_a_review_changes_only_its_fence_and_lapses_with_the_words(lab):
    notes = PUBLISHED + "::: result R {#r by=llm}  \nOne two three.\n:::\n\nMy four own words.\n"
    file = lab.record("demo", notes.replace("\n", "\r\n").encode()).path / "notes.md"
    before = file.read_bytes()
    assert "notes.md:4: result r is unreviewed" in lab.site("check", "--unreviewed").output
    assert "One two three." in lab.site("review", "r", input="n\n").output
    assert file.read_bytes() == before

    lab.site("review", "r", input="y\n")
    start, end = before.split(b"}")
    assert file.read_bytes().startswith(start + b" reviewed=") and file.read_bytes().endswith(b"}" + end)
    assert "50% the author's own, 50% LLM-drafted and reviewed" in text(
        lab.page("demo").select_one(".shares")
    )
    assert "unreviewed" not in lab.site("check", "--unreviewed").output

    lab.edit(file, "two three", "two\nthree")
    assert badges(lab.page("demo").find(id="r")) == ["LLM-drafted, reviewed by the author"]
    lab.edit(file, "three", "four")
    assert badges(lab.page("demo").find(id="r")) == ["LLM-drafted, changed since its review"]


def notices(page):
    return {notice.parent["id"]: text(notice) for notice in page.select(".block > .notice")}


def test_a_retraction_reaches_all_that_rests_on_it_but_not_what_mentions_it(lab):
    page = lab.page_of("""
        ::: conclusion Whole {#whole}
        ::: result Bad {#bad status=retracted}
        :::
        :::
        ::: conclusion Later {#later}
        @{whole}
        :::
        ::: conclusion Aside {#aside}
        @{~bad}
        :::
    """)
    assert notices(page) == {
        "whole": "This rests on Bad, which is retracted.",
        "later": "This rests on Whole, which rests on Bad, which is retracted.",
    }


def test_missing_trials_matter_only_where_they_are_quoted(lab):
    page = lab.page_of(
        """
        ::: result Gap {#gap}
        {{ mean(arm="a") }}
        :::
        ::: result Whole {#whole}
        {{ mean(arm="b") }}
        :::
        ::: conclusion {#later}
        @{gap}
        :::
        """,
        arms={"a": [1, 2, None], "b": [1, 2, 3]},
    )
    assert notices(page) == {
        "gap": "This quotes a point that lacks 1 trial (demo, arm a).",
        "later": "This rests on Gap, which quotes a point that lacks 1 trial (demo, arm a).",
    }


@pytest.mark.parametrize(
    ("outcome", "warned"), [("differs", True), ("differs in another environment", False)]
)
def test_a_run_that_failed_to_repeat_weakens_those_that_quote_it(lab, outcome, warned):
    lab.record("other", verifications=[{"time": "2026-12-02T00:00:00Z", "outcome": outcome, "trials": 1}])
    found = notices(lab.page_of('::: result {#r}\n{{ mean(run="other") }}\n:::\n'))
    assert found == (
        {"r": "This rests on other, which gave other results when it was run again."} if warned else {}
    )


HYPOTHESIS = """\
---
by: llm
---
::: hypothesis Wide wins {#wins}
```expect
best(arm="wide") > best(arm="narrow")
```
:::
"""
FINDING = '::: result Wide scores more {#more}\nIt scores {{ round(best(arm="wide"), 3) }}.\n:::\n'


def test_a_study_through_its_life(lab):
    lab.write("demo.md", HYPOTHESIS)
    run = lab.train(commit=True)
    notes = run.path / "notes.md"
    lab.site("build")
    assert not any(name.startswith(f"runs/{run.path.name}") for name in lab.built())

    lab.edit(notes, "by: llm", "by: llm\npublished: 2026-07-20")
    lab.write(notes, notes.read_text() + FINDING)
    page = lab.page(run)
    assert badges(page.find(id="wins")) == ["supported", "written before the run", "LLM-drafted, unreviewed"]
    first = text(page.select_one("#more .live"))
    assert float(first) == pytest.approx(
        sum(run.metrics["wide", 2, s]["score"] for s in (42, 43, 44)) / 3, abs=5e-4
    )

    lab.exp("run", "demo.yaml")
    second = next(each for each in lab.runs() if each != run)
    quote = f'{{{{ round(best(arm="wide", run="{run.path.name}"), 3) }}}}'
    second.publish(f"::: conclusion So go wide {{#go}}\nBy @{{more}}, at {quote}.\n:::\n")
    assert second.manifest["repeat"]
    assert text(lab.page(second).select_one("#go .live")) == first
    assert text(lab.page(run).select_one("#more .backlinks summary")) == "Referenced by (1 direct)"

    lab.site("review", "more", "--yes")
    assert badges(lab.page(run).find(id="more")) == ["LLM-drafted, reviewed by the author"]

    lab.exp("extend", run.path, "--replicates", 6)
    page = lab.page(run)
    assert text(page.select_one("#more .live")) == text(lab.page(second).select_one("#go .live")) != first
    assert badges(page.find(id="more")) == ["LLM-drafted, changed since its review"]
    assert badges(page.find(id="wins"))[:2] == ["supported", "supported at the seeds first planned"]
    assert "extended, with 6 seeds; 12 trials" in text(page.select_one(".history"))

    lab.edit(notes, "{#more", "{#more status=retracted")
    assert "retracted" in badges(lab.page(run).find(id="more"))
    assert notices(lab.page(second)) == {"go": "This rests on Wide scores more, which is retracted."}
    overview = lab.page("hypotheses.html")
    assert text(overview.select_one("li[data-verdict=supported] a")) == "Wide wins"
