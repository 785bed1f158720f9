"""However a notebook is edited, a rebuild, a clean build and `serve` give the same files."""

import json
import random
import re
import shutil
import time
import urllib.error
import urllib.request
from urllib.parse import quote

import pytest
from lab import PUBLISHED, REPOSITORY, eventually

from imsyn.core.problems import Failure
from imsyn.site.notebook import Notebook, with_notebook
from imsyn.site.writing.build import build

RUNS = 5
TITLES = ["One", "Two *more*", 'At {{ mean(arm="main") }}', "[Theirs]{by=llm} too", ""]
OVERRIDES = {
    "pieces.html": ('class="live"', 'class="live own"'),
    "parts.html": ('class="badge ', 'class="badge own '),
    "runs.html": ("<h1>Runs", "<h1>Our runs"),
    "rows/hypotheses.html": ('class="entry"', 'class="entry own"'),
    "base.html": ("Built with", "Made with"),
}


class Editor:
    """Makes one random edit at a time. Those named `edit_…` keep every page published and correct."""

    def __init__(self, lab, seed):
        self.lab, self.rng = lab, random.Random(seed)
        self.folders = {number: f"runs/{number}_r" for number in range(RUNS)}
        self.extras = 0
        self.start_again()

    def start_again(self):
        lab = self.lab
        for name in ("site_src/page.md", "site_src/templates/page.html"):
            (lab.root / name).unlink(missing_ok=True)
        shutil.rmtree(lab.root / "runs/_archive", ignore_errors=True)
        for name in ("topic", "topic/part"):
            lab.write(f"site_src/investigations/{name}.md", f"# {name}")
        self.edit_settings()
        self.edit_bibliography()
        self.edit_figure()
        for number in range(RUNS):
            self.edit_trials(number)
            self.edit_notes(number)
            self.edit_image(number)

    def edit(self, prefixes):
        kind = self.rng.choice([name for name in dir(self) if name.startswith(prefixes)])
        getattr(self, kind)(self.rng.randrange(RUNS))
        return kind

    def slot(self):
        other = self.rng.randrange(RUNS)
        return self.rng.choice(
            [
                *(f"@{{a{other}}}", f"@{{~a{other}}}", f"@{{r{other}}}", f"@{{c{other}|words}}", "@{topic}"),
                *(f'{{{{ mean(run="r{other}", arm="main") }}}}', "[@work]", "@work", "0.5 ±0.1", "0.25"),
                *(f"![x](../../{self.folders[other]}/images/x.png)", "![a](../../figures/a.png)"),
                *("\n\n![t](../../figures/t.csv)\n\n", "[Hers]{by=lead}", "$\\loss$", "<!-- private -->"),
            ]
        )

    def notes(self, number):
        choice, slot = self.rng.choice, self.slot
        marks = choice(["", "", " by=llm", " status=retracted"])
        condition = f'mean(arm="main") > mean(run="r{self.rng.randrange(RUNS)}", arm="main")'
        return (
            f"---\npublished: 2026-07-{choice([19, 20])}\n"
            f"investigation: {choice(['topic', 'topic/part'])}\n---\n"
            f"::: hypothesis H {{#h{number}}}\n```expect\n{condition}\n```\n:::\n"
            f"::: conclusion TITLE {choice(TITLES)} {{#c{number}}}\n{slot()}\n"
            f"::: result {choice(TITLES)} {{#a{number}{marks}}}\nPROSE {slot()} {slot()}\n:::\n:::\n"
            f"{slot()}\n"
        )

    def file(self, number, name):
        return self.lab.root / self.folders[number] / name

    def edit_notes(self, number):
        self.lab.write(self.file(number, "notes.md"), self.notes(number))

    def edit_prose(self, number):
        self.lab.edit(self.file(number, "notes.md"), "PROSE", f"PROSE {self.rng.random()}")

    def edit_title(self, number):
        self.lab.edit(self.file(number, "notes.md"), "TITLE", f"TITLE {self.rng.randrange(100)}")

    def edit_reference(self, number):
        self.lab.edit(self.file(number, "notes.md"), "PROSE", f"PROSE @{{a{self.rng.randrange(RUNS)}}}")

    def edit_registration(self, number):
        self.lab.write(
            self.file(number, "registered.md"), self.notes(number) + "::: hypothesis Gone\nIt is.\n:::\n"
        )

    def edit_trials(self, number):
        notes = self.file(number, "notes.md")
        scores = [self.rng.random() for _ in range(self.rng.randint(2, 4))]
        text = notes.read_text() if notes.exists() else ""
        self.lab.record(f"r{number}", text, {"main": scores}, id=self.folders[number].removeprefix("runs/"))

    def edit_examples(self, number):
        """Two arms scored on examples, one of which changes alone. The baseline may be in another run."""
        notes, folder = self.file(number, "notes.md").read_text(), self.folders[number].removeprefix("runs/")
        baseline = self.rng.choice(["main", f"r{self.rng.randrange(RUNS)}/main"])
        self.lab.record(f"r{number}", notes, {"main": [0.5], "rival": [0.5]}, id=folder, baseline=baseline)
        metrics = self.file(number, "metrics.jsonl")
        lines = [json.loads(line) for line in metrics.read_text().splitlines()]
        metrics.write_text(
            "".join(json.dumps(each | {"examples": f"examples/{each['arm']}"}) + "\n" for each in lines)
        )
        for arm in ("main", "rival"):
            self.edit_example_scores(number, arm)

    def edit_example_scores(self, number, arm="rival"):
        scores = self.rng.sample([0, 0, 1, 1], 4)
        rows = (
            {"id": index, "score": score, "text": self.rng.random()} for index, score in enumerate(scores)
        )
        self.lab.write(self.file(number, f"examples/{arm}"), "".join(json.dumps(row) + "\n" for row in rows))

    def edit_review(self, number):
        notes = self.file(number, "notes.md")
        notes.write_text(re.sub(r"\{#c\d[^}]*", f"{{#c{number} by=llm", notes.read_text()))
        line = notes.read_text().partition("::: conclusion")[0].count("\n") + 1
        self.lab.site("review", f"{notes}:{line}", "--yes")

    def upset_by_archiving_a_namesake(self, number):
        self.lab.record(f"r{number}", id="_archive/old", started="2026-11-01T00:00:00Z")

    def edit_gap(self, number):
        metrics = self.file(number, "metrics.jsonl")
        metrics.write_text(metrics.read_text().splitlines(True)[0])

    def edit_verification(self, number):
        manifest = self.file(number, "manifest.json")
        verified = {"time": "2026-12-02T00:00:00Z", "outcome": "differs", "trials": 1}
        manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"verifications": [verified]}))

    def edit_image(self, number):
        self.lab.write(self.file(number, "images/x.png"), self.rng.randbytes(4))

    def edit_attachment(self, number):
        file = self.file(number, self.rng.choice(["curves/a.jsonl", "files/a/b.txt", "experiment.yaml"]))
        if file.exists() and self.rng.random() < 0.5:
            file.unlink()
        else:
            self.lab.write(file, str(self.rng.random()))

    def edit_figure(self, _=None):
        self.lab.write("figures/a.png", self.rng.randbytes(4))
        self.lab.write("figures/t.csv", f"a,b\n1,{self.rng.randrange(9)}\n")

    def edit_folder_name(self, number):
        old, self.folders[number] = self.folders[number], self.folders[number] + "x"
        (self.lab.root / old).rename(self.lab.root / self.folders[number])
        for notes in self.lab.root.glob("runs/*/notes.md"):
            notes.write_text(notes.read_text().replace(f"{old}/", f"{self.folders[number]}/"))

    def edit_other_runs(self, number):
        if (extra := self.lab.root / f"runs/extra{self.extras}").exists() and self.rng.random() < 0.5:
            shutil.rmtree(extra)
        else:
            self.extras += 1
            self.lab.record(f"extra{self.extras}", f"{PUBLISHED}::: conclusion New\n@{{a{number}}}\n:::\n")

    def edit_page(self, number):
        file = self.lab.root / "site_src" / self.rng.choice(["index.md", "about.md", "deep/er.md"])
        if file.exists() and self.rng.random() < 0.5:
            file.unlink()
        else:
            self.lab.write(file, f"# Page {self.rng.randrange(3)}\n@{{a{number}}}\n")

    def edit_investigation(self, _):
        self.lab.write("site_src/investigations/topic.md", f"# Topic {self.rng.randrange(9)}\n@{{c0}}")

    def edit_settings(self, _=None):
        optional = ["by: llm\n", "url: https://example.org\n", "repo: https://github.com/example/other\n"]
        chosen = "".join(line for line in optional if self.rng.random() < 0.3)
        number = self.rng.randrange(2)
        chosen += f"writers: {{lead: {{name: Lead {number}}}}}\nmacros: \\def\\loss{{L_{number}}}\n"
        search = self.rng.random() < 0.4
        self.lab.write(
            "site_src/site.yaml", f"title: Lab {self.rng.randrange(2)}\nsearch: {search}\n{chosen}"
        )

    def edit_bibliography(self, _=None):
        self.lab.write("site_src/references.bib", f"@misc{{work, title={{T}}, year={self.rng.randrange(9)}}}")

    def edit_theme(self, _):
        name, (old, new) = self.rng.choice(list(OVERRIDES.items()))
        if (file := self.lab.root / "site_src/templates" / name).exists():
            file.unlink()
        else:
            self.lab.write(file, (REPOSITORY / "templates" / name).read_bytes())
            self.lab.edit(file, old, new)

    def edit_style(self, _):
        self.lab.write(f"site_src/static/{self.rng.choice(['theme', 'custom'])}.css", str(self.rng.random()))

    def upset_by_unpublishing(self, number):
        self.lab.edit(self.file(number, "notes.md"), "published:", "# published:")

    def upset_by_deleting(self, number):
        shutil.rmtree(self.lab.root / self.folders[number])

    def upset_by_damaging(self, number):
        self.lab.write(self.file(number, self.rng.choice(["manifest.json", "metrics.jsonl"])), "{\n{\n")

    def upset_by_a_bad_template(self, _):
        self.lab.write("site_src/templates/page.html", "{{ nothing }}")

    def upset_by_a_link_outside(self, _):
        figures = self.lab.root / "figures"
        shutil.rmtree(outside := self.lab.root.parent / "outside", ignore_errors=True)
        figures.symlink_to(figures.rename(outside))

    def draft_page(self, number):
        self.lab.write("site_src/page.md", f"---\ndraft: true\n---\n@{{a{number}}} @{{nowhere}}")

    def draft_run(self, number):
        self.lab.record(f"r{number}", self.notes(number), id=f"again{number}")
        self.lab.edit(f"runs/again{number}/notes.md", "published:", "# published:")

    def touch_output(self, number):
        for file in (self.lab.root / "build" / self.folders[number]).glob("*.*"):
            file.write_text("touched") if self.rng.random() < 0.5 else file.unlink()


def outcome(lab, out, rebuild):
    def work(notebook):
        return build(notebook, lab.root / out)

    try:
        built = with_notebook(lab.root, work) if rebuild else work(Notebook(lab.root))
    except Failure as failure:
        return failure.problems, None
    return built.warnings, lab.built(out)


def clean_outcome(lab):
    shutil.rmtree(lab.root / "clean", ignore_errors=True)
    return outcome(lab, "clean", rebuild=False)


@pytest.fixture(autouse=True)
def small_search_parts(monkeypatch):
    monkeypatch.setattr("imsyn.site.search.index.MAX_PAGES_IN_A_PART", 6)


@pytest.mark.parametrize("seed", range(3))
def test_a_rebuild_equals_a_clean_build(lab, seed):
    editor, failed = Editor(lab, seed), 0
    for _ in range(40):
        kind = editor.edit(("edit_", "upset_", "draft_", "touch_"))
        time.sleep(0.03)  # files written a moment ago are always read again, which would hide a fault
        problems, files = outcome(lab, "build", rebuild=True)
        assert (problems, files) == clean_outcome(lab), kind
        failed += files is None
        assert files or not kind.startswith(("edit_", "touch_")), problems
        if kind.startswith("upset_"):
            if (figures := lab.root / "figures").is_symlink():
                figures.unlink()
            editor.start_again()
    assert 0 < failed < 20


def served(address, name):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(address + quote(name)) as response:
            content = response.read()
    except urllib.error.HTTPError:
        return None
    return re.sub(rb"(?s)<script data-version.*</script>(?=</body>)", b"", content)


@pytest.mark.parametrize("seed", range(2))
def test_what_is_served_equals_a_clean_build(lab, seed, monkeypatch):
    monkeypatch.undo()  # the server has parts of the usual size
    editor = Editor(lab, seed)
    address, names = lab.serve("--watch"), set()
    for _ in range(20):
        kind = editor.edit(("edit_",))
        files = clean_outcome(lab)[1]
        del files[".imsyn-files"], files["static/plotly.min.js"]
        names |= {name for name in files if not name.startswith("pagefind/")}
        # A browser asks for the list of the index's parts first.
        asked = sorted(names | files.keys(), key=lambda name: not name.endswith("parts.json"))
        assert eventually(lambda: all(served(address, n) == files.get(n) for n in asked)), kind  # noqa: B023
