"""Times imsyn-site beside MkDocs Material, Zensical and Hugo, where they are on PATH.

python benchmarks/site_speed.py --runs 1000
"""

import argparse
import http.client
import itertools
import os
import shutil
import socket
import statistics
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from edits import EDITS, add_draft, prose
from synthetic import Writer, run_id, write
from timing import Cost, measure

# A menu of every page on every page would be quadratic, and unfair to the peers.
MKDOCS = """\
site_name: Benchmark
theme: {name: material}
nav: [index.md]
validation: {nav: {omitted_files: ignore}}
markdown_extensions: [attr_list, tables]
"""
HUGO_PAGE = (
    "<!doctype html><title>{{ .Title }}</title><h1>{{ .Title }}</h1>{{ .TableOfContents }}{{ .Content }}"
)
HUGO_LIST = '<!doctype html>{{ range .Pages }}<a href="{{ .RelPermalink }}">{{ .Title }}</a>{{ end }}'


@dataclass(frozen=True)
class Tool:
    name: str
    folder: Path
    build: str
    serve: str  # with a place for the port
    notes: str  # with a place for the run's id
    outputs: tuple[str, ...]  # what a clean build starts without

    def clean_build(self) -> Cost:
        for name in self.outputs:
            shutil.rmtree(self.folder / name, ignore_errors=True)
        os.sync()
        return measure(self.build.split(), self.folder)

    def notes_of(self, run: int) -> Path:
        return self.folder / self.notes.format(run_id(run))

    def rebuild(self, edit: Callable[[Path, int], object], run: int) -> Cost:
        edit(self.notes_of(run), run)
        return measure(self.build.split(), self.folder)

    def save_to_served(self, run: int, saves: int) -> list[float]:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(self.serve.format(port).split(), cwd=self.folder, **quiet) as server:
            try:
                url, delays = f"http://127.0.0.1:{port}/runs/{run_id(run)}/", []
                wait_for(url, f"r{run}-b8")
                for _ in range(saves):
                    time.sleep(2)
                    delays.append(wait_for(url, prose(self.notes_of(run), run)))
                return delays
            finally:
                server.kill()


def wait_for(url: str, word: str) -> float:
    start, opener = time.perf_counter(), urllib.request.build_opener(urllib.request.ProxyHandler({}))
    while time.perf_counter() < start + 600:
        with suppress(OSError, http.client.HTTPException), opener.open(url) as response:
            if word.encode() in response.read():
                return time.perf_counter() - start
        time.sleep(0.005)
    raise TimeoutError(url)


def prepare(top: Path, runs: int, with_peers: bool) -> tuple[Tool, list[Tool]]:
    Writer(top / "imsyn", top / "plain" if with_peers else None).write_site(runs)
    serve, outputs = "imsyn-site serve --watch --port {}", ("build", ".imsyn_cache")
    ours, peers = Tool("imsyn", top / "imsyn", "imsyn-site build", serve, "runs/{}/notes.md", outputs), []
    add_draft(ours.notes_of(0))
    for name in filter(shutil.which, ("mkdocs", "zensical", "hugo") * with_peers):
        folder = top / name
        if name == "hugo":
            shutil.copytree(top / "plain", folder / "content")
            write(folder / "hugo.toml", "title = 'Benchmark'\ndisableKinds = ['taxonomy', 'term']\n")
            write(folder / "layouts/_default/single.html", HUGO_PAGE)
            write(folder / "layouts/_default/list.html", HUGO_LIST)
            peers.append(
                Tool(name, folder, "hugo", "hugo server --port {}", "content/runs/{}/index.md", ("public",))
            )
        else:
            shutil.copytree(top / "plain", folder / "docs")
            write(folder / "docs/index.md", "# Benchmark\n")
            write(folder / "mkdocs.yml", MKDOCS)
            serve = f"{name} serve -a 127.0.0.1:{{}}"
            peers.append(
                Tool(name, folder, f"{name} build", serve, "docs/runs/{}/index.md", ("site", ".cache"))
            )
    return ours, peers


def report(title: str, seconds: dict[str, list[float]]) -> None:
    medians = {name: statistics.median(each) for name, each in seconds.items()}
    print(title)
    for name, median in medians.items():
        ratio = "" if name == "imsyn" else f"  imsyn is {median / medians['imsyn']:.2f}× as fast"
        print(
            f"  {name:9}{median:7.3f} s ({min(seconds[name]):.3f} to {max(seconds[name]):.3f}){ratio}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=3, help="how many builds after each kind of edit")
    parser.add_argument("--clean", type=int, default=3, help="how many clean builds")
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    parser.add_argument(
        "--only", choices=["search", "no-search", "serve"], help="one part of the measurements"
    )
    options = parser.parse_args()
    edited = itertools.count(options.runs // 2, 3)  # each round edits another run

    def in_turns(title, tools, action, repeats=options.repeats):
        runs = itertools.islice(edited, repeats)
        rounds = [{tool.name: action(tool, run) for tool in tools} for run in runs]
        peak = max(costs["imsyn"].megabytes for costs in rounds)
        report(
            f"{title} (imsyn's peak: {peak:.0f} MB)",
            {name: [c[name].seconds for c in rounds] for name in rounds[0]},
        )

    def builds(kind, clean_peers, edit_peers):
        in_turns(f"Clean build, {kind}", clean_peers, lambda tool, _: tool.clean_build(), options.clean)
        for name, edit in EDITS.items():
            title = f"Build after {name}, {kind}"
            in_turns(title, edit_peers, lambda tool, run, edit=edit: tool.rebuild(edit, run))

    with tempfile.TemporaryDirectory() as temporary:
        ours, peers = prepare(Path(temporary), options.runs, not options.alone)

        def among(*names: str) -> list[Tool]:
            return [ours, *(peer for peer in peers if peer.name in names)]

        if options.only in (None, "search"):
            builds("search included", among("mkdocs", "zensical"), among("zensical"))
        if options.only in (None, "no-search"):
            write(ours.folder / "site_src/site.yaml", "title: Benchmark\nsearch: false\n")
            builds("no search", among("hugo"), among("hugo"))
        if options.only in (None, "serve"):
            write(ours.folder / "site_src/site.yaml", "title: Benchmark\n")
            run, saves = next(edited), 3 * options.repeats
            delays = {tool.name: tool.save_to_served(run, saves) for tool in among("zensical", "hugo")}
            report("Save to changed page served", delays)


if __name__ == "__main__":
    main()
