"""Runs that users have stored must open in every later version. Never edit the fixtures: add a newer one."""

import json
import shutil

from lab import REPOSITORY, text


def test_a_run_in_format_1_opens_whole(lab):
    shutil.copytree(REPOSITORY / "tests/fixtures/format1", lab.root, dirs_exist_ok=True)
    (run,) = lab.runs()
    lab.site("build", "--strict")
    page = lab.page(run)
    shown = text(page.article)
    for words in [
        "5.00 ±1.00 @ lr=2",
        "written before the run",
        "reviewed by the author",
        "identical",
        "extended, with 3 seeds",
    ]:
        assert words in shown
    assert "a line" in text(page.find(id="_setup")) and text(page.select_one("#_files samp")) == "A sample."
    assert json.loads(lab.built()[f"runs/{run.path.name}/manifest.json"]) == run.manifest
    assert json.loads(lab.built()[f"runs/{run.path.name}/results.json"])["trials"] == sorted(
        run.lines, key=lambda line: (line["arm"], line["point"]["lr"], line["seed"])
    )
    assert "5.00 ±1.00 @ lr=2" in lab.exp("show", "stored").stdout
    lab.exp("extend", "stored", "--replicates", 4, "--allow-changed-code")
    assert len(run.lines) == 16


def test_this_repositorys_notebook_builds_without_a_warning(lab):
    for folder in ("site_src", "runs"):
        shutil.copytree(REPOSITORY / folder, lab.root / folder, dirs_exist_ok=True)
    assert "warning" not in lab.site("build", "--strict").output
