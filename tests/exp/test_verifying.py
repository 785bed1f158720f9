"""`imsyn exp verify` says only what it saw."""

import pytest

from imsyn.exp.verifying.compare import is_timing
from imsyn.record.manifest import read_manifest

SMALL = "name: demo\ntask: task.py:train\nmetric: score\ngoal: max\nreplicates: 2\n"


def stands_accused(run):
    return read_manifest(run.path / "manifest.json").verification_differs


@pytest.mark.parametrize(
    "name", ["time", "train_runtime", "tokens/sec", "ms_per_step", "time_total_s", "it/s"]
)
def test_a_timing_is_skipped(name):
    assert is_timing(name)


@pytest.mark.parametrize(
    "name", ["ms_ssim", "duration_loss", "time_series_f1", "mae_seconds", "ms_marco/mrr"]
)
def test_a_result_with_a_word_of_time_in_its_name_is_not(name):
    assert not is_timing(name)


def test_it_lists_what_it_compared_and_skipped_and_no_other_spelling_of_the_device_excuses(lab):
    task = "import os\ndef train(t): return {'score': 1, 'ms_ssim': os.getpid() + t.seed, 'time': 1}"
    run = lab.train(SMALL, task, commit=True)
    output = lab.exp("verify", "demo", "--sample", 1, "--device", "cpu:0", fails=True).stdout
    assert output.startswith("differs: 1 of 2 trials run again\n") and "times the sd between seeds" in output
    assert "Compared: score, ms_ssim.\nSkipped, as measures of the machine: time.\n" in output

    lab.edit(run.path / "manifest.json", '"processor": "', '"processor": "Another ')
    output = lab.exp("verify", "demo", "--sample", 1).stdout
    assert output.startswith("differs in another environment") and "processor was Another" in output
    assert "times the sd between seeds" in output and stands_accused(run)


def test_only_the_trials_that_differed_can_clear_a_run(lab, monkeypatch):
    task = "import os\ndef train(trial): return int(str(trial.seed) in os.environ.get('FLAKY', ''))"
    run = lab.train(SMALL.replace(": 2", ": 30"), task, commit=True)
    monkeypatch.setenv("FLAKY", " ".join(map(str, range(100))))
    lab.exp("verify", "demo", "--sample", 2, fails=True)
    monkeypatch.setenv("FLAKY", " ".join(run.manifest["verifications"][0]["differing"]))
    lab.exp("verify", "demo", "--sample", 2, fails=True)
    monkeypatch.delenv("FLAKY")
    lab.exp("verify", "demo", "--sample", 1)
    assert stands_accused(run)
    lab.exp("verify", "demo", "--sample", 1)
    assert not stands_accused(run)


def test_a_run_that_lacks_its_data_could_not_run_and_is_not_accused(lab):
    lab.commit()
    lab.write(".git/info/exclude", "data/")
    lab.write("data/x.npy", "123")
    run = lab.train(SMALL, "def train(trial): return len(open('data/x.npy').read())", commit=True)
    output = lab.exp("verify", "demo", fails=True).stdout
    assert output.startswith("could not run: 0 of 2 trials") and "it went without data/x.npy" in output
    assert "FileNotFoundError" in output and not stands_accused(run)

    task = "import glob\ndef train(trial): return sum(len(open(name).read()) for name in glob.glob('data/*'))"
    run = lab.train(SMALL, task, commit=True)
    assert "it went without data/x.npy" in lab.exp("verify", run.path).stdout and not stands_accused(run)


def test_it_fetches_submodules_and_uses_the_threads_that_the_run_did(lab, monkeypatch):
    lab.write("../module/rate.txt", "123")
    for command in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        lab.git("-C", "../module", *command)
    lab.commit()
    lab.git("-c", "protocol.file.allow=always", "submodule", "add", str(lab.root.parent / "module"))
    task = (
        "import os\ndef train(t): return int(open('module/rate.txt').read() + os.environ['MKL_NUM_THREADS'])"
    )
    monkeypatch.setenv("OMP_NUM_THREADS", "5")
    run = lab.train(SMALL, task, commit=True)
    monkeypatch.delenv("OMP_NUM_THREADS")
    lab.exp("extend", "demo", "--replicates", 3)
    assert [line["metrics"]["score"] for line in run.lines] == [1235] * 3
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    assert lab.exp("verify", "demo").stdout == "identical: 3 of 3 trials run again\nCompared: score.\n"


def test_the_clone_gets_a_folder_of_inputs_of_which_git_holds_only_the_readme(lab):
    lab.write("data/README.md", "Download x.npy.")
    lab.commit()
    lab.write(".git/info/exclude", "*.npy")
    lab.write("data/x.npy", "123")
    task = "def train(trial): return len(open(trial.params['data'] + '/x.npy').read())"
    lab.train(SMALL + "inputs: {data: {path: data}}", task, commit=True)
    assert lab.exp("verify", "demo", "--sample", 1).stdout.startswith("identical")
