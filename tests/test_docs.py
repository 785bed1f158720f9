"""The manual, followed as a new user would: from a built wheel, with no torch."""

import re
import shutil
import site
import sys
import venv
from importlib import metadata
from pathlib import Path

import click
import pytest
from bs4 import BeautifulSoup
from lab import REPOSITORY, Lab, text
from packaging.requirements import Requirement

from imsyn.cli import main
from imsyn.cli import site as site_command
from imsyn.exp.design.experiment import parse_experiment

DOCS = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]


def examples(name, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", (REPOSITORY / name).read_text())


def dependencies(name, extras=()):
    for requirement in map(Requirement, metadata.requires(name) or []):
        if not requirement.marker or any(requirement.marker.evaluate({"extra": e}) for e in ("", *extras)):
            yield requirement.name
            yield from dependencies(requirement.name, requirement.extras)


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """A virtual environment with the wheel, and links to the libraries that it declares and no others."""
    with Lab(tmp_path_factory.mktemp("wheel")) as scratch:
        scratch.command(
            sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", scratch.root, cwd=REPOSITORY
        )
        venv.create(folder := scratch.root / "venv", symlinks=True)
        (wheel,), (packages,) = scratch.root.glob("*.whl"), folder.glob("lib/*/site-packages")
        scratch.command(
            sys.executable, "-m", "pip", "--python", folder, "install", "--no-deps", "--no-index", wheel
        )
    ours = Path(site.getsitepackages()[0])
    for top in {file.parts[0] for name in set(dependencies("imsyn")) for file in metadata.files(name)} - {
        ".."
    }:
        (packages / top).symlink_to(ours / top)
    return folder


@pytest.fixture
def newcomer(lab, environment, monkeypatch):
    shutil.rmtree(lab.root / "site_src")
    monkeypatch.setenv("PATH", f"{environment}/bin:{Path(shutil.which('git')).parent}:/bin:/usr/bin")
    lab.command("python", "-c", "import torch", fails=True)
    assert lab.command("python", "-c", "import imsyn; print(imsyn.__file__)").stdout.startswith(
        str(environment)
    )
    return lab


def built_page(lab):
    (page,) = lab.root.glob("build/runs/*/index.html")
    return page.parent, BeautifulSoup(page.read_text(), "html.parser")


def test_the_readme_gives_a_page_with_a_chart(newcomer):
    newcomer.command("bash", "-ec", "".join(examples("README.md", "sh")))
    folder, page = built_page(newcomer)
    assert re.fullmatch(
        r"Result: Momentum reaches a loss of 0\.\d+", text(page.select_one("#demo-result h2"))
    )
    assert (folder / page.select_one("#_figures img")["src"]).read_bytes().startswith(b"\x89PNG")
    assert (newcomer.root / "build/static/plotly.min.js").exists()
    assert "uncommitted" not in text(page.find(id="_replicate"))


def test_the_tutorial_gives_what_it_says(newcomer):
    newcomer.command("bash", "-ec", "".join(examples("docs/tutorial.md", "sh")))
    _, page = built_page(newcomer)
    assert page.find(id="longer-helps")["data-verdict"] == "supported"
    for words in (
        "written before the run",
        "Referenced by (1 direct)",
        "reviewed by the author",
        "identical",
    ):
        assert words in text(page.article)


def test_the_examples_of_the_other_pages_run(lab):
    lab.write("train.py", examples("docs/experiments.md", "python")[0])
    experiment = examples("docs/experiments.md", "yaml")[0]
    assert (
        len(lab.train(experiment.replace("steps: 1000", "steps: 2")).lines)
        == parse_experiment(experiment, Path()).size
    )
    lab.command("python", "-c", examples("docs/importing.md", "python")[0])
    manifest, line = examples("docs/run-folder.md", "json")
    lab.write("runs/demo/manifest.json", manifest)
    lab.write("runs/demo/metrics.jsonl", line)
    assert "88.1" in lab.exp("show", "demo").stdout and "@ lr=0.3" in lab.exp("show", "mlp").stdout


def test_links_between_the_docs_lead_somewhere():
    for doc in DOCS:
        prose = re.sub(r"(?s)````.*?````|```.*?```|`[^`]*`", "", doc.read_text())
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
            target = doc.parent / path if path else doc
            assert target.exists(), (doc.name, path)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
                assert anchor in [re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in headings]


def test_every_command_has_an_example_in_its_help():
    def walk(command):
        yield command
        for each in getattr(command, "commands", {}).values():
            yield from walk(each)

    for command in (*walk(main.main), *walk(site_command.main)):
        assert re.search(r"Example:\n +imsyn", command.get_help(click.Context(command))), command.name
