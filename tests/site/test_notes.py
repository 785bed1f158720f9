"""The syntax of notes, as people really type it."""

import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st
from lab import PUBLISHED, text

from imsyn.site.notebook import Notebook
from imsyn.site.serving.preview import Preview

NESTED = """
::: conclusion The peak survives {#outer by=llm}
Text with $x^2$ and a note.[^n]

::: result Seeds split {#inner}
This builds on @{first|the first}. [My own words.]{by=author}
:::

More.
:::

::: intent Why {#first}
Because of @{inner}.
:::

[^n]: The note.
"""


def test_blocks_nest_and_inherit_provenance(lab):
    page = lab.page_of(NESTED)
    assert page.select_one("#outer.conclusion > #inner.result")
    assert [page.find(id=name)["data-by"] for name in ("outer", "inner", "first")] == ["llm", "llm", "author"]
    assert text(page.select_one("#inner span[data-by=author]")) == "My own words."
    assert text(page.select("#outer > .prose")[-1]) == "More."
    assert text(page.select_one("#inner .anchor")) == "@{inner}"
    assert page.select_one("#outer math msup")
    assert page.select_one("#_note-1 [data-by=llm]")


def test_a_quoted_title_keeps_its_provenance(lab):
    page = lab.page_of(NESTED)
    assert text(page.select_one("#first .prose a[href='#inner'] [data-by=llm]")) == "Seeds split"
    assert text(page.select_one("#first .backlinks [data-by=llm]")) == "Seeds split"
    assert text(page.select_one("#inner .prose a[href='#first']")) == "the first"


def test_provenance_comes_from_the_site_the_file_or_a_passage(lab):
    block = "::: result R {#%s}\nWords.\n:::\n"
    lab.write("site_src/site.yaml", "title: Lab\nsearch: false\nby: llm\n")
    lab.write("site_src/a.md", block % "a")
    lab.write("site_src/b.md", f"---\nby: author\n---\n{block % 'b'}\n::: llm\nTheirs.\n\n{block % 'c'}:::\n")
    assert lab.page("a.html").find(id="a")["data-by"] == "llm"
    page = lab.page("b.html")
    assert (page.find(id="b")["data-by"], page.find(id="c")["data-by"]) == ("author", "llm")
    assert text(page.select_one("article > .prose[data-by=llm]")) == "Theirs."


@pytest.mark.parametrize(
    "fence",
    [
        "::: Result Title {#a by=llm}",
        ":::result Title {#a by=llm}",
        "::: result Title {#a by=LLM}",
        '::: result Title {by="llm" #a}',
        "::::: result: Title {#a, by = llm}  ",
    ],
)
def test_spellings_of_a_fence_give_the_same_page(lab, fence):
    assert lab.page_of(f"{fence}\nWords.\n:::\n") == lab.page_of(
        "::: result Title {#a by=llm}\nWords.\n:::\n"
    )


def test_a_file_saved_on_windows_gives_the_same_page(lab):
    clean = lab.page_of(NESTED)
    for name in (
        "runs/demo/notes.md",
        "runs/demo/metrics.jsonl",
        "runs/demo/manifest.json",
        "site_src/site.yaml",
    ):
        lab.write(name, b"\xef\xbb\xbf" + (lab.root / name).read_bytes().replace(b"\n", b"\r\n"))
    assert lab.page("demo") == clean


@pytest.mark.parametrize(
    "written",
    ["2026-7-5", '"2026-07-05"', "2026-07-05 14:30", "2026-07-05T14:30:00Z", "5 July 2026", "Jul 5th, 2026"],
)
def test_spellings_of_a_date(lab, written):
    page = lab.page(lab.record("demo", f"---\npublished: {written}\n---\n"))
    assert "published 2026-07-05" in text(page.select_one(".facts"))


def test_an_ambiguous_date_is_an_error(lab):
    lab.record("demo", "---\npublished: 05/07/2026\n---\n")
    assert "runs/demo/notes.md:2: the date 05/07/2026 is ambiguous" in lab.site("build", fails=True).output


@pytest.mark.parametrize(
    ("notes", "message"),
    [
        ("::: reslt T\n:::", ":4: `reslt` is not a kind of block\n  hint: Did you mean `result`?"),
        ("::: result T {by=lmm}\n:::", ":4: `by` can't be `lmm`"),
        ("::: result T {bye=llm}\n:::", ":4: `bye=llm` has no meaning here"),
        ("::: result T by=llm\n:::", ":4: attributes stand in one pair of braces"),
        ("\n[words] {by=llm}", ":5: this `by` applies to nothing"),
        ("\n::: result T\nWords.", ":5: this `result` is never closed"),
        (":::", ":4: this `:::` closes nothing"),
        ("One.\nTwo @{nowhere}.", ":5: nothing in the notebook is called `nowhere`"),
        ("::: result {#a}\n:::\n::: result {#a}\n:::", ":6: the anchor `a` is used twice"),
        ("[@nobody]", ":4: the bibliography has no `nobody`"),
        ("![a](images/none.png)", ":4: can't link to images/none.png: there is no such file"),
        ("$\\frac{1$", ":4: this math can't be typeset"),
        pytest.param("$" + "{" * 2999 + "x$", "this math can't be typeset", id="deepest math"),
        pytest.param("$" + "{" * 99_999 + "x$", "over the limit of 3,000", id="long math"),
        pytest.param("x" * 5_000_000, "over the limit of 5 MB", id="long file"),
        ("::: result\n" * 21, "blocks are nested more than 20 deep"),
    ],
)
def test_a_mistake_is_an_error_with_its_line(lab, notes, message):
    assert message in lab.errors_in(notes)


def test_all_problems_are_reported_together(lab):
    lab.write("site_src/page.md", "@{gone}")
    output = lab.errors_in("@{one}\n\n::: reslt\n:::\n")
    assert all(place in output for place in ("page.md:1:", "notes.md:4:", "notes.md:6:"))


@pytest.mark.parametrize(
    "words",
    [
        "It cost $5 or $10",
        "mAP@0.5",
        "@someone",
        "<s>words</s> <unk> & <script>x</script>",
    ],
)
def test_ordinary_text_stays_text(lab, words):
    prose = lab.page_of(words).select_one("article .prose")
    assert text(prose) == words
    assert [tag.name for tag in prose.find_all()] == ["p"]


def test_nothing_in_code_or_math_is_a_reference_or_a_number(lab):
    page = lab.page_of("`@{x}` `{{ y }}` $a^{{b}}$\n\n```python\nif x: print('@{z} {{ w }}')\n```\n")
    assert [text(code) for code in page.select(".prose code")] == [
        "@{x}",
        "{{ y }}",
        "if x: print('@{z} {{ w }}')",
    ]
    assert text(page.select_one(".prose pre .k")) == "if"


def test_references_reach_runs_and_investigations(lab):
    lab.write("site_src/investigations/scaling.md", "# Scaling up\n")
    lab.record("other", id="20260101_000000_other")
    links = lab.page_of("@{other} \\@{20260101_000000_other} @{scaling}").select(".prose a")
    assert [(text(link), link["href"]) for link in links] == [
        ("other", "../../runs/20260101_000000_other/index.html"),
        ("other", "../../runs/20260101_000000_other/index.html"),
        ("Scaling up", "../../investigations/scaling.html"),
    ]


def test_a_name_of_two_published_runs_is_an_error_that_lists_them(lab):
    lab.record("twin", id="1_twin")
    lab.record("twin", "", id="2_twin")
    assert lab.page_of("@{twin}").select_one(".prose a")["href"].endswith("1_twin/index.html")
    lab.record("twin", id="2_twin")
    assert "could mean the run 1_twin or the run 2_twin" in lab.errors_in("@{twin}")


def test_citations_come_from_the_bibliography(lab):
    entry = r"@Article{key, Author = {M{\"u}ller, Ada and Ben Ito},"
    entry += "title = {A {GPT} result}, year = 2020, doi = {10.1/x}}"
    lab.write("site_src/references.bib", entry)
    page = lab.page_of("Known [@key, p. 3].")
    assert text(page.select_one(".prose")) == "Known (Müller and Ito 2020, p. 3)."
    assert text(page.find(id="_work-key")) == "Ada Müller and Ben Ito (2020). A GPT result."
    assert page.select_one("#_work-key a")["href"] == "https://doi.org/10.1/x"


def test_a_citation_does_not_repeat_names_that_stand_before_it(lab):
    lab.write("site_src/references.bib", "@misc{key, author = {Ada Muller and Ben Ito}, year = 2020}")
    assert (
        text(lab.page_of("Muller and\nIto [@key] agree.").select_one(".prose"))
        == "Muller and Ito (2020) agree."
    )


PIECES = [
    *[
        "::: result ",
        "::: llm",
        "::: hypothesis",
        ":::",
        "\n",
        "\n\n",
        "    ",
        "- ",
        "> ",
        "# ",
        "|",
        "|-|-|",
        "---",
    ],
    *[
        "{#a}",
        "{by=llm}",
        "{",
        "}",
        "{{",
        "}}",
        "mean()",
        "@{",
        "a",
        "[",
        "]",
        "(",
        ")",
        "![",
        "[^n]",
        ": ",
        "[@k]",
    ],
    *[
        "$",
        "$$",
        "\\text{",
        "`",
        "```",
        "expect",
        "*",
        "\\",
        '"',
        "\0",
        "0",
        "1 ±2",
        "&#0;",
        "published: 2026-01-01",
    ],
    *[
        "<script>",
        "<a href=",
        "<div>",
        "</div>",
        "<!--",
        "-->",
        "\\(",
        "<img src=x onerror=alert(1)>",
        '" onmouseover="alert(1)',
        "javascript:alert(1)",
        "&lt;script&gt;",
    ],
]


@settings(max_examples=250)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join), st.booleans())
def test_any_text_gives_a_page_or_a_message_and_never_markup(lab, notes, with_front_matter):
    lab.record("demo", (PUBLISHED * with_front_matter + notes).encode())
    page = Preview(Notebook(lab.root, preview=True)).fetch("runs/demo/index.html").decode()
    assert "\0" not in page
    for tag in BeautifulSoup(page, "html.parser").main.find_all():
        assert tag.name != "script"
        assert not any(name.startswith("on") for name in tag.attrs)
        assert not tag.get("href", "").lower().startswith("javascript:")


def test_the_site_s_macros_hold_on_every_page_and_a_page_s_on_that_one(lab):
    lab.write("site_src/site.yaml", "title: Lab\nsearch: false\nmacros: |\n  \\newcommand{\\loss}{L}\n")
    lab.write("site_src/a.md", r"$\renewcommand{\loss}{M} \loss$")
    assert text(lab.page_of(r"$\loss$").math) == "L" and text(lab.page("a.html").math) == "M"
    lab.edit("site_src/site.yaml", "{L}", "{N}")
    assert text(lab.page("demo").math) == "N"


def test_a_page_says_its_language_and_is_described_in_it(lab):
    lab.write("site_src/site.yaml", "title: Lab\nsearch: false\nlang: de\n")
    lab.write("site_src/a.md", "---\nlang: zh-Hans\n---\n" + "这是结论。" * 100)
    page = lab.page("a.html")
    assert (page.main["lang"], lab.page_of("Worte").main["lang"]) == ("zh-Hans", "de")
    assert 200 < len(page.select_one("meta[name=description]")["content"]) < 225


def test_a_title_in_the_front_matter_may_hold_math(lab):
    lab.write("site_src/a.md", "---\ntitle: Does $\\mu$P cut *costs* from $5 to $2?\n---\n")
    page = lab.page("a.html")
    assert page.select_one("h1 math") and page.title.text.startswith("Does μP cut *costs* from $5 to $2?")
