"""Links to folders and source files, and files that are shown in place."""

import pytest
from lab import EXPERIMENT, PUBLISHED, text

REPOSITORY = "https://github.com/example/lab"


def addresses(page):
    return [link["href"] for link in page.select(".prose a")]


def test_a_folder_leads_to_its_page(lab):
    lab.write("site_src/guide/README.md", "# Guide")
    page = lab.page_of("[a](../../site_src/guide) [b](/site_src/guide/#_main) [c](..)")
    assert addresses(page) == [
        "../../guide/README.html",
        "../../guide/README.html#_main",
        "../../runs/index.html",
    ]
    lab.write("site_src/empty/a.txt", "")
    assert "it is a folder that has no page" in lab.errors_in("[a](../../site_src/empty)")


def test_a_source_file_leads_to_the_repository_as_the_run_had_it(lab):
    lab.write("src/my model.py", "")
    lab.write("figures/a.svg", "<svg/>")
    commit = lab.commit()
    lab.git("remote", "add", "origin", "git@github.com:example/lab.git")
    lab.write("later.py", "")
    links = "[a](</src/my model.py#L3>) [b](../../src) [c](../../later.py) [d](../../figures/a.svg)"
    code = {"repo": REPOSITORY, "commit": commit, "dirty": False}
    assert addresses(lab.page_of(links, code=code)) == [
        f"{REPOSITORY}/blob/{commit}/src/my%20model.py#L3",
        f"{REPOSITORY}/tree/{commit}/src",
        "../../linked/later.py",  # git doesn't know it yet
        "../../linked/figures/a.svg",
    ]
    lab.git("add", "later.py")
    assert addresses(lab.page("demo"))[2] == f"{REPOSITORY}/blob/HEAD/later.py"
    assert [name for name in lab.built() if name.startswith("linked/")] == ["linked/figures/a.svg"]


@pytest.mark.parametrize(
    "content",
    [b'arm,note\n<b>,"a, b"\n', b"\xef\xbb\xbfarm;note\r\n\r\n<b>;a, b\r\n;\r\n", b"arm\tnote\n<b>\ta, b"],
)
def test_a_table_is_read_from_its_file(lab, content):
    lab.write("runs/demo/scores.csv", content)
    page = lab.page_of("![Scores](scores.csv)")
    assert [text(cell) for cell in page.select(".figure :is(th, td)")] == ["arm", "note", "<b>", "a, b"]
    lab.write("runs/demo/scores.csv", "n\n" + "1\n" * 500)
    page = lab.page("demo")
    assert len(page.select(".figure td")) == 100 and page.select_one(".figure .aside a")


SHOWING = r'''
def train(trial):
    (show := trial.dir / "show").mkdir(exist_ok=True)
    (show / "plot.svg").write_text("<svg/>")
    (show / "clip.mp4").write_bytes(b"\0")
    (show / "scores.csv").write_text("a,b\n1,<i>\n")
    (show / "report.md").write_text("""# Report
**Done** $x^2$ $\\nosuch$ ![plot](plot.svg) ![secret](../../../notes.md) ![far](https://example.org/a.png)

<b>@{x} {{ y }} [z]{by=llm}</b>

::: result R {#r}
:::
""")
    return {"score": 1}
'''


def test_what_a_trial_leaves_is_rendered_and_can_claim_nothing(lab):
    run = lab.train(EXPERIMENT.partition("sweep")[0].replace("replicates: 3", "replicates: 1"), SHOWING)
    (run.path / "notes.md").write_text(PUBLISHED)
    files = lab.page(run).find(id="_files")
    assert [text(cell) for cell in files.select("td")] == ["1", "<i>"] and files.select_one("video[controls]")
    report = files.select_one(".rendered:has(strong)")
    assert report.select_one("math msup") and text(report.select_one("p.heading")) == "Report"
    assert [image["src"].rpartition("/")[2] for image in report.select("img")] == ["plot.svg"]
    assert (lab.root / "build/runs" / run.path.name / report.img["src"]).exists()
    assert [link["href"] for link in report.select("a")] == ["https://example.org/a.png"]
    assert "<b>@{x} {{ y }} [z]{by=llm}</b> ::: result R {#r} :::" in text(report)


def test_a_copy_of_markdown_is_never_cut_short_by_a_comment(lab):
    lab.write("plan.md", "Shown.\n\nAn <!-- arrow.\n\nThe rest.")
    assert "in its line 3, this comment is never closed" in lab.errors_in("[plan](../../plan.md)")
