"""What training libraries and trackers write. tests/fixtures/make_imports.py has them write the fixtures."""

import math
import os
import shutil

import pytest
from lab import REPOSITORY, files_in, text

THREE = [("adam", {}, 1, 1.375), ("adam", {}, 2, 1.5), ("sgd", {}, 1, 2.375)]


@pytest.mark.parametrize("logger", ["csv", "tensorboard"])
def test_lightnings_versions_are_told_apart_by_their_hparams(imports, logger):
    imported = imports(f"lightning/{logger}", "--arm=optimizer", metric="val_loss")
    assert imported.trials == THREE and imported.curve() == {1: 2.125, 3: 1.625, 5: 1.375}
    assert imported.run.lines[0]["metrics"] == {
        "val_loss": 1.375,
        "train_loss": 5,
        "test_loss": 0.5,
        "epoch": 3,
    }
    by_epoch = imports(f"lightning/{logger}", "--step=epoch", metric="val_loss")
    assert by_epoch.curve() == {0: 2.125, 1: 1.625, 2: 1.375}
    unnamed = imports(f"lightning/{logger}", metric="val_loss")
    assert [trial[1] for trial in unnamed.trials] == [{"optimizer": each[0]} for each in THREE]


def test_a_rerun_with_the_same_seed_is_no_new_repeat(imports, lab):
    imports("lightning/csv", metric="val_loss")
    logs = lab.root / "lightning/csv/lightning_logs"
    shutil.copytree(logs / "version_0", logs / "version_3")
    assert (
        "same arm, parameters and seed (1)" in imports("lightning/csv", metric="val_loss", fails=True).output
    )
    assert [trial[2] for trial in imports("lightning/csv", "--ignore=seed", metric="val_loss").trials] == [
        None
    ] * 4
    (logs / "version_0/metrics.csv").write_text("epoch,step,train_loss\n0,0,1\n")
    again = imports("lightning/csv", metric="val_loss")
    assert again.results == [1.375, 1.5, 2.375] and "failed, where another attempt did not" in again.output


def test_keras_counts_epochs_and_validates_now_and_then(imports):
    imported = imports("keras", metric="val_loss")
    assert imported.trials == [("slow", {}, None, 1.2387905371724628e-05), ("wild", {}, None, None)]
    assert list(imported.curve()) == [1, 3]


def test_ray_gives_its_config_and_its_failures_and_not_its_machine(imports):
    imported = imports("ray/search", "--arm=optimizer", metric="val_loss")
    assert imported.trials == [*THREE, ("sgd", {}, 2, "failed")]
    assert imported.curve() == {1: 2.125, 2: 1.625, 3: 1.375}
    assert imported.run.manifest["arms"]["adam"]["params"] == {"model.width": 8}
    assert "10.0.0.7" not in imported.everything and "node7" not in imported.everything


def test_a_trainers_output_folder_is_one_trial_whatever_its_checkpoints(imports, lab):
    imported = imports("transformers", metric="eval_loss")
    assert [trial[1] for trial in imported.trials] == [{"lr": 0.01}, {"lr": 0.1}]
    assert imported.curve(index=1) == {2: 0.015217551961541176, 4: 3.6537505366140977e-05}
    assert list(imported.curve("loss")) == [1, 2, 3, 4]
    shutil.rmtree(lab.root / "transformers/lr-0.01/checkpoint-4")
    assert (
        imports("transformers", metric="eval_loss")
        .run.lines[0]["error"]
        .startswith("it stops at step 2 of 4")
    )
    early = imports("transformers", "--early-stopping", metric="eval_loss")
    assert "failed" not in early.results


def test_hydras_jobs_give_their_parameters_and_their_numbers_are_no_seeds(imports):
    imported = imports("hydra/multirun", "--arm=optimizer.name", metric="val_loss")
    assert imported.trials == [*THREE, ("sgd", {}, 2, 2.5)]


def test_wandbs_run_folders_are_read_and_left_as_they_were(imports, lab):
    imported = imports("wandb", "--arm=optimizer.name", metric="val/loss")
    assert sorted(imported.trials, key=str) == [*THREE, ("sgd", {}, 2, "failed")]
    index = imported.trials.index(THREE[0])
    assert imported.curve(index=index) == {0: 2.125, 10: 1.625, 20: 1.375}
    assert imported.run.lines[index]["metrics"] == {"val/loss": 1.375, "test_loss": 0.5}
    assert "node7" not in imported.everything
    assert files_in(lab.root / "wandb") == files_in(REPOSITORY / "tests/fixtures/imports/wandb")


def test_lm_evals_samples_are_examples_with_their_text(imports, lab):
    imported = imports("lm_eval", metric="acc_norm", goal="max")
    assert [trial[0] for trial in imported.trials] == ["org/large", "org/small"]
    for index, result in enumerate(imported.results):
        assert sum(row["acc_norm"] for row in imported.rows("examples", index)) / 4 == result
    for row in imported.rows("examples"):
        assert row["prompt"] == f"Is {row['id']} even?" and row["target"] == ["yes", "no"][row["id"] % 2]
        assert row["acc"] == (row["response"] == row["target"])
    filtered = imports("lm_eval", metric="exact_match,loose", goal="max").rows("examples")
    assert [row["response,loose"] for row in filtered] == ["lol"] * 4
    for samples in lab.root.glob("lm_eval/*/samples_*"):
        samples.unlink()
    assert imports("lm_eval", metric="acc_norm", goal="max").results == imported.results


@pytest.mark.parametrize("store", ["mlruns", "mlflow.db"])
def test_an_mlflow_store_gives_curves_parameters_dates_and_commits(imports, lab, monkeypatch, store):
    monkeypatch.setattr(
        os, "environ", os.environ | {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_ALLOW_FILE_STORE": "true"}
    )
    from mlflow import MlflowClient

    commit, path = lab.commit(), lab.root / store
    client = MlflowClient(path.as_uri() if store == "mlruns" else f"sqlite:///{path}")
    experiment, may = client.create_experiment("study", str(lab.root / "artifacts")), 1_777_636_800_000

    def record(optimizer, seed, last, status="FINISHED", commit=commit):
        run = client.create_run(experiment, may + seed, {"mlflow.source.git.commit": commit}).info.run_id
        for name, value in {
            "optimizer": optimizer,
            "seed": seed,
            "lr": 1e-3,
            "output_dir": f"o/{run}",
        }.items():
            client.log_param(run, name, value)
        for step, value in enumerate([9, last] if last else []):
            client.log_metric(run, "loss", value, step=step)
        client.set_terminated(run, status, may + 60_000)
        return run

    record("adam", 1, 1), record("adam", 2, math.inf), record("sgd", 1, 3), record("sgd", 2, 4, "KILLED")
    client.delete_run(record("sgd", 3, 5))
    record("parent", 0, None)
    before = files_in(path) if path.is_dir() else path.read_bytes()
    imported = imports(store, "--arm=optimizer")
    expected = [("adam", {}, 1, 1), ("adam", {}, 2, None), ("sgd", {}, 1, 3), ("sgd", {}, 2, "failed")]
    assert sorted(imported.trials, key=str) == expected
    assert imported.curve(index=imported.results.index(1)) == {0: 9, 1: 1}
    manifest = imported.run.manifest
    assert manifest["arms"]["adam"]["params"] == {"lr": 0.001} and manifest["code"]["commit"] == commit
    assert (manifest["started"], manifest["finished"]) == ("2026-05-01T12:00:00Z", "2026-05-01T12:01:00Z")
    assert before == (files_in(path) if path.is_dir() else path.read_bytes())

    record("adam", 3, 2, commit="b" * 40)
    run = imports(store, "--arm=optimizer", "--add").run
    commits = [run.manifest["history"][line.get("sitting", 0)]["code"]["commit"] for line in run.lines]
    assert commits == [commit] * 4 + ["b" * 40] and "code" not in run.manifest
    assert commit[:7] not in text(lab.page(run.publish()).select_one(".facts"))


def test_tensorboard_logs_keep_every_step(imports, lab):
    from tensorboard.summary import Writer
    from torch.utils.tensorboard import SummaryWriter

    with SummaryWriter(lab.root / "logs/wide/seed1") as writer:
        writer.add_text("config", "not a scalar")
        for step in range(10_500):
            writer.add_scalar("val/loss", 10_500 - step, step)
    writer = Writer(str(lab.root / "logs/narrow_seed2"))
    writer.add_scalar("val/loss", 0.1, 7)
    writer.close()
    imported = imports("logs", metric="val/loss")
    assert imported.trials == [("narrow", {}, 2, 0.1), ("wide", {}, 1, 1)]
    assert len(imported.curve(index=1)) == 10_500


@pytest.mark.parametrize("purge", [2, None])
def test_tensorboard_forgets_what_a_crashed_attempt_logged_past_its_restart(imports, lab, purge):
    from torch.utils.tensorboard import SummaryWriter

    for steps, value, options in ((range(9), 9, {}), (range(2, 4), 1, {"purge_step": purge})):
        with SummaryWriter(lab.root / "logs", **options) as writer:
            for step in steps:
                writer.add_scalar("loss", value, step)
    imported = imports("logs")
    assert imported.results == [1] and imported.curve() == {0: 9, 1: 9, 2: 1, 3: 1}


def test_the_folders_of_add_hparams_and_add_scalars_are_no_arms(imports, lab):
    from torch.utils.tensorboard import SummaryWriter

    for name, rate in (("run1", 0.1), ("run2", 0.2)):
        with SummaryWriter(lab.root / "logs" / name) as writer:
            for step in (1, 2):
                writer.add_scalars("loss", {"train": 9, "val": step * rate}, step)
            writer.add_hparams({"rate": rate, "width": 8}, {"hparam/acc": 0.5})
    imported = imports("logs", metric="loss/val")
    assert imported.trials == [("main", {"rate": 0.1}, None, 0.2), ("main", {"rate": 0.2}, None, 0.4)]
    assert imported.run.lines[0]["metrics"] == {"loss/train": 9, "loss/val": 0.2, "hparam/acc": 0.5}
    with SummaryWriter(lab.root / "search") as writer:
        for rate in (1, 2):
            writer.add_hparams({"rate": rate}, {"loss": rate})
    assert imports("search").trials == [("main", {"rate": 1}, None, 1), ("main", {"rate": 2}, None, 2)]


def test_a_missing_library_is_named(imports, monkeypatch):
    monkeypatch.setattr("imsyn.exp.importing.found.find_spec", lambda _: None)
    assert "pip install wandb" in imports("wandb", fails=True).output
