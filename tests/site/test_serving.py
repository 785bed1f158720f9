import http.client
import json
import os
import re
import shutil
import time
from urllib.parse import urlsplit

import pytest
from lab import PUBLISHED, eventually


def get(address, path, host=None):
    connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=60)
    connection.request("GET", path, headers={"Host": host} if host else {})
    with connection.getresponse() as response:
        return response.status, response.read().decode(errors="replace")


def test_drafts_are_served_and_marked_and_nothing_outside_the_site_is(lab):
    lab.record("draft", "Secret plans.", status="running")
    for name in ("runs/draft/work/log.txt", "train.py", "../outside.txt"):
        lab.write(name, "private")
    address = lab.serve()
    assert address.startswith("http://127.0.0.1:")
    status, page = get(address, "/runs/draft/")
    assert status == 200 and "Secret plans." in page and "This is a draft" in page and "interrupted" in page
    assert get(address, "/runs/draft")[0] == 302
    for path in (
        "/runs/draft/work/log.txt",
        "/train.py",
        "/../outside.txt",
        "/static/%2e%2e/train.py",
        "/site.yaml",
    ):
        assert get(address, path)[0] == 404, path
    assert get(address, "/runs/draft/", host="example.org")[0] == 421
    assert not (lab.root / "build").exists()


def test_a_save_by_rename_is_one_change_and_swap_files_are_none(lab):
    notes = lab.record("demo", PUBLISHED + "First.").path / "notes.md"
    address = lab.serve("--watch")
    assert "First." in get(address, "/runs/demo/")[1]
    for name in (".notes.md.swp", "notes.md~", "4913", "work/log.txt"):
        lab.write(f"runs/demo/{name}", "noise")
    lab.write("runs/demo/notes.md.new", PUBLISHED + "Second.").replace(notes)
    eventually(lambda: "Second." in get(address, "/runs/demo/")[1])
    lab.site("build")
    lab.write("site_src/last.md", "Last.")
    eventually(lambda: get(address, "/last.html")[0] == 200)
    assert json.loads(get(address, "/_news")[1])["version"].endswith("-2")


def test_watching_follows_links_data_settings_and_folders(lab):
    lab.record("one", PUBLISHED + '::: result {#r}\n{{ mean(run="two") }}\n:::\n')
    lab.record("two", arms={"main": [7.0]})
    address = lab.serve("--watch")

    def one_shows(words, path="/runs/one/"):
        shows(address, words, path)

    one_shows(">7.00<")
    lab.record("two", PUBLISHED + "@{r}", arms={"main": [9.0]})
    one_shows(">9.00<")
    one_shows("Referenced by (1 direct)")
    lab.write("site_src/site.yaml", "title: Renamed\n")
    one_shows("Renamed")
    (lab.root / "runs/two").rename(lab.root / "runs/moved")
    one_shows("runs/moved/index.html")
    shutil.rmtree(lab.root / "runs/moved")
    one_shows("no run is called `two`", "/_news")
    assert get(address, "/runs/moved/")[0] == 404


@pytest.mark.parametrize("arguments", [["build"], ["serve"], ["check"]])
def test_without_a_notebook_the_commands_say_how_to_start_one(lab, arguments):
    shutil.rmtree(lab.root / "site_src")
    assert "`imsyn-site init` starts one" in lab.site(*arguments, fails=True).output


def shows(address, words, path="/runs/demo/"):
    eventually(lambda: words in get(address, path)[1])


def test_watching_outlives_the_folder_of_runs_and_a_visit_to_an_old_commit(lab):
    before_any_run = lab.commit()
    lab.record("demo", PUBLISHED + "First.")
    lab.commit()
    address = lab.serve("--watch")
    shows(address, "First.")

    shutil.rmtree(lab.root / "runs")
    eventually(lambda: get(address, "/runs/demo/")[0] == 404)
    assert not (lab.root / "runs").exists()
    lab.record("demo", PUBLISHED + "Second.")
    shows(address, "Second.")

    lab.commit()
    lab.git("checkout", before_any_run)
    eventually(lambda: get(address, "/runs/demo/")[0] == 404)
    lab.git("checkout", "main")
    shows(address, "Second.")
    lab.edit("runs/demo/notes.md", "Second", "Third")
    shows(address, "Third.")


def test_a_linked_file_is_followed_wherever_it_lies(lab):
    lab.record("demo", PUBLISHED + "![a](../../figures/deep/a.png)")
    address = lab.serve("--watch")
    shows(address, "there is no such file", "/_news")
    for content in ("added", "replaced"):
        version = json.loads(get(address, "/_news")[1])["version"]
        lab.write("figures/deep/a.png", content)
        shows(address, content, "/linked/figures/deep/a.png")
        eventually(lambda: json.loads(get(address, "/_news")[1])["version"] != version)  # noqa: B023
    assert json.loads(get(address, "/_news")[1])["problems"] == []


def test_a_run_that_comes_and_goes_while_it_is_read_does_not_stop_the_server(lab):
    lab.record("demo")
    address = lab.serve("--watch")
    for number in range(40):
        lab.record("fleeting", PUBLISHED + "@{demo}")
        lab.write("runs/fleeting/files/a.txt", "text")
        get(address, "/runs/fleeting/")
        time.sleep(number / 2000)
        shutil.rmtree(lab.root / "runs/fleeting")
        assert get(address, "/runs/fleeting/")[0] in (200, 404)
    lab.record("demo", PUBLISHED + "Still here.")
    shows(address, "Still here.")
    eventually(lambda: not json.loads(get(address, "/_news")[1])["problems"])


def test_a_server_that_starts_again_shows_what_changed_while_it_was_down(lab):
    lab.record("demo", PUBLISHED + "::: result Old {#r}\n:::\n")
    lab.record("other", PUBLISHED + "As @{r} says.")
    lab.write("runs/other/files/a.txt", "kept")
    shows(lab.serve(), ">Old<", "/runs/other/")
    lab.edit("runs/demo/notes.md", "Old", "New")
    address = lab.serve()
    shutil.rmtree(lab.root / ".imsyn_cache")
    assert ">New<" in get(address, "/runs/other/")[1]
    assert get(address, "/runs/other/files/a.txt") == (200, "kept")


def test_a_damaged_run_is_a_problem_and_the_server_goes_on(lab):
    hypothesis = "::: hypothesis H\n```expect\nmean() > 0\n```\n:::\n"
    metrics = lab.record("demo", PUBLISHED + hypothesis).path / "metrics.jsonl"
    lab.record("other", PUBLISHED + "Fine.")
    address = lab.serve("--watch")
    sound = metrics.read_text()
    metrics.write_text(sound.replace('"seed"', '"examples": "examples/gone.jsonl", "seed"'))
    shows(address, "examples", "/_news")
    lab.write(os.fsdecode(b"runs/other/images/caf\xe9.png"), b"")
    shows(address, "name is not UTF-8", "/_news")
    shows(address, "Fine.", "/runs/other/")
    assert "imsyn itself" not in get(address, "/_news")[1]
    metrics.write_text(sound)
    shows(address, 'data-verdict="')


def test_the_server_outlives_the_folder_that_it_was_started_in(lab):
    run = lab.record("gone")
    lab.record("demo", PUBLISHED + "@{gone}")
    server = lab.start("imsyn-site", "serve", "--watch", "--port", 0, cwd=run.path)
    address = re.search(r"http://\S+", server.stdout.readline())[0]
    shutil.rmtree(run.path)
    shows(address, "runs/demo/notes.md:4: nothing in the notebook is called `gone`", "/_news")
