"""The manual's page of Markdown, as a reader sees its examples."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from lab import REPOSITORY, Lab, static_server
from matplotlib.figure import Figure

BIBLIOGRAPHY = """
@misc{first, author = {Ito, Ada}, title = {One}, year = 2020}
@misc{second, author = {{The Lab}}, title = {Two}, year = 2021}
"""


@pytest.fixture(scope="module")
def examples(browser, tmp_path_factory):
    manual = (REPOSITORY / "docs/markdown.md").read_text()
    parts = re.findall(r"(?ms)^(## .*?\n)$|^(`{3,})markdown\n(.*?)^\2$", manual)
    with Lab(tmp_path_factory.mktemp("markdown")) as lab:
        lab.write("site_src/site.yaml", "title: Lab\nrepo: https://github.com/example/lab\n")
        lab.write(
            "site_src/forms.md", "\n".join(["# Forms\n", *(title + notes for title, _, notes in parts)])
        )
        lab.write("site_src/references.bib", BIBLIOGRAPHY)
        lab.write("site_src/guide/README.md", "# Guide")
        lab.write("site_src/scores.csv", "arm,score\nwide,0.9\nnarrow,0.7\n")
        for name in ("site_src/clip.webm", "site_src/figure.pdf", "train.py"):
            lab.write(name, "")
        figure = Figure(figsize=(8, 4))
        figure.add_subplot().plot([3, 1, 0.5, 0.4])
        figure.savefig(lab.root / "site_src/curve.png")
        lab.commit()
        lab.site("build", "--strict")
        with static_server(lab.root / "build") as address:
            yield f"{address}forms.html"


def test_no_form_is_left_as_it_was_typed(open_page, examples):
    page = open_page(examples)
    page.evaluate("document.querySelectorAll('details, code').forEach(e => e.open = true)")
    page.evaluate("document.querySelectorAll('article code').forEach(each => each.remove())")
    words = page.locator("article").inner_text()
    for meant in ("$5 or $10", "<s>, <unk> and <script>", "Equation (2) lowers (1)", "The Lab (2021, ch. 2)"):
        assert meant in words
    rest = words.replace("$5 or $10", "").replace("<s>, <unk> and <script>", "")
    rest = rest.replace(page.locator("a[href^=mailto]").inner_text(), "")
    assert not re.findall(r"[$\\<>*~^@{}]|\[[!x ]|:::|==|%%|private", rest)


def test_each_form_looks_as_it_should(open_page, examples):
    page = open_page(examples)

    def box(selector):
        return page.locator(selector).first.bounding_box()

    assert box(".equation mo:text-is('(')")["height"] > 2.5 * box("p > math mi")["height"]
    assert box(".figure img")["width"] == pytest.approx(0.6 * box(".figure")["width"], abs=1)
    assert box("video[controls]")["width"] == 240
    assert [each.is_checked() for each in page.get_by_role("checkbox").all()] == [True, False]
    assert page.get_by_text("هذه").evaluate("each => getComputedStyle(each).direction") == "rtl"
    assert page.locator(".figure td").first.inner_text() == "wide"
    assert not (folded := page.get_by_text("As Obsidian writes it")).is_visible()
    page.get_by_text("Folded, with a title").click()
    assert folded.is_visible()
    page.get_by_role("link", name="(1)").click()
    assert page.locator(".equation:has(:target)").inner_text().endswith("(1)")


@pytest.mark.parametrize(("width", "theme"), [(360, "dark"), (1280, "light")])
def test_they_are_accessible_and_fit_the_screen(open_page, examples, width, theme):
    page = open_page(examples, viewport={"width": width, "height": 800}, color_scheme=theme)
    violations = Axe().run(page).response["violations"]
    assert [each for each in violations if each["impact"] in ("serious", "critical")] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_search_finds_a_word_within_a_chinese_sentence(open_page, examples):
    page = open_page(examples)
    page.locator("#_search-button").click()
    page.locator(".search input").fill("结论")
    assert "重要的结论。后面" in page.locator(".search li").first.inner_text()
