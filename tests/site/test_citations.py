"""BibTeX as reference managers export it, and citations as Pandoc writes them."""

import pytest
from lab import text

WORKS = """
@misc{a, author = {Ada Ito}, title = {One}, year = 2020}
@misc{b, author = {Ben Ek and Cy Oh}, title = {Two}, year = 2021}
@misc{c, author = {Ada Ito}, title = {Three}, year = 2020}
"""


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("[@a, p. 3; @b]", "(Ito 2020, p. 3; Ek and Oh 2021)"),
        ("[see @a, ch. 1; but also @b, p. 2]", "(see Ito 2020, ch. 1; but also Ek and Oh 2021, p. 2)"),
        ("@a says, as @b [p. 3] do.", "Ito (2020) says, as Ek and Oh (2021, p. 3) do."),
        ("As she says [-@a]", "As she says (2020)"),
        ("[@a; @c]", "(Ito 2020a; Ito 2020b)"),
        ("[@a, p. 1; @a, p. 9]", "(Ito 2020, p. 1; Ito 2020, p. 9)"),
        ("Ask @someone or me@a.", "Ask @someone or me@a."),
    ],
)
def test_forms_of_a_citation(lab, written, shown):
    lab.write("site_src/references.bib", WORKS)
    assert text(lab.page_of(written).select_one(".prose")) == shown


def test_a_handle_becomes_a_citation_when_the_bibliography_gains_it(lab):
    assert text(lab.page_of("@a says.").select_one(".prose")) == "@a says."
    lab.write("site_src/references.bib", WORKS)
    assert text(lab.page("demo").select_one(".prose")) == "Ito (2020) says."


ENTRIES = {
    r"title = {95% of R&D in $\mu$P \& {\LaTeX} costs \$5}": "95% of R&D in μP & LaTeX costs $5.",
    r"title = {From $5 to $10: <i>why</i> &amp; \texttt{how}?}": "From $5 to $10: why & how?",
    r"title = {{T}wo {\textless}b{\textgreater} -- $O(n^2)$.}": "Two <b> – O(n^2).",
    "author = {{Gemma Team} and Ada Ito}, title = {T}": "Gemma Team and Ada Ito. T.",
    "author = {Ito, Ada AND Ek, Jr., Ben and others}, title = {T}": "Ada Ito, Ben Ek Jr. et al. T.",
    r"author = {Wen{-}Li {\c{C}}a{\u{g}} and {Food and Drink Ltd}}, title = {T}": "Wen-Li Çağ and Food and Drink Ltd. T.",  # noqa: E501
    "author = {王, 小明 and 李雷}, title = {T}": "王小明 and 李雷. T.",
    "title = {T}, journaltitle = {Letters}, date = {2019-03-01}": "(2019). T. Letters.",
    "title = {T}, eprint = {2101.00001}, archivePrefix = {arXiv}": "T. arXiv:2101.00001.",
    r"title = {T}, howpublished = {\url{https://example.org/~a}}": "T.",
    "year = 2020, % checked\n title = {T},\n % note = {N}\n": "(2020). T.",
    "title = {T}, crossref = {whole}": "(2009). T. Proceedings.",
}
ADDRESSES = {
    "doi = {https://doi.org/10.1/a}": "https://doi.org/10.1/a",
    r"doi = {10.1007/978-3\_2}": "https://doi.org/10.1007/978-3_2",
    r"url = {https://example.org/a\_b?c=1\&d=\%20}": "https://example.org/a_b?c=1&d=%20",
    "eprint = {123}, eprinttype = {pmid}": "https://pubmed.ncbi.nlm.nih.gov/123",
    "journal = {arXiv preprint arXiv:2101.00001}": "https://arxiv.org/abs/2101.00001",
    "journal = {CoRR}, volume = {abs/2101.00001}": "https://arxiv.org/abs/2101.00001",
    r"howpublished = {\url{https://example.org/~a}}": "https://example.org/~a",
    "eprint = {https://example.org/a.pdf}": "https://example.org/a.pdf",
    "url = {javascript:alert(1)}": None,
}
NAMES = {
    "Laurens van der Maaten and Ada Ito": "(van der Maaten and Ito)",
    "van der Maaten, Laurens": "(van der Maaten)",
    "{Gemma Team} and Ada Ito and Ben Ek": "(Gemma Team et al.)",
    "Ada Ito and others": "(Ito et al.)",
    "王小明 and 李华": "(王小明 and 李华)",
}


def cite_each(lab, entries):
    entries = [f"@misc{{k{index}, {fields}}}" for index, fields in enumerate(entries)]
    whole = "@proceedings{whole, booktitle = {Proceedings}, year = {2009}}"
    lab.write("site_src/references.bib", "\n% A comment\n".join([*entries, whole]).encode())
    return lab.page_of("\n\n".join(f"[@k{index}]" for index in range(len(entries))))


def test_entries_read_as_a_reference_manager_shows_them(lab):
    shown = [text(cite_each(lab, [entry]).select_one("#_references li")) for entry in ENTRIES]
    assert shown == list(ENTRIES.values())


def test_each_entry_links_to_its_work(lab):
    items = cite_each(lab, ADDRESSES).select("#_references li")
    assert [item.a and item.a["href"] for item in items] == list(ADDRESSES.values())


def test_a_citation_gives_surnames(lab):
    page = cite_each(lab, [f"author = {{{names}}}" for names in NAMES])
    assert [text(each) for each in page.select(".cite")] == list(NAMES.values())
