"""A notebook's own templates."""

import re
import shutil

import pytest
from lab import PUBLISHED, REPOSITORY, text

NOTES = """\
---
published: 2026-07-20
investigation: topic
---
::: hypothesis Above zero {#above}
```expect
mean() > 0
```
:::
::: conclusion It is {{ mean() }} {#it-is by=llm}
As @{above} said [@work].[^n]
:::

[^n]: A note.
"""
RELEASED = REPOSITORY / "tests/fixtures/released_templates"


@pytest.fixture
def notebook(lab):
    lab.write("site_src/site.yaml", "title: Lab\nsearch: false\nurl: https://example.org\n")
    lab.write("site_src/investigations/topic.md", "# Topic")
    lab.write("site_src/references.bib", "@misc{work, author={Ada Ito}, year=2020}")
    lab.record("demo", NOTES)
    lab.record("other", PUBLISHED + "@{it-is}", {"a": [1, 2, 4], "b": [5, 6, 8]}, baseline="a")
    return lab


@pytest.mark.parametrize(
    "copied", ["*", "parts.html", "pieces.html", "notes.html", "record.html", "run.html", "[hl]*"]
)
def test_copies_of_the_released_templates_still_work(notebook, copied):
    (notebook.root / "site_src/templates").mkdir()
    for template in RELEASED.glob(copied):
        shutil.copy(template, notebook.root / "site_src/templates")
    assert "It is 2.00" in text(notebook.page("demo").find(id="it-is"))
    assert "Above zero" in text(notebook.page("hypotheses.html").main)
    assert "demo" in text(notebook.page("runs/index.html").table)
    assert b"It is 2.00" in notebook.built()["llms.txt"]


@pytest.mark.parametrize("command", ["build", "check"])
@pytest.mark.parametrize("slip", ["{{ nothing.here }}", "{% if %}", "{{ 1 // 0 }}"])
@pytest.mark.parametrize(("name", "macro"), [("pieces.html", "number"), ("parts.html", "badge")])
def test_a_mistake_in_a_template_is_reported_at_its_true_line(notebook, command, slip, name, macro):
    template = (REPOSITORY / "templates" / name).read_text()
    opening = re.search(rf"{{% macro {macro}\(.*?%}}", template)
    notebook.write(f"site_src/templates/{name}", template.replace(opening[0], opening[0] + slip).encode())
    line = template.count("\n", 0, opening.end()) + 1
    output = notebook.site(command, fails=True).output
    assert re.findall(r"(?m)^(\S+): the template failed", output) == [f"site_src/templates/{name}:{line}"]


def test_templates_may_lie_beside_images_and_in_linked_folders(lab):
    lab.write("site_src/templates/logo.png", b"\x89PNG\xff")
    lab.write("site_src/templates/page.html", '{% include "parts/footer.html" %}')
    lab.write("site_src/about.md", "# About")
    assert (
        "page.html:1: the template failed: there is no template parts/footer.html"
        in lab.site("check", fails=True).output
    )
    (lab.root / "site_src/templates/parts").symlink_to(lab.write("common/footer.html", "Ours").parent)
    assert text(lab.page("about.html")) == "Ours"
