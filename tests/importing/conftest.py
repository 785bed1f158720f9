import json
import shutil
from contextlib import chdir
from dataclasses import dataclass

import pytest
from click.testing import CliRunner
from lab import REPOSITORY, Run

from imsyn.cli.main import main


@dataclass
class Imported:
    output: str
    run: Run | None

    @property
    def trials(self):
        """Each one's arm, point, seed (None for a repeat without one) and result."""
        metric = self.run.manifest["metric"]
        return [
            (
                line["arm"],
                line["point"],
                line["seed"] if line.get("seeded", True) else None,
                line["metrics"][metric] if "metrics" in line else "failed",
            )
            for line in self.run.lines
        ]

    @property
    def results(self):
        return [trial[-1] for trial in self.trials]

    def rows(self, kind, index=0):
        return [
            json.loads(row) for row in (self.run.path / self.run.lines[index][kind]).read_text().splitlines()
        ]

    def curve(self, name=None, index=0):
        name = name or self.run.manifest["metric"]
        return {row["step"]: row[name] for row in self.rows("curve", index) if name in row}

    @property
    def everything(self):
        files = [path for path in self.run.path.rglob("*") if path.is_file()]
        return "".join(f"{path.name} {path.read_text(errors='replace')}" for path in files)


@pytest.fixture
def imports(lab, monkeypatch):
    """`imsyn exp import`, in this process and without figures: it is called hundreds of times.

    A source is a path in the lab, the name of a fixture, or a dict of files to write first.
    """
    monkeypatch.setattr("imsyn.exp.importing.backfill.draw_run", lambda _: None)

    def run(source, *options, metric="loss", goal="min", fails=False):
        if isinstance(source, dict):
            for name, content in source.items():
                lab.write(f"old/{name}", content if isinstance(content, bytes) else content.encode())
            source = (
                f"old/{next(iter(source))}" if len(source) == 1 and "/" not in next(iter(source)) else "old"
            )
        elif not (lab.root / source).exists():
            shutil.copytree(REPOSITORY / "tests/fixtures/imports" / source, lab.root / source)
        before = lab.runs()
        arguments = ["exp", "import", source, "--name=old", f"--metric={metric}", f"--goal={goal}", *options]
        with chdir(lab.root):
            done = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert fails is None or bool(done.exit_code) == fails, done.output
        new = [run for run in lab.runs() if run not in before]
        assert not (done.exit_code and new), "an import that stops leaves nothing"
        return Imported(done.output, next(iter(new or before[-1:]), None))

    return run
