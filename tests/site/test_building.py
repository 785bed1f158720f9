"""What a build writes, what it keeps out, and what it refuses."""

import gzip
import json
import re
import shutil
import signal
import time

import pytest
from lab import PUBLISHED, eventually, files_in, text

from imsyn.site.notebook import Notebook
from imsyn.site.writing.build import build
from imsyn.site.writing.output import Output

SECRET = "::: conclusion Zebrafish {#zebrafish}\nZebrafish rests on @{open}.\n:::\n"


def searchable_bytes(files):
    return b"".join(
        name.encode() + (gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data)
        for name, data in files.items()
    ).lower()


def test_no_trace_of_a_draft_is_built(lab):
    lab.write("site_src/site.yaml", "title: Lab\nurl: https://example.org\n")
    lab.record("other", PUBLISHED + "::: result Open {#open}\nCatfish.\n:::\n")
    lab.record("zebrafish_run", SECRET)
    lab.write("runs/zebrafish_run/images/zebrafish.png", b"image")
    lab.write("site_src/zebrafish.md", "---\ndraft: true\n---\n# Zebrafish\n@{open}")
    lab.record("archived", PUBLISHED + "Zebrafish", id="_archive/zebrafish")
    assert "Built 1 page into build (2 drafts left out)" in lab.site("build").output
    assert b"catfish" in searchable_bytes({k: v for k, v in lab.built().items() if k.startswith("pagefind/")})
    assert b"zebrafish" not in searchable_bytes(lab.built())


def test_an_unpublished_run_leaves_nothing_behind(lab):
    lab.write("site_src/site.yaml", "title: Lab\n")
    lab.record("other", PUBLISHED + "::: result Open {#open}\n:::\n")
    lab.record("zebrafish_run", PUBLISHED + SECRET)
    lab.site("build")
    assert b"zebrafish" in searchable_bytes(lab.built())
    lab.write("runs/zebrafish_run/notes.md", SECRET)
    lab.site("build")
    assert b"zebrafish" not in searchable_bytes(lab.built())
    assert not (lab.root / "build/runs/zebrafish_run").exists()


@pytest.mark.parametrize(
    "notes", ["@{zebrafish}", "@{hidden}", '{{ mean(run="hidden") }}', "[it](../hidden/notes.md)"]
)
def test_a_published_page_cannot_lean_on_a_draft(lab, notes):
    lab.record("hidden", SECRET)
    assert "draft, and this page is published" in lab.errors_in(notes)


def test_a_problem_in_a_draft_is_only_a_warning_even_when_strict(lab):
    lab.record("good")
    lab.record("broken", "@{nowhere}")
    lab.write("runs/broken/manifest.json", '{"format": 1, "na')
    output = lab.site("build", "--strict").output
    assert "runs/broken/manifest.json:1: warning: the manifest is damaged" in output
    assert "runs/good/index.html" in lab.built()


def test_running_something_again_changes_no_published_page(lab):
    notes = "::: result R {#r}\n@{r} @{demo}\n:::\n"
    lab.page(lab.record("demo", PUBLISHED + notes, id="1_demo"))
    before = lab.built()
    lab.record("demo", notes, id="2_demo")
    assert "warning" not in lab.site("build").output
    assert lab.built() == before


def test_an_anchor_published_twice_is_an_error(lab):
    lab.record("other", PUBLISHED + "::: result {#a}\n:::\n")
    assert "the anchor `a` is published twice" in lab.errors_in("::: result {#a}\n:::\n")


def test_only_the_public_parts_of_a_run_leave_it(lab):
    for name in (
        "work/log.txt",
        "model.pt",
        "registered.md",
        "files/.env",
        "files/sample.txt",
        "curves/a.jsonl",
        "extra.csv",
    ):
        lab.write(f"runs/demo/{name}", "content")
    lab.page_of(
        "[More](extra.csv)", code={"repo": "https://me:TOKEN@example.org/lab.git", "commit": "a" * 40}
    )
    assert {name.removeprefix("runs/demo/") for name in lab.built() if name.startswith("runs/demo/")} == {
        *["index.html", "manifest.json", "metrics.jsonl", "results.csv", "results.json"],
        *["files/sample.txt", "curves/a.jsonl", "extra.csv"],
    }
    assert not any(b"me:TOKEN" in content for content in lab.built().values())


@pytest.mark.parametrize(
    "address",
    ["../../../outside.txt", "%2e%2e/%2e%2e/%2e%2e/outside.txt", "link.txt", "work/log.txt", "../../.env"],
)
def test_a_link_to_what_is_private_is_refused(lab, address):
    for name in ("../outside.txt", "runs/demo/work/log.txt", ".env"):
        lab.write(name, "private")
    (lab.root / "runs/demo/link.txt").symlink_to(lab.root.parent / "outside.txt")
    assert "notes.md:4: can't link to" in lab.errors_in(f"[it]({address})")


@pytest.mark.parametrize("target", ["../outside.txt", "runs/demo/work/log.txt", "runs/hidden/notes.md"])
def test_a_symbolic_link_cannot_carry_private_files_out(lab, target):
    lab.record("hidden", SECRET)
    lab.write("runs/demo/files/kept.txt", "")
    (lab.root / "runs/demo/files/link.txt").symlink_to(lab.write(target, "private").resolve())
    assert "can't be published" in lab.errors_in("")


@pytest.mark.parametrize("out", [".", "..", "runs", "site_src/x", "code"])
def test_an_output_folder_that_holds_anything_else_is_refused(lab, out):
    lab.record("demo")
    lab.write("code/index.html", "mine")
    before = files_in(lab.root.parent)
    lab.site("build", "--out", out, fails=True)
    assert files_in(lab.root.parent) == before


def test_a_failed_build_leaves_the_site_as_it_was(lab):
    lab.page_of("Good.")
    before = lab.built()
    lab.record("new")
    lab.errors_in("@{nowhere}")
    assert lab.built() == before


def test_check_reports_as_json_and_writes_nothing(lab):
    lab.record("demo", PUBLISHED + "::: result {#peak}\n@{peek}\n:::\n")
    before = files_in(lab.root)
    assert json.loads(lab.site("check", "--json", fails=True).stdout)["problems"] == [
        {
            "severity": "error",
            "file": "runs/demo/notes.md",
            "line": 5,
            "message": "nothing in the notebook is called `peek`",
            "hint": "Did you mean `peak`?",
        }
    ]
    assert files_in(lab.root) == before


def test_the_notebook_can_replace_parts_of_the_theme_but_not_run_code(lab):
    lab.write("site_src/static/custom.css", "p { color: red }")
    lab.write("site_src/templates/page.html", "<h1>Mine: {{ notes.title }}</h1>")
    lab.write("site_src/about.md", "# About")
    lab.record("demo")
    assert text(lab.page("about.html")) == "Mine: About"
    assert lab.built()["static/custom.css"] == b"p { color: red }"
    lab.write("site_src/templates/page.html", "\n{{ notes.__init__.__globals__ }}")
    assert "site_src/templates/page.html:2: the template failed" in lab.site("build", fails=True).output


def test_building_imports_neither_torch_nor_matplotlib_and_works_from_any_folder(lab):
    lab.record("demo", PUBLISHED + "::: hypothesis\n```expect\nmean() > 0\n```\n:::\n")
    program = """if True:
        import sys
        from imsyn.cli.site import main
        main(["build"], standalone_mode=False)
        assert not {"torch", "matplotlib", "plotly"} & set(sys.modules)
    """
    lab.command("python", "-c", program, cwd=lab.root / "runs/demo")
    assert "runs/demo/index.html" in lab.built()


def test_a_shallow_clone_elsewhere_gives_the_same_site(lab):
    lab.write("site_src/site.yaml", "title: Lab\n")
    lab.commit()
    lab.page_of("::: result R {#r}\n{{ mean() }}\n:::\n")
    lab.commit()
    lab.git("clone", "--depth=1", lab.root.as_uri(), "../clone")
    lab.command("imsyn-site", "build", cwd=lab.root.parent / "clone")
    assert lab.built("../clone/build") == lab.built()


@pytest.mark.parametrize("damage", [b"", b"not a cache", None])
def test_a_damaged_cache_is_rebuilt_without_a_word(lab, damage):
    lab.record("demo")
    said, before = lab.site("build").output, lab.built()
    cache = lab.root / ".imsyn_cache/build.sqlite"
    cache.write_bytes(cache.read_bytes().replace(b"demo", b"dome") if damage is None else damage)
    assert lab.site("build").output == said
    assert lab.built() == before


def test_the_next_build_mends_one_that_was_killed(lab):
    for number in range(120):
        lab.record(f"r{number}")
    for sign in ("build/.imsyn-staging/runs", "build/.imsyn-files"):
        shutil.rmtree(lab.root / "build", ignore_errors=True)
        process = lab.start("imsyn-site", "build")
        eventually((lab.root / sign).exists)
        process.send_signal(signal.SIGKILL)
        process.communicate()
        lab.site("build")
        build(Notebook(lab.root), lab.root / "clean")
        assert lab.built() == lab.built("clean")


def test_init_starts_a_notebook_and_overwrites_nothing(lab):
    shutil.rmtree(lab.root / "site_src")
    lab.write("AGENTS.md", "Mine.\n")
    lab.write(".gitignore", "*.pt")
    assert "never run `imsyn-site review`" in lab.site("init").output.lower()
    assert (lab.root / "AGENTS.md").read_text() == "Mine.\n"
    assert (lab.root / ".gitignore").read_text() == "*.pt\n/build/\n"
    assert "No run is published yet" in text(lab.page("index.html"))
    before = files_in(lab.root)
    lab.site("init")
    assert files_in(lab.root) == before


def test_of_two_builds_at_once_one_waits(lab):
    for number in range(150):
        lab.record(f"r{number}")
    builds = [lab.start("imsyn-site", "build") for _ in range(3)]
    assert [process.communicate()[0] for process in builds] == ["Built 150 pages into build\n"] * 3
    build(Notebook(lab.root), lab.root / "clean")
    assert lab.built() == lab.built("clean")


@pytest.mark.parametrize(
    "front",
    ["draft: true\ntitle: a: b\n---", "title: [\nDraft: yes\npublished: 2026-01-01\n---", "draft: true"],
)
def test_a_slip_in_a_draft_pages_front_matter_is_only_a_warning(lab, front):
    lab.write("site_src/plans.md", f"---\n{front}\nZebrafish.")
    assert re.search(r"site_src/plans.md:\d: warning: ", lab.site("build", "--strict").output)
    assert b"zebrafish" not in searchable_bytes(lab.built())


def test_an_edit_renders_only_the_pages_that_show_it(lab, monkeypatch):
    for number in range(8):
        lab.record(f"r{number}", f"{PUBLISHED}::: result Title {{#a{number}}}\nProse.\n:::\n")
    lab.record("draft", "")
    lab.edit("runs/r1/notes.md", "Prose.", "Prose @{a0}.")
    rendered, stage = [], Output.stage

    def noting(self, step, files):
        rendered.extend(name.split("/")[1] for name in files if re.fullmatch(r"runs/.+/index.html", name))
        return stage(self, step, files)

    def rendered_after(edit, *arguments, **options):
        edit(*arguments, **options)
        time.sleep(0.03)  # a file written a moment ago is read again by the next build too
        rendered.clear()
        lab.site("build")
        return sorted(rendered)

    monkeypatch.setattr(Output, "stage", noting)
    assert len(rendered_after(lambda: None)) == 8
    assert rendered_after(lambda: None) == []
    assert rendered_after(lab.edit, "runs/r0/notes.md", "Prose", "Other prose") == ["r0"]
    assert rendered_after(lab.edit, "runs/r0/notes.md", "Title", "Other title") == ["r0", "r1"]
    assert rendered_after(lab.edit, "runs/r2/notes.md", "Prose", "@{a1}") == ["r0", "r1", "r2"]
    assert rendered_after(lab.edit, "runs/r0/metrics.jsonl", "1.0", "1.5") == ["r0"]
    assert rendered_after(lab.edit, "runs/draft/metrics.jsonl", "1.0", "1.5") == []
    assert rendered_after(lab.record, "new") == ["new"]
    assert rendered_after(lab.write, "site_src/templates/runs.html", "Mine") == []
    assert rendered_after(lab.write, "site_src/references.bib", "@misc{a, title={A}}") == []


def test_a_bug_in_one_of_the_builds_processes_is_not_swallowed(lab):
    for number in range(120):
        lab.record(f"r{number}")
    program = """if True:
        import os
        from imsyn.cli.site import main
        from imsyn.site.engine import parallel
        from imsyn.site.reading import pages

        def parse(*arguments, parent=os.getpid(), parse=pages.parse_notes):
            assert os.getpid() == parent, "only in a child"
            return parse(*arguments)

        pages.parse_notes, parallel.usable_cores = parse, lambda: 2
        main(["build"])
    """
    assert "only in a child" in lab.command("python", "-c", program, fails=True).output
    assert not (lab.root / "build").exists()


def test_a_run_may_be_named_like_an_editors_backup(lab):
    lab.site("build")
    assert text(lab.page(lab.record("model.tmp")).h1) == "model.tmp"


@pytest.mark.parametrize("target", ["runs/hidden/notes.md", ".private/notes.md"])
def test_a_page_that_is_a_symbolic_link_cannot_carry_private_notes_out(lab, target):
    lab.record("hidden", "")
    (lab.root / "site_src/latest.md").symlink_to(lab.write(target, "Zebrafish."))
    assert (
        "latest.md:1: this is a link to something that can't be published"
        in lab.site("build", fails=True).output
    )


def test_an_archived_runs_notes_cannot_be_linked_to(lab):
    lab.record("old", "Zebrafish.", id="_archive/old")
    assert "an archived run's notes are never published" in lab.errors_in("[it](../_archive/old/notes.md)")


@pytest.mark.parametrize("now", ["::: hypothesis H {#h}\nAs in the other run, 1.\n:::\n", ""])
def test_registered_words_name_no_draft(lab, now):
    lab.record("zebrafish_run", SECRET)
    named = '@{zebrafish|the pilot run}, {{ best(run = "zebrafish_run") }} [p](../zebrafish_run/notes.md)'
    lab.write("runs/demo/registered.md", f"::: hypothesis H {{#h}}\nAs in {named}.\n:::\n")
    assert "unpublished" in text(lab.page_of(now))
    assert b"zebrafish" not in searchable_bytes(lab.built())


def test_two_linked_files_cannot_share_an_address(lab):
    lab.write("a.txt", "one")
    lab.write("site_src/linked/a.txt", "other")
    assert "has the same address" in lab.errors_in("[1](../../a.txt) [2](../../site_src/linked/a.txt)")


def test_a_rebuild_follows_folders_that_are_swapped_or_become_links(lab):
    lab.commit()
    for name in "ab":
        lab.write(f"site_src/{name}/page.md", f"Page {name} [file](data.txt)")
        lab.write(f"site_src/{name}/data.txt", name)
    lab.commit()
    lab.git("checkout", "HEAD~")
    lab.git("checkout", "main")  # which gives its files the same times
    time.sleep(0.03)
    lab.site("build")
    a, b, aside = (lab.root / name for name in ("site_src/a", "site_src/b", "aside"))
    a.rename(aside), b.rename(a), aside.rename(b)
    assert "Page b" in text(lab.page("a/page.html")) and lab.built()["a/data.txt"] == b"b"
    a.symlink_to(a.rename(aside))
    (lab.root / "build/a/page.html").unlink()
    (lab.root / "build/a/data.txt").unlink()
    lab.site("build")
    build(Notebook(lab.root), lab.root / "clean")
    assert lab.built() == lab.built("clean")


def test_a_draft_page_in_another_encoding_is_only_a_warning(lab):
    lab.write("site_src/plans.md", "---\ndraft: true\n---\nCafé".encode("latin-1"))
    assert "plans.md:4: warning: the file is not UTF-8" in lab.site("build", "--strict").output


def test_a_linked_markdown_file_with_an_unclosed_comment_is_not_published(lab):
    lab.write("runs/demo/plan.md", "Shown, with `%%` in code.")
    assert lab.page_of("[The plan](plan.md)")
    lab.write("runs/demo/plan.md", "Shown. %% Zebrafish")
    assert "a `%%` comment in it is never closed" in lab.errors_in("[The plan](plan.md)")
