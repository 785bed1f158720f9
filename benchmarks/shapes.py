"""Times the commands and the browser on notebooks of awkward shapes. It needs Chromium.

python benchmarks/shapes.py [SHAPE...]
"""

import functools
import http.server
import json
import random
import shutil
import sys
import tempfile
import threading
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright
from synthetic import Writer, manifest, write
from timing import measure

PUBLISHED = "---\npublished: 2026-07-20\n---\n"


def write_run(root: Path, name: str, notes: str, points: int = 1, seeds: int = 3, **extra: str) -> None:
    folder, rng = root / "runs" / name, random.Random(0)
    arms: dict[str, object] = {"main": {"params": {}, "sweep": {"x": list(range(points))}}}
    write(folder / "manifest.json", manifest(name, arms, list(range(seeds))))
    write(folder / "notes.md", PUBLISHED + notes)
    lines = (
        json.dumps(
            {"arm": "main", "point": {"x": x}, "seed": seed, "metrics": {"accuracy": rng.random()}, **extra}
        )
        for x in range(points)
        for seed in range(seeds)
    )
    write(folder / "metrics.jsonl", "\n".join(lines) + "\n")


def many_trials(root: Path) -> None:
    """One run with 100,000 trials."""
    write_run(
        root,
        "run0",
        "::: hypothesis {#b0}\nword {{ best() }}\n```expect\nbest() > 0.5\n```\n:::\n",
        10_000,
        10,
    )


def long_curve(root: Path) -> None:
    """A curve of a million steps."""
    write_run(root, "run0", "::: result {#b0}\nword\n:::\n", seeds=1, curve="curves/long.jsonl")
    steps = (f'{{"step":{step},"accuracy":{step % 977 / 977:.4f}}}\n' for step in range(1_000_000))
    write(root / "runs/run0/curves/long.jsonl", "".join(steps))


def linked(root: Path, target_of) -> None:
    for run in range(1000):
        numbers = range(10 * run, 10 * run + 10)
        blocks = (
            f"::: result R{n} {{#b{n}{' status=retracted' * (n == 0)}}}\nword @{{b{target_of(n)}}}\n:::\n"
            for n in numbers
        )
        write_run(root, f"run{run}", "".join(blocks))


def chain(root: Path) -> None:
    """A chain of 10,000 references, whose first block is retracted."""
    linked(root, lambda number: max(number - 1, 0))


def hub(root: Path) -> None:
    """One retracted block that 10,000 cite."""
    linked(root, lambda _: 0)


def small(root: Path) -> None:
    """10 typical runs."""
    Writer(root).write_site(10)


def large(root: Path) -> None:
    """10,000 typical runs."""
    Writer(root).write_site(10_000)


def time_commands(root: Path) -> dict[str, float]:
    commands = [
        "imsyn-site build",
        "imsyn-site check",
        "imsyn exp list",
        "imsyn exp show run0",
        "imsyn exp plot run0",
    ]
    costs = {
        " ".join(line.split()[1:3]).removeprefix("exp "): measure(line.split(), root) for line in commands
    }
    print(f"  peak {max(cost.megabytes for cost in costs.values()):.0f} MB")
    return {name: cost.seconds for name, cost in costs.items()}


def time_browser(page: Page, address: str, root: Path) -> dict[str, float]:
    run = f"runs/{min(root.glob('runs/*run0')).name}/index.html"

    def search() -> None:
        page.keyboard.press("/")
        page.get_by_role("searchbox").fill("accuracy")
        page.wait_for_selector(".search li")

    def chart() -> None:
        page.click("#_chart summary")
        page.wait_for_selector(".plot .xtitle")
        if (root / run).with_name("curves").exists():
            page.get_by_label("Over").select_option("training steps")
            page.wait_for_selector(".xtitle:has-text('training steps')")

    actions = {
        "run page": lambda: page.goto(address + run),
        "chart": chart,
        "search": search,
        "run list": lambda: page.goto(address + "runs/index.html"),
        "hypotheses": lambda: page.goto(address + "hypotheses.html"),
        "graph": lambda: page.goto(address + "graph.html"),
    }
    seconds = {}
    for name, action in actions.items():
        start = time.perf_counter()
        action()
        page.evaluate("new Promise(requestAnimationFrame)")
        seconds[name] = time.perf_counter() - start
    return seconds


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def main() -> None:
    shapes = {shape.__name__: shape for shape in (small, many_trials, long_curve, chain, hub, large)}
    for name in sys.argv[1:] or shapes:
        with tempfile.TemporaryDirectory() as temporary:
            root = Path(temporary, "lab")
            write(root / "site_src/site.yaml", "title: Benchmark\n")
            shapes[name](root)
            print(shapes[name].__doc__)
            seconds = time_commands(root)
            handler = functools.partial(QuietHandler, directory=root / "build")
            with (
                http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server,
                sync_playwright() as playwright,
            ):
                threading.Thread(target=server.serve_forever, daemon=True).start()
                page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
                page.set_default_timeout(120_000)
                seconds |= time_browser(page, f"http://127.0.0.1:{server.server_port}/", root)
                server.shutdown()
            print("  " + ", ".join(f"{action} {taken:.2f}" for action, taken in seconds.items()), flush=True)


if __name__ == "__main__":
    main()
