"""Who wrote what, and what stays private, in everything that a build makes."""

import gzip
import itertools
import json
import re
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from lab import PUBLISHED, text

from imsyn.site.notebook import Notebook
from imsyn.site.search.text import SEARCH_TEXT

SITE = """\
title: Lab
writers:
  lead: {name: The <Lead>}
  second: {name: The Second}
  assistant: {name: A Model, llm: true}
"""
QUIET_SITE = SITE + "search: false\n"
MARKS = st.sampled_from(["llm", "assistant", "author", "lead"])

# Notes are drawn as trees: a word, a pattern with `…` for its content, or a writer's mark around some.
WITHIN_A_LINE = ["*…*", "**…**", "<b>…</b>", "[…](https://example.org)", "<a href='#top'>…</a>", "==…=="]
WITHIN_A_LINE += ["x^[a …]", "![…](data:image/png;base64,AA)", "… $5", "…<br>", "</p></td> …", "[…]{.mark}"]
WITHIN_A_LINE += ["![…](https://example.org/a.png)"]
WORDS = st.sampled_from(["W", "`W`", r"$\text{W}$", "@{demo|W}", "https://example.org/W", "中文W"])
PHRASES = st.recursive(
    WORDS,
    lambda inner: (
        st.tuples(st.sampled_from(WITHIN_A_LINE), st.none(), st.lists(inner, min_size=1, max_size=2))
        | st.tuples(st.just("[…]{by=BY}"), MARKS, st.lists(inner, min_size=1, max_size=2))
    ),
    max_leaves=3,
)
LINES = ["…", "- [ ] …", "> [!NOTE] …", "## …", "| a |\n|---|\n| … |", "<p>…</p>", "<table><tr><td>…</table>"]
LINES += ["| a |\n|---|\n\n: …"]
PARAGRAPHS = st.tuples(
    st.sampled_from([f"{line}\n\n" for line in LINES]), st.none(), st.lists(PHRASES, min_size=1, max_size=2)
)
AROUND = [
    "::: BY\n…:::\n\n",
    "::: {.callout-tip by=BY}\n…:::\n\n",
    "<details>\n\n::: BY\n…:::\n</details>\n\n",
]
PROSE = st.recursive(
    PARAGRAPHS,
    lambda inner: st.tuples(st.sampled_from(AROUND), MARKS, st.lists(inner, min_size=1, max_size=2)),
    max_leaves=3,
)
TITLE = st.tuples(st.just("… {#ID}\n"), st.none(), st.lists(PHRASES, max_size=2))
BLOCKS = st.tuples(
    st.sampled_from([f"::: BY\n::: {kind} …:::\n:::\n\n" for kind in ("hypothesis", "conclusion")]),
    MARKS,
    st.tuples(TITLE, PROSE),
)


def written(tree, by, numbers):
    """Each of an LLM's words is `drafted` and a number."""
    if isinstance(tree, str):
        return tree.replace("W", f"{'drafted' if by in ('llm', 'assistant') else 'own'}{next(numbers)}")
    pattern, mark, content = tree
    pattern = pattern.replace("BY", mark or "").replace("ID", f"b{next(numbers)}")
    return pattern.replace("…", " ".join(written(each, mark or by, numbers) for each in content))


def unmarked_in_html(html):
    page = BeautifulSoup(html, "html.parser")
    for tag in page.find_all("meta", content=re.compile("drafted")):
        if "LLM-drafted" not in tag["content"]:
            yield tag
    if re.search(r"drafted\d", page.title.text) and "LLM-drafted" not in page.title.text:
        yield page.title
    for string in page.body.find_all(string=re.compile(r"drafted\d")):
        if (string.find_parent(attrs={"data-by": True}) or {}).get("data-by") != "llm":
            yield string
    for image in page.find_all(alt=re.compile(r"drafted\d")):
        if image.find_parent(attrs={"data-by": True})["data-by"] != "llm":
            yield image


def unmarked_in(name, content):
    if name.endswith(".html"):
        return list(unmarked_in_html(content))
    if name == "graph-data.js":
        graph = json.loads(content.partition("=")[2].rstrip(";\n"))
        nodes = [node for page in graph["pages"] for node in page[4]]
        unmarked = [node for node in nodes if "drafted" in node[2] and node[3] != "llm"]
        return unmarked + unmarked_in("titles", "\n".join(graph["investigations"].values()))
    pieces = re.split(r"\n|(?=Conclusion)", content)
    return [piece for piece in pieces if re.search(r"drafted\d", piece) and "LLM-drafted" not in piece]


@settings(max_examples=60, phases=[Phase.generate])  # shrinking would take minutes
@given(MARKS, PHRASES, st.lists(PROSE | BLOCKS, min_size=1, max_size=3), BLOCKS)
def test_no_word_marked_as_an_llms_is_shown_as_a_persons(lab, by, title, body, registered):
    numbers = itertools.count()
    front = f"---\npublished: 2026-07-20\ninvestigation: topic\nby: {by}\n---\n"
    notes = front + written(("# …\n\n", None, [title]), by, numbers)
    notes += "".join(written(tree, by, numbers) for tree in body)
    anchors = re.findall(r"\{#(b\d+)\}", notes)
    before = written(registered, by, numbers)  # withdrawn, or else an earlier form of a hypothesis
    lab.write("site_src/site.yaml", QUIET_SITE.replace("false", "true"))
    topic = f"---\nby: {by}\n---\n" + written(("# …\n\n", None, [title]), by, numbers)
    lab.write("site_src/investigations/topic.md", topic + " ".join(f"@{{{to}}}" for to in ["demo", *anchors]))
    lab.record("demo", notes)
    lab.write("runs/demo/registered.md", front + re.sub(r"#b\d+", f"#{[*anchors, 'gone'][0]}", before))

    made, notebook = {}, Notebook(lab.root)
    notebook.check()
    notebook.link()
    notebook.render(lambda _, files: made.update(files) or {})
    assert [problem for problem in notebook.problems() if problem.severity == "error"] == []
    assert set(re.findall(r"drafted\d+", notes)) <= set(
        re.findall(r"drafted\d+", made["runs/demo/index.html"].decode())
    )
    for name, content in made.items():
        if name != "404.html":
            assert unmarked_in(name, content.decode()) == [], name
    for page in ("runs/demo/index.html", "investigations/topic.html"):
        sections = re.findall(
            r'<h2 id="(\w+)/(.*?)</p>', notebook.engine.reader().get(SEARCH_TEXT, page), re.S
        )
        assert sections and all(by == "llm" for by, words in sections if re.search(r"drafted\d", words))


def test_a_comment_reaches_no_output(lab):
    hypothesis = "::: hypothesis Wide <!-- zebra --> wins {#%s}\nIt will%s. <!-- zebra\n\nzebra -->\n:::\n"
    notes = "---\npublished: 2026-07-20\ntitle: Width <!-- zebra -->\n---\n## Plan %% zebra %%\n"
    notes += hypothesis % ("edited", " win") + "<!--\n::: result zebra {#zebra}\n:::\n-->\n"
    notes += "::: conclusion\n<!-- zebra -->\nAn aardvark, [as planned](registered.md).\n:::\n"
    lab.write("site_src/site.yaml", "title: Lab\n")
    lab.record("demo", notes)
    lab.write("runs/demo/registered.md", hypothesis % ("edited", "") + hypothesis % ("gone", " not"))
    page = lab.page("demo")
    assert text(page.select_one("#edited ins")) == "will win." and "It will not." in text(
        page.find(id="_withdrawn")
    )
    files = {
        name: gzip.decompress(content) if content[:2] == b"\x1f\x8b" else content
        for name, content in lab.built().items()
        if not name.startswith("static/")
    }
    assert any(b"aardvark" in content for name, content in files.items() if name.endswith("pf_fragment"))
    assert [name for name, content in files.items() if b"zebra" in content] == []


def test_a_comment_neither_edits_a_hypothesis_nor_lapses_a_review(lab):
    block = "::: hypothesis H {#h by=llm} <!-- {a=b} -->\nWords.\n:::\n"
    lab.record("demo", PUBLISHED + "<!--\n\n-->\n" + block)
    lab.write("runs/demo/registered.md", block)
    lab.site("review", "h", "--yes")
    lab.edit("runs/demo/notes.md", "Words.", "Words. <!-- Really? -->")
    about = text(lab.page("demo").select_one("#h .about"))
    assert "written before the run" in about and "reviewed by the author" in about


def test_a_stamp_of_the_first_release_holds_over_what_it_showed_as_text(lab):
    block = "::: result R {#r by=llm reviewed=2bc11fbb887c}\n"
    block += "- [x] Done <!-- a -->\n\n> [!NOTE]\n> So\n\n\\[\na\n- b\n\\]\n:::"
    assert "reviewed by the author" in text(lab.page_of(block).select_one("#r .about"))
    assert "changed since its review" in text(
        lab.page_of(block.replace("[x]", "[ ]")).select_one("#r .about")
    )


def test_a_reader_sees_who_wrote_and_who_reviewed(lab):
    lab.write("site_src/site.yaml", QUIET_SITE + "by: lead\n")
    notes = (
        "Mine.\n\n::: second\nTheirs.\n:::\n\n::: result R {#r by=assistant}\nDraft. [No.]{by=second}\n:::\n"
    )
    lab.record("demo", PUBLISHED + notes)
    lab.site("review", "r", "--as", "lead", "--yes")
    page = lab.page("demo")
    assert text(page.select_one(".byline")) == "Written by The <Lead>, The Second and A Model (an LLM)."
    assert text(page.select_one(".prose[data-by=author] .passage .writer")) == "The Second"
    assert text(page.select_one("#r[data-by=llm] [data-by=author] .writer")) == "The Second"
    assert "by A Model LLM-drafted, reviewed by The <Lead>" in text(page.select_one("#r .about"))

    lab.site("review", "r", "--as", "second", "--yes")
    assert "reviewed by The Second" in text(lab.page("demo").select_one("#r .about"))
    lab.edit("runs/demo/notes.md", "Draft.", "Other.")
    assert "reviewed by" not in text(lab.page("demo").select_one("#r .about"))


def test_a_page_s_prose_names_its_reviewer(lab):
    lab.write("site_src/site.yaml", QUIET_SITE)
    lab.write("site_src/a.md", "---\nby: assistant\n---\nWords.")
    lab.site("review", "site_src/a.md", "--as", "second", "--yes")
    assert text(lab.page("a.html").select_one(".byline")).endswith("was reviewed by The Second.")


@pytest.mark.parametrize("reviewer", ["assistant", "llm", "nobody"])
def test_only_a_person_reviews(lab, reviewer):
    lab.write("site_src/site.yaml", QUIET_SITE)
    lab.record("demo", PUBLISHED + "::: result R {#r by=llm}\n:::\n")
    assert "is not a person" in lab.site("review", "r", "--as", reviewer, "--yes", fails=True).output


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("writers: {llm: {name: A}}", "site.yaml:2: `llm` has a meaning already"),
        ("writers: {a b: {name: A}}", "site.yaml:2: `a b` can't follow `by=`"),
        ("writers: {a: {name: A, lmm: true}}", "Did you mean `llm`?"),
        ("by: lead", "site.yaml:2: `by` can't be `lead`"),
        ("macros: x", "site.yaml:2: `x` is not a definition"),
    ],
)
def test_a_mistaken_setting_has_its_line(lab, setting, message):
    lab.write("site_src/site.yaml", f"title: Lab\n{setting}\n")
    assert message in lab.site("build", fails=True).output


def test_shares_count_chinese_and_math(lab):
    page = lab.page_of("Two words [这是重要的结论]{by=llm} [$x$]{by=llm} and three more")
    assert "50% the author's own, 50% LLM-drafted" in text(page.select_one(".shares"))


def test_a_terminal_s_colours_leave_the_feed_well_formed(lab):
    notes = (
        '---\npublished: 2026-07-20\ntitle: "\\e[1mBold"\n---\n::: conclusion \x1b[31mRed\x1b[0m\x08\n:::\n'
    )
    lab.record("demo", notes, metric="score\x1b")
    lab.site("build")
    words = "".join(ElementTree.fromstring(lab.built()["feed.xml"]).itertext())
    assert "\nBold\n" in words and "Conclusion: Red." in words
