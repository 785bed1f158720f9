import csv
import gzip
import io
import json
import xml.etree.ElementTree as ET
from urllib.parse import quote, unquote

import pytest
from bs4 import BeautifulSoup
from lab import PUBLISHED, text

SWEEP = {"zipf": {0.0: [10.0, 20.0, 30.0], 1.4: [49.6, 92.0, 95.1]}, "flat": [60.0, 62.0, 64.0]}


def rows(page, table=".results"):
    return [[text(cell) for cell in row.find_all(["th", "td"])] for row in page.select(f"{table} tbody tr")]


def checks(page):
    return [text(badge) for badge in page.select(".checks .badge")]


def test_the_results_table(lab):
    page = lab.page_of("", arms=SWEEP, seed_split={"low": 60, "high": 90})
    assert rows(page) == [
        [
            "zipf",
            "78.9 ±25.4 @ α=1.4",
            "49.6, 92.0, 95.1",
            "⚠︎ seed_split: range 49.6-95.1 (1 low / 2 high of 3)",
        ],
        ["flat", "62.0 ±2.0", "60.0, 62.0, 64.0", ""],
    ]
    assert len(page.select(".results circle")) == 6
    assert rows(page, "#_results details")[0] == ["zipf", "0.0", "20.0 ±10.0"]
    assert rows(page, "#_children") == [["zipf", "78.9", "done"], ["flat", "62.0", "done"]]
    assert checks(page) == ["PASS", "PASS", "not recorded"]


def test_the_best_point_is_the_lowest_where_less_is_better(lab):
    assert rows(lab.page_of("", arms=SWEEP, goal="min"))[0][1] == "20.0 ±10.0 @ α=0.0"


@pytest.mark.parametrize(
    ("a", "b", "shown"),
    [
        (2.14, 2.15, ["2.14", "2.15"]),
        (2.1412, 2.1418, ["2.141", "2.142"]),
        (3e-9, 4e-9, ["3.00e-09", "4.00e-09"]),
    ],
)
def test_precision_keeps_close_values_apart(lab, a, b, shown):
    assert [row[1] for row in rows(lab.page_of("", arms={"a": [a], "b": [b]}))] == shown


def test_the_record_stands_before_the_first_finding(lab):
    page = lab.page_of("::: intent {#i}\n:::\n::: hypothesis {#h}\n:::\n::: conclusion {#c}\n:::\n")
    order = [section["id"] for section in page.select("article > section")]
    assert order == ["i", "h", "_setup", "_replicate", "_checks", "_results", "c", "_children"]


def test_replicate_pins_the_commit(lab):
    lab.write("runs/demo/experiment.yaml", "name: demo\n")
    page = lab.page_of("", install="pip install -e .")
    assert [code.get_text() for code in page.select("#_replicate pre")] == [
        f"git clone https://github.com/example/lab\ncd lab\ngit checkout {'a' * 40}\npip install -e ."
        "\ncat > experiment.yaml <<'END'\nname: demo\nEND",
        "imsyn exp run experiment.yaml",
    ]
    assert lab.built()["runs/demo/experiment.yaml"] == b"name: demo\n"


def test_replicate_says_when_the_code_is_not_public_and_site_yaml_can_say_where_it_is(lab):
    assert "isn't public yet" in text(lab.page_of("", code={"commit": "a" * 40}).find(id="_replicate"))
    lab.write("site_src/site.yaml", "title: Lab\nsearch: false\nrepo: git@github.com:me/moved.git\n")
    assert "git clone https://github.com/me/moved" in text(lab.page("demo").find(id="_replicate"))


def test_setup_shows_what_differs_between_arms(lab):
    run = lab.record("demo", arms={"a": [1], "b": [2]})
    arms = {
        name: {"params": {"lr": 0.1, "holdout": held}, "sweep": {}} for name, held in (("a", 5), ("b", 10))
    }
    lab.write("runs/demo/manifest.json", json.dumps(run.manifest | {"arms": arms}))
    page = lab.page(run)
    assert rows(page, "#_setup") == [["a", "5"], ["b", "10"]]
    assert "lr = 0.1" in text(page.select_one(".setup"))


def test_the_checks_fail_where_trials_are_missing_or_measured_differently(lab):
    run = lab.record("demo", arms=SWEEP, status="running")
    lines = [line | {"instrument": line["arm"]} for line in run.lines if line["point"] != {"alpha": 0.0}]
    lab.write("runs/demo/metrics.jsonl", "".join(json.dumps(line) + "\n" for line in lines) + '{"arm": "zi')
    page = lab.page(run)
    assert checks(page) == ["FAIL", "FAIL", "FAIL"]
    assert text(page.select_one(".status")) == "unfinished"


def test_of_two_lines_for_one_trial_the_later_counts(lab):
    run = lab.record("demo")
    with (run.path / "metrics.jsonl").open("a") as file:
        file.write('{"arm": "main", "point": {}, "seed": 42, "metrics": {"score": 4.0}}\n')
    assert rows(lab.page(run))[0][1] == "3.00 ±1.00"


def test_a_newer_format_says_to_upgrade(lab):
    assert "Upgrade imsyn" in lab.errors_in("", format=2, arms={"a": [1]}, seeds="changed shape")


def test_the_breadcrumb_and_the_pages_that_gather_runs(lab):
    lab.write("site_src/investigations/scaling.md", "# Scaling\n")
    lab.write("site_src/investigations/scaling/vocabulary.md", "# Vocabulary\n")
    front = "---\npublished: 2026-07-20\ninvestigation: scaling/vocabulary\n---\n"
    page = lab.page(lab.record("demo", front + "::: conclusion It holds {#c}\n:::\n"))
    assert text(page.select_one(".breadcrumb")) == "part of investigation Scaling → Vocabulary"
    for url in ("index.html", "investigations/scaling.html", "investigations/scaling/vocabulary.html"):
        assert text(lab.page(url).select_one("a[href$='runs/demo/index.html#c']")) == "It holds"


@pytest.mark.parametrize("name", ["loss curve (v2).png", "größe.png", "a#b%20c&<i>.png"])
def test_an_image_with_an_awkward_name_shows(lab, name):
    lab.write(f"runs/demo/images/{name}", b"image")
    page = lab.page_of(f"![A curve](images/{quote(name)})")
    assert len(page("img")) == 2
    for image in page("img"):
        assert (lab.root / "build/runs/demo" / unquote(image["src"])).read_bytes() == b"image"


@pytest.mark.parametrize("address", ["images/loss curve (v2).png", "<images/loss curve (v2).png>"])
def test_an_image_can_be_named_as_it_is_spelled(lab, address):
    lab.write("runs/demo/images/loss curve (v2).png", b"image")
    image = lab.page_of(f"![A curve]({address})").select_one(".prose img")
    assert image["src"].endswith("images/loss%20curve%20%28v2%29.png")


def test_markup_in_names_stays_text_everywhere(lab):
    evil = "<script>x</script> & <b>"
    lab.write(
        "site_src/site.yaml", f"title: '{evil}'\nauthor: '{evil}'\nurl: https://example.org/\nsearch: false\n"
    )
    notes = f"---\npublished: 2026-07-20\ntitle: '{evil}'\n---\n::: hypothesis {evil} {{#h}}\n@{{c}}\n:::\n"
    lab.record(
        evil, f"{notes}::: conclusion {evil} {{#c}}\n:::\n", {evil: [1, 2]}, id="demo", report=[evil], x=evil
    )
    assert text(lab.page("demo").h1) == evil
    for name, content in lab.built().items():
        if name.endswith((".html", ".xml")):
            assert b"<script>x" not in content and b"& <b>" not in content, name
    assert (
        BeautifulSoup(lab.built()["runs/demo/index.html"], "html.parser").title.string == f"{evil} · {evil}"
    )
    feed = ET.fromstring(lab.built()["feed.xml"])
    assert feed.findtext("{*}entry/{*}title") == evil
    assert b"https://example.org/runs/demo/index.html" in lab.built()["sitemap.xml"]


def test_exports_hold_every_trial_and_no_formula(lab):
    lab.page_of("", arms={"=1+1": {-0.5: [-1.5, 2.0]}})
    assert list(csv.reader(io.StringIO(lab.built()["runs/demo/results.csv"].decode()))) == [
        ["arm", "alpha", "seed", "score", "error"],
        ["'=1+1", "-0.5", "42", "-1.5", ""],
        ["'=1+1", "-0.5", "43", "2.0", ""],
    ]
    trials = json.loads(lab.built()["runs/demo/results.json"])["trials"]
    assert [trial["metrics"]["score"] for trial in trials] == [-1.5, 2.0]
    assert "runs/demo/index.html" in lab.built()["llms.txt"].decode()


def test_a_page_stays_small_however_many_trials_it_has(lab):
    arms = {
        f"arm{a}": {p / 10: [(a * p * s) % 97 / 7 for s in range(20)] for p in range(100)} for a in range(10)
    }
    lab.page(lab.record("demo", PUBLISHED, arms))
    files = lab.built()
    loaded = ["runs/demo/index.html", "static/theme.css", "static/site.js", "static/previews.js"]
    assert sum(len(gzip.compress(files[name])) for name in loaded) < 100_000


def test_a_parameter_may_be_any_whole_number(lab):
    lab.record("demo", arms={"main": {2**100: [1.0, 2.0]}})
    assert str(2**100) in text(lab.page("demo").find(id="_setup"))
