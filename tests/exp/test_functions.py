"""Function tasks, from `imsyn exp run` to the page."""

import getpass
import hashlib
import json
from datetime import datetime

from lab import EXPERIMENT, TASK, files_in, static_server, text

from imsyn.record.folder import create_run

SMALL = "name: demo\ntask: task.py:train\nmetric: score\ngoal: max\n"


def test_a_run_leaves_its_folder_and_makes_a_page(lab):
    run = lab.train(EXPERIMENT + "x: width\nbaseline: narrow\n", commit=True)
    assert run.manifest["code"]["commit"] == lab.git("rev-parse", "HEAD")
    assert (run.manifest["status"], run.manifest["code"]["dirty"]) == ("complete", False)
    assert set(run.metrics) == {
        (arm, lr, seed) for arm in ("narrow", "wide") for lr in (1, 2) for seed in (42, 43, 44)
    }
    assert "@ lr=2" in lab.last.stdout and "better" in lab.last.stdout
    assert (run.path / "experiment.yaml").read_text() == (lab.root / "demo.yaml").read_text()
    assert "work/" not in lab.git("status", "--porcelain", "--untracked-files=all")

    lab.edit(run.path / "notes.md", "# published", "published")
    page = lab.page(run)
    assert [image["src"] for image in page.select("#_figures img")] == [
        "images/comparison_score.png",
        "images/peak_vs_width.png",
        "images/curves.png",
    ]
    assert "better" in text(page.select_one(".results"))

    shown = json.loads(lab.exp("show", "demo", "--json").stdout)["arms"]["wide"]["points"][1]
    assert shown["metrics"]["score"]["by_seed"]["43"] == run.metrics["wide", 2, 43]["score"]
    assert f"{run.path.name} complete 12/12" in " ".join(lab.exp("list").stdout.split())
    images = files_in(run.path / "images")
    (run.path / "images/curves.png").unlink()
    lab.exp("plot", run.path.name, cwd=lab.root / "site_src")
    assert files_in(run.path / "images") == images


def test_metrics_do_not_depend_on_the_workers_or_the_rest_of_the_grid(lab):
    task = "import random, numpy\ndef train(trial): return {'score': random.random() + numpy.random.rand()}"
    whole = lab.train(EXPERIMENT, task).metrics
    part = lab.train(EXPERIMENT.replace("[1, 2]", "[2]"), task, "--workers", 3).metrics
    assert len(part) == 6 and part.items() <= whole.items()


def test_a_dry_run_shows_the_plan_and_writes_nothing(lab):
    assert lab.train(EXPERIMENT, TASK, "--dry-run") is None
    assert "demo: 12 trials, 3 seeds from 42, 1 worker" in lab.last.stdout
    assert not (lab.root / "runs").exists()


def test_two_runs_in_one_second_get_two_folders(lab):
    assert len({create_run(lab.root, "demo", datetime(2026, 1, 1)).path for _ in range(3)}) == 3


def test_trials_that_diverge_fail_crash_or_hang_do_not_stop_the_rest(lab):
    task = """
        import os, time, numpy
        def train(trial):
            print("Started")
            match trial.seed:
                case 42: return {"score": float("nan")}
                case 43: open(trial.dir / "missing.txt")
                case 44: os._exit(3)
                case 45: time.sleep(100)
                case 46: return {"scoer": 1}
            return {"score": numpy.float32(trial.seed)}
    """
    run = lab.train(SMALL + "replicates: 7\ntimeout: 2\n", task, fails=True)
    errors = [line.get("error", "") for line in run.lines]
    assert errors[1].startswith("FileNotFoundError") and errors[1].endswith("(task.py:7)")
    assert errors[2:5] == [
        "its worker exited with status 3",
        "it was stopped at the time limit of 2 s",
        "the trial gave no number for `score`. Did you mean `scoer`?",
    ]
    assert run.metrics["main", 42] == {"score": None} and run.manifest["status"] == "failed"
    assert [log.read_text() for log in run.path.glob("work/*/stdout.log")] == ["Started\n"] * 7
    page = lab.page(run.publish())
    table = text(page.select_one(".results"))
    assert all(words in table for words in ("47.5 ±0.7 (n=2)", "4 trials failed", "1 trial diverged"))
    assert "FAIL replicate_coverage" in text(page.select_one(".checks"))


def test_a_torch_scalar_is_a_number(lab):
    task = "import torch\ndef train(trial): return {'score': torch.ones(1, requires_grad=True).sum() / 2}"
    assert lab.train(SMALL, task).metrics == {("main", 42): {"score": 0.5}}


def test_a_task_that_cannot_be_imported_is_reported_at_its_line(lab):
    assert lab.train(SMALL, "x = 1\nimport nowhere\n", fails=True) is None
    assert lab.last.output.startswith("task.py:2: ")


def test_a_module_can_check_describe_batch_and_draw(lab):
    task = """
        def check_params(params):
            if params["lr"] > 2:
                yield "`lr` is too high"
        def describe_params(params):
            setup = {"model": f"an MLP · {params['width']} wide"}
            return {"setup": setup, "evaluation": "Held out.", "instrument": "v1"}
        def choose_hardware(device):
            return {"together": 4}
        def train(trial):
            raise AssertionError
        def train_many(trials):
            for trial in trials:
                (trial.dir / "show/sample.txt").write_text("<Once> upon a time")
            return [{"score": len(trials)} for trial in trials]
        def draw_figures(results):
            from matplotlib.figure import Figure
            return {"mine": Figure(label=f"{len(results.trials)} trials")}
    """
    assert lab.train(EXPERIMENT.replace("[1, 2]", "[1, 3]"), task, fails=True) is None
    assert lab.last.output == "demo.yaml:6: `lr` is too high\n"
    page = lab.page(lab.train(EXPERIMENT, task).publish())
    assert page.select_one(".setup dd").get_text(" ") == "an MLP narrow:  1 wide wide:  5 wide"
    assert "Held out." in text(page.find(id="_results")) and "4.00 ±0.00" in text(page.find(id="_results"))
    assert "PASS instrument_consistent" in text(page.select_one(".checks"))
    assert page.select_one("img[src='images/mine.png']")["alt"] == "12 trials"
    assert text(page.select_one("#_files samp")) == "<Once> upon a time"


def test_inputs_are_checked_cached_and_found_in_the_data_folder(lab, monkeypatch):
    checksum = hashlib.sha256(b"12345").hexdigest()
    task = "def train(trial): return {'score': len(open(trial.params['corpus']).read())}"

    def train(url, sha256=checksum, **options):
        return lab.train(f"{SMALL}inputs: {{corpus: {{url: '{url}', sha256: {sha256}}}}}", task, **options)

    with static_server(lab.write("../www/corpus.txt", "12345").parent) as address:
        assert train(f"{address}corpus.txt", "a" * 64, fails=True) is None
        assert "demo.yaml:5: input `corpus` was refused" in lab.last.output
        assert train(f"{address}gone.txt", fails=True) is None
        assert "could not be downloaded" in lab.last.output
        assert train(f"{address}corpus.txt").metrics["main", 42] == {"score": 5}
        (lab.root.parent / "www/corpus.txt").rename(lab.root.parent / "www/renamed.txt")
        assert train(f"{address}corpus.txt")
        monkeypatch.setenv("IMSYN_DATA", str(lab.root.parent / "www"))
        assert train(f"{address}gone.txt")


def test_nothing_private_reaches_the_committed_files_or_the_site(lab, monkeypatch):
    home = lab.root.parent / "home/mallory"
    for name, value in {"HOME": str(home), "LOGNAME": "mallory", "HF_TOKEN": "s3cr3tvalue99"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("MPLCONFIGDIR", str(lab.root.parents[1] / "matplotlib"))
    assert getpass.getuser() == "mallory"
    lab.commit()
    lab.git("remote", "add", "origin", "https://user:T0KENVALUE@example.org/lab.git")
    task = """
        import os, getpass
        def train(trial):
            assert trial.params["data"] == os.environ["HOME"] + "/data"
            (trial.dir / "show/config.txt").write_text(f"{trial.params} {trial.dir} {os.environ['HF_TOKEN']}")
            paths = f"{trial.dir} {trial.params} /scratch/mallory/x"
            raise OSError(f"{getpass.getuser()} {os.environ['HF_TOKEN']} {paths}")
    """
    run = lab.train(f"{SMALL}params: {{data: {home}/data}}", task, fails=True).publish()
    assert (
        run.lines[0]["error"].startswith("OSError")
        and run.manifest["code"]["repo"] == "https://example.org/lab"
    )
    lab.site("build")
    kept = {name: data for name, data in files_in(run.path).items() if not name.startswith("work/")}
    for name, content in (kept | lab.built()).items():
        for secret in ("mallory", "s3cr3t", "T0KENVALUE", str(lab.root.parent)):
            assert secret.encode() not in content, (name, secret)
