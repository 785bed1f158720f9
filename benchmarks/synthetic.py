"""Writes a synthetic notebook of any size, and the same pages as ready-made Markdown for other generators.

python benchmarks/synthetic.py FOLDER --runs 1000
"""

import argparse
import io
import itertools
import json
import random
import statistics
from pathlib import Path

from matplotlib.figure import Figure

KINDS = [
    "intent",
    "background",
    "hypothesis",
    "hypothesis",
    "conclusion",
    "result",
    "result",
    "result",
    "conclusion",
]
METRICS = ["accuracy", "loss", "precision", "recall"]
ARMS, ALPHAS, SEEDS = ["narrow", "wide"], [tenths / 10 for tenths in range(8)], list(range(42, 47))
REFERENCES, INVESTIGATIONS = 12, 20


def write(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def run_id(number: int) -> str:
    return f"20260101_{number:06}_run{number}"


def manifest(name: str, arms: dict[str, object], seeds: list[int]) -> str:
    about = {"format": 1, "name": name, "status": "complete", "started": "2026-01-01T00:00:00Z"}
    code = {"repo": "https://github.com/example/lab", "commit": "a" * 40, "dirty": False}
    return json.dumps(
        about | {"seeds": seeds, "metric": "accuracy", "goal": "max", "arms": arms, "code": code}
    )


class Writer:
    """A typical run has 9 blocks, 8 kB of notes, 12 references, 80 trials of 4 metrics, and 2 images."""

    def __init__(self, notebook: Path, plain: Path | None = None, seed: int = 0) -> None:
        self.notebook, self.plain, self.rng = notebook, plain, random.Random(seed)
        syllables = [a + b for a in "bdfgklmnprstv" for b in "aeiou"]
        self.words = ["".join(self.rng.choices(syllables, k=self.rng.randint(1, 4))) for _ in range(5000)]
        self.weights = list(itertools.accumulate(1 / rank for rank in range(1, 5001)))
        figure, image = Figure(figsize=(6, 4)), io.BytesIO()
        figure.add_subplot().plot([self.rng.random() for _ in range(20)])
        figure.savefig(image, format="png")
        self.image = image.getvalue()

    def write_site(self, runs: int) -> None:
        write(self.notebook / "site_src/site.yaml", "title: Benchmark\n")
        for number in range(INVESTIGATIONS):
            page = f"# Topic {number}\n\n{self.paragraph()}\n"
            write(self.notebook / f"site_src/investigations/topic{number}.md", page)
            if self.plain:
                write(self.plain / f"investigations/topic{number}.md", page)
        for number in range(runs):
            self.write_run(number)

    def text(self, count: int) -> str:
        return " ".join(self.rng.choices(self.words, cum_weights=self.weights, k=count))

    def paragraph(self) -> str:
        text = self.text
        return f"{text(16)} *{text(2)}*\n{text(18)} `{text(1)}`,\n{text(18)}\n{text(16)}."

    def write_run(self, number: int) -> None:
        rng, name = self.rng, f"run{number}"
        cited: list[list[tuple[int, int]]] = [[] for _ in KINDS]
        for _ in range(REFERENCES if number else 0):
            back = (
                min(int(rng.expovariate(1 / 10)) + 1, number)
                if rng.random() < 0.9
                else rng.randint(1, number)
            )
            rng.choice(cited).append((number - back, rng.randrange(len(KINDS))))
        notes = [f"---\npublished: 2026-07-20\ninvestigation: topic{number % INVESTIGATIONS}\n---"]
        plain = [f"---\ntitle: {name}\n---"]
        for index, kind in enumerate(KINDS):
            title, body = self.text(6), f"{self.paragraph()}\n\n{self.paragraph()}"
            ours = " ".join(f"@{{r{run}-b{block}}}" for run, block in cited[index])
            theirs = " ".join(
                f"[{self.text(6)}](../{run_id(run)}/index.md#r{run}-b{block})" for run, block in cited[index]
            )
            closing = {4: "", 8: ":::\n:::"}.get(index, ":::")  # the first conclusion holds the rest
            attributes = f"#r{number}-b{index}{' by=llm' * (index == 4)}"
            notes.append(f"::: {kind} {title} {{{attributes}}}\n{body} {ours}\n{closing}")
            plain.append(f"## {title} {{#r{number}-b{index}}}\n\n{body} {theirs}")

        lines, table = [], ["| arm | alpha | " + " | ".join(METRICS) + " |", "|---" * 6 + "|"]
        for arm, alpha in itertools.product(ARMS, ALPHAS):
            trials = [{metric: round(rng.gauss(80, 5), 3) for metric in METRICS} for _ in SEEDS]
            point = {"arm": arm, "point": {"alpha": alpha}}
            lines += (
                json.dumps(point | {"seed": seed, "metrics": each})
                for seed, each in zip(SEEDS, trials, strict=True)
            )
            means = (f"{statistics.fmean(each[metric] for each in trials):.1f} ±5.0" for metric in METRICS)
            table.append(f"| {arm} | {alpha} | {' | '.join(means)} |")

        folder, images = self.notebook / "runs" / run_id(number), ["images/sweep.png", "images/curves.png"]
        arms = {arm: {"params": {"width": 64 << i}, "sweep": {"alpha": ALPHAS}} for i, arm in enumerate(ARMS)}
        write(folder / "manifest.json", manifest(name, dict(arms), SEEDS))
        write(folder / "metrics.jsonl", "\n".join(lines) + "\n")
        write(folder / "notes.md", "\n\n".join(notes) + "\n")
        for image in images:
            write(folder / image, self.image)
        if self.plain:
            page = [*plain, "\n".join(table), *(f"![Figure]({image})" for image in images)]
            write(self.plain / "runs" / run_id(number) / "index.md", "\n\n".join(page) + "\n")
            for image in images:
                write(self.plain / "runs" / run_id(number) / image, self.image)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=1000)
    arguments = parser.parse_args()
    Writer(arguments.folder).write_site(arguments.runs)
