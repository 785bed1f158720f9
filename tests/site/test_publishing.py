import os
import urllib.request
from urllib.parse import unquote, urldefrag, urljoin

import pytest
from bs4 import BeautifulSoup
from lab import PUBLISHED, REPOSITORY, files_in, static_server

from imsyn.core.yamlfile import parse_yaml


@pytest.fixture
def lab(lab):
    """With a commit, pushed to a bare repository."""
    lab.pinned = {"commit": lab.commit()}
    lab.git("init", "--bare", "../remote.git")
    lab.git("remote", "add", "origin", "../remote.git")
    lab.git("push", "origin", "main")
    return lab


def pages_log(lab):
    return lab.git("-C", "../remote.git", "log", "--format=%H", "gh-pages").split()


def crawl(start):
    """Follow every link and anchor, and return the addresses reached."""
    pages, waiting, links = {}, [start], set()
    while waiting:
        if (url := waiting.pop()) in pages:
            continue
        assert url.startswith(start.removesuffix("index.html")), url
        with urllib.request.urlopen(url) as response:
            is_page = url.endswith(".html") and "/files/" not in url
            pages[url] = BeautifulSoup(response.read(), "html.parser") if is_page else None
        for tag in pages[url].select("[href], [src]") if is_page else []:
            address = tag.get("href") or tag["src"]
            if address.startswith("https://"):
                assert tag.name == "a" or tag["rel"] == ["canonical"], "pages ask other hosts for nothing"
                continue
            target, anchor = urldefrag(urljoin(url, address))
            waiting.append(target.partition("?")[0])
            links.add((waiting[-1], unquote(anchor)))
    ids = {url: [tag["id"] for tag in page.select("[id]")] for url, page in pages.items() if page}
    assert all(len(found) == len(set(found)) for found in ids.values())
    assert [(url, anchor) for url, anchor in links if anchor and anchor not in ids[url]] == []
    return pages.keys()


def test_publishing_twice_gives_a_site_whose_every_link_works_under_a_sub_path(lab):
    lab.write("site_src/site.yaml", "title: Lab\n")
    lab.write("site_src/investigations/a/b.md", "# Part\n[About](../../about.md) @{first}")
    lab.write("site_src/investigations/a.md", "# Whole\n")
    lab.write("site_src/about.md", "# About\n## Größe\n[Up](#größe) [@key] note[^n]\n\n[^n]: Here.")
    lab.write("site_src/references.bib", "@misc{key, title={Work}}")
    lab.write("runs/one/images/loss curve (v2).png", b"image")
    lab.write("runs/one/experiment.yaml", "name: one\n")
    front = "---\npublished: 2026-07-20\ninvestigation: a/b\n---\n"
    lab.record(
        "one", front + "::: hypothesis First {#first}\n:::\n::: conclusion\n@{first}\n:::\n", code=lab.pinned
    )
    lab.git("add", "site_src")
    state = lab.git("status", "--porcelain"), lab.git("ls-files", "--stage"), lab.git("branch")
    lab.site("publish")
    assert state == (lab.git("status", "--porcelain"), lab.git("ls-files", "--stage"), lab.git("branch"))

    lab.git("clone", "--branch", "gh-pages", "../remote.git", "../www/project")
    lab.write("../www/project/CNAME", "lab.example.org\n")
    for command in (["add", "CNAME"], ["commit", "-m", "Set the domain"], ["push"]):
        lab.git("-C", "../www/project", *command)
    history = pages_log(lab)
    assert "up to date" in lab.site("publish").output
    assert pages_log(lab) == history

    lab.record("two", PUBLISHED + "::: result Second {#second}\n@{first} @{a/b}\n:::\n", code=lab.pinned)
    lab.site("publish")
    assert pages_log(lab)[1:] == history
    lab.git("-C", "../www/project", "pull")
    site = files_in(lab.root.parent / "www/project")
    assert site["CNAME"] == b"lab.example.org\n" and ".nojekyll" in site and ".imsyn-files" not in site
    with static_server(lab.root.parent / "www") as address:
        reached = {
            unquote(url.removeprefix(f"{address}project/")) for url in crawl(f"{address}project/index.html")
        }
    assert {name for name in site if name.endswith((".html", ".png", ".csv"))} - reached == {"404.html"}


def test_a_dry_run_lists_what_would_become_public(lab):
    lab.record("one", code=lab.pinned)
    lab.record("draft", "", code=lab.pinned)
    output = lab.site("publish", "--dry-run").output
    assert "new       runs/one/index.html" in output and "draft" not in output
    assert lab.git("ls-remote", "origin", "gh-pages") == ""


def test_a_run_that_pins_an_unpushed_commit_stops_it(lab):
    commit = lab.commit()
    lab.record("one", code={"commit": commit})
    assert f"pins commit {commit[:7]} and `origin` lacks it" in lab.site("publish", fails=True).output
    assert lab.git("ls-remote", "origin", "gh-pages") == ""
    lab.git("push", "origin", "main")
    lab.site("publish")


def test_a_file_over_the_limit_stops_it(lab):
    lab.record("one", code=lab.pinned)
    with lab.write("runs/one/files/weights.bin", b"").open("wb") as file:
        file.truncate(101 * 2**20)
    assert "GitHub takes no file over 100 MB" in lab.site("publish", fails=True).output


def test_a_shallow_checkout_without_an_identity_publishes_as_a_workflow_would(lab, monkeypatch):
    lab.record("one", code=lab.pinned)
    lab.commit()
    lab.git("push", "origin", "main")
    lab.git("clone", "--depth=1", (lab.root.parent / "remote.git").as_uri(), "../ci")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    lab.command("imsyn-site", "publish", cwd=lab.root.parent / "ci")
    assert len(pages_log(lab)) == 1


def test_init_writes_the_workflow_that_this_repository_uses(lab):
    lab.site("init", "--install", ".")
    name = ".github/workflows/publish.yml"
    assert (lab.root / name).read_text() == (REPOSITORY / name).read_text()
    steps = parse_yaml((lab.root / name).read_text(), lab.root).data["jobs"]["publish"]["steps"]
    assert [step["run"] for step in steps[2:4]] == ["pip install .", "imsyn-site publish"]
