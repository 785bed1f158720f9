import os
import shutil
import urllib.request
from urllib.parse import unquote, urldefrag, urljoin

import pytest
from bs4 import BeautifulSoup
from lab import PUBLISHED, REPOSITORY, Lab, files_in, static_server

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
    assert steps[0]["with"]["lfs"]
    assert [step["run"] for step in steps[2:4]] == ["pip install .", "imsyn-site publish"]


def live(lab):
    return lab.git("-C", "../remote.git", "ls-tree", "-r", "--name-only", "gh-pages").split()


def push(lab):
    lab.commit()
    lab.git("push", "origin", "main")


def clone(lab, name, *options):
    lab.git("clone", *options, "../remote.git", f"../{name}")
    return Lab(lab.root.parent / name)


def test_what_imsyn_did_not_write_is_never_lost_unless_forced(lab):
    lab.record("one", code=lab.pinned)
    lab.git("push", "origin", "main:gh-pages")
    assert "a site that imsyn didn't write: .gitignore" in lab.site("publish", fails=True).output
    assert "index.html" not in live(lab)
    lab.site("publish", "--force")
    assert ".gitignore" not in live(lab)

    pages = clone(lab, "pages", "--branch", "gh-pages")

    def put(name):
        pages.git("pull")
        pages.write(name, "By hand.")
        for command in (["add", name], ["commit", "-m", "Edit"], ["push"]):
            pages.git(*command)

    put("slides/talk.html")
    for name in ("two", "three"):
        lab.record(name, code=lab.pinned)
        lab.site("publish")
        assert {"slides/talk.html", f"runs/{name}/index.html"} <= set(live(lab))
    put("index.html")
    assert "somebody else put on gh-pages: index.html" in lab.site("publish", fails=True).output


def test_a_clone_that_lacks_a_colleagues_work_cannot_take_it_down(lab):
    lab.record("shared", code=lab.pinned)
    lab.record("later", "", code=lab.pinned)
    push(lab)
    behind = clone(lab, "behind")
    lab.record("mine", code=lab.pinned)
    lab.record("later", code=lab.pinned)
    lab.site("publish")
    assert "would be removed: runs/later, runs/mine" in behind.site("publish", fails=True).output

    push(lab)
    behind.git("pull")
    lab.record("shared", PUBLISHED + "A correction.", code=lab.pinned)
    push(lab)
    lab.site("publish")
    assert "later commit, which changed runs/shared/notes.md" in behind.site("publish", fails=True).output
    behind.git("pull")
    assert "up to date" in behind.site("publish").output


@pytest.mark.parametrize(("ignored", "lost"), [("runs/", "runs/one"), ("*.png", "runs/one/images/a.png")])
def test_a_workflow_cannot_take_down_what_git_ignores(lab, ignored, lost):
    lab.write(".gitignore", ignored)
    lab.record("one", code=lab.pinned)
    lab.write("runs/one/images/a.png", b"image")
    push(lab)
    lab.site("publish")
    assert f"would be removed: {lost}\n" in clone(lab, "ci").site("publish", fails=True).output
    shutil.rmtree(lab.root / "runs/one")
    lab.site("publish")
    assert not [name for name in live(lab) if name.startswith("runs/one")]


def test_what_the_author_unpublished_goes_wherever_the_site_is_published_from(lab):
    for name in ("draft", "deleted", "archived", "stays"):
        lab.record(name, code=lab.pinned)
    lab.write("site_src/about.md", "# About")
    push(lab)
    lab.site("publish")
    lab.write("runs/draft/notes.md", "")
    lab.write("site_src/about.md", "---\npublished: false\n---\n# About")
    shutil.rmtree(lab.root / "runs/deleted")
    (lab.root / "runs/_archive").mkdir()
    (lab.root / "runs/archived").rename(lab.root / "runs/_archive/archived")
    push(lab)
    clone(lab, "ci").site("publish")
    assert {name.split("/")[1] for name in live(lab) if name.startswith("runs/")} == {"stays", "index.html"}
    assert "about.html" not in live(lab)


def test_a_pointer_of_git_lfs_is_not_published_as_a_figure(lab):
    lab.record("one", code=lab.pinned)
    lab.write("runs/one/images/a.png", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n")
    assert "only pointers in place of runs/one/images/a.png" in lab.site("publish", fails=True).output


@pytest.mark.parametrize("hook", [".git/hooks/pre-push", "../remote.git/hooks/pre-receive"])
def test_a_hook_that_rejects_the_push_is_quoted(lab, hook):
    lab.write(hook, "#!/bin/sh\necho Not on a Friday\nexit 1\n").chmod(0o755)
    assert "Not on a Friday" in lab.site("publish", fails=True).output


def test_a_page_that_is_only_stashed_or_on_another_branch_stays_up(lab):
    lab.record("one", code=lab.pinned)
    lab.site("publish")
    lab.git("stash", "--include-untracked")
    assert "would be removed: runs/one" in lab.site("publish", fails=True).output
    lab.git("stash", "pop")
    lab.git("switch", "--create", "side")
    lab.commit()
    lab.git("switch", "main")
    assert "would be removed: runs/one" in lab.site("publish", fails=True).output
    lab.git("merge", "side")
    lab.git("rm", "-r", "runs/one")
    assert "removed" in lab.site("publish").output
