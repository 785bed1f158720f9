import os
import shutil

import pytest
from lab import Lab, static_server

TRAINING = """\
name: demo
task: task.py:train
replicates: 3
metric: score
goal: max
baseline: narrow
sweep: {lr: [1, 2]}
arms:
  narrow: {params: {width: 1}}
  <b>wide: {params: {width: 5}}
"""
NOTES = """\
---
title: Width & <i>rate</i>
published: 2026-07-20
investigation: scaling
---
::: hypothesis Wide wins {#wins}
Because $w^2$ grows.[^why] See [@paper].

```expect
best(arm="<b>wide") > best(arm="narrow")
```
:::

::: conclusion It does {#does by=llm}
| arm | score |
|---|---|
| narrow | {{ best(arm="narrow") }} |

```python
print("hello")  # a comment
```

::: result The aardvark <script>effect</script> {#effect}
An aardvark confirms @{wins}. [So I say.]{by=author}
:::
:::

[^why]: A footnote.
"""
LATER = """\
---
published: 2026-08-01
---
::: result Gone {#gone status=retracted}
:::
::: conclusion Built on it {#built}
From @{effect} and @{gone}.
:::
"""


@pytest.fixture(scope="session")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def notebook(browser, tmp_path_factory):
    """A built notebook with a little of everything."""
    with Lab(tmp_path_factory.mktemp("www") / "lab") as lab:
        lab.write("site_src/site.yaml", "title: Lab\nllm: a-model\n")
        lab.write("site_src/investigations/scaling.md", "# Scaling\nHow big?")
        lab.write("site_src/about.md", "# About\nWords.")
        lab.write("site_src/references.bib", "@misc{paper, author={Ada Ito}, title={Paper}, year=2020}")
        lab.train(TRAINING, commit=True).path.rename(lab.root / "runs/demo")
        lab.write("runs/demo/notes.md", NOTES)
        lab.record("later", LATER, {"main": [100, 200]}, status="interrupted")
        lab.site("build")
        yield lab


@pytest.fixture(scope="session")
def site(notebook):
    """Its address, which has a sub-path."""
    with static_server(notebook.root.parent) as address:
        yield f"{address}lab/build/"


@pytest.fixture
def open_page(browser):
    """Opens pages, and fails the test on a console error or a request to another host."""
    contexts, complaints = [], []

    def open_page(url, **options):
        contexts.append(browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
        local = ("http://127.0.0.1:", "file:", "data:", "blob:")
        page.on("request", lambda request: request.url.startswith(local) or complaints.append(request.url))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert complaints == []
