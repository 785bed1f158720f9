"""Text logs, and what paths say of the trials in them."""

import pytest

LOG = "step:1/2 loss:3\nstep:2/2 loss:2\n"


@pytest.mark.parametrize(
    "log",
    [
        "step:1/2 loss:3.0 train_time:0.5s step_avg:nanms\nstep:2/2 loss:2.0 train_time:1.0s step_avg:5.1ms",
        "\ufeff2026-05-01 12:30:45,120 INFO step=1,loss=3\r\n2026-05-01 12:30:46,120 INFO step=2,loss=2\r\n",
        "Epoch 1/2\n9/9 - 0s - loss: 3.0 - val_loss: 9\nEpoch 2/2\n9/9 - 0s - loss: 2.0 - val_loss: 8\n",
        "Iter 1 | Loss = 3 | Val Loss = 9\nIter 2 | Loss = 2e0 | Val Loss = 8\nBest loss: 1 at iter 1\n",
        "{'loss': '3', 'epoch': '1'}\n{'loss': '2', 'epoch': '2'}\n",
        'INFO {"step": 1, "loss": 3}\n\x1b[32m{"step": 2, "loss": 2}\x1b[0m\n',
        "Epoch 1: 50%|#| loss=4\rEpoch 1: 100%|##| loss=3\rEpoch 2: 100%|##| loss=tensor(2., grad_fn=<F>)\n",
        "epoch=1 step=0 loss=4\nepoch=1 step=9 loss=3\nepoch=2 step=0 loss=2.5\nepoch=2 step=9 loss=2\n",
        "step 1: val loss 9\niter 1: loss 3.0, time 3ms\nstep 1: val loss 8\niter 2: loss 2.0, time 3ms\n",
        "step 0: val loss 9\niter 1: loss 3\niter 2: loss 2\nstep 2: val loss 8\n",
        "| epoch 001 | loss 3.0 | ppl 20.1\n| epoch 002 | loss 2.0 | ppl 7.4\n",
        "step=0.001k loss=3\nstep=0.002k loss=2\n",
        "[rank0] step=1 loss=3\n[rank1] step=1 loss=3\n[rank0] step=2 loss=2\n[rank1] step=2 loss=2\n",
        "epoch=1 lr=0.3 loss=3\nMon INFO epoch=2 lr=0.2 loss=2.5\nTue WARNING epoch=2 lr=0.1 loss=2\n",
        "loss = model(x)\nloss = 0\nfor step in range(2):\n====\n" + LOG,
    ],
)
def test_a_log_is_read_however_it_writes_its_pairs(imports, log):
    imported = imports({"train.log": log})
    assert imported.trials == [("main", {}, None, 2)] and imported.curve() == {1: 3, 2: 2}


def test_extract_reads_what_is_not_a_pair(imports):
    log = {"a.txt": "after 1,000 updates: train loss 9, val loss 3\nafter 2,000 updates: val loss 2e-1\n"}
    assert "--extract" in imports(log, fails=True).output
    imported = imports(log, r"--extract=loss=val loss (\S+)", r"--extract=step=after (\S+)")
    assert imported.curve() == {1000: 3, 2000: 0.2}
    assert "exactly one group" in imports(log, "--extract=loss=val", fails=True).output


@pytest.mark.parametrize(
    ("ending", "result"),
    [
        ("step:9/9 loss:nan", None),
        ("step:9/9 loss:N/A", "failed"),
        ("step:9/9 loss:0,5", "failed"),
        ("step:3/9 loss:1", "failed"),
        ("step:3/9 loss:1\nEarly stopping", 1),
        ("step:3/9 loss:1\nEarlyStopping counter: 1 out of 7", "failed"),
        ("step:3/9 loss:1\nEpoch 3: early stopping", 1),
        ("step:3 loss:1\nslurmstepd: error: Detected 1 oom-kill event(s) in StepId=12.batch.", "failed"),
        ("step:3 loss:1\nslurm_script: line 9: 1234 Killed   python train.py", "failed"),
        ("step:3 loss:1\nTraceback (most recent call last):\nMemoryError", "failed"),
        ("step:9/9 loss:1\nTraceback (most recent call last):\nOSError: no display", 1),
    ],
)
def test_an_earlier_value_never_stands_for_a_trial_that_ended_badly(imports, ending, result):
    start = "step:1/9 loss:3\nstep:2/9 loss:2\n"
    logs = {"a/seed1.log": start + ending, "a/seed2.log": start + "step:9/9 loss:0"}
    assert imports(logs).results == [result, 0]


@pytest.mark.parametrize(
    ("log", "message"),
    [
        (LOG + LOG, ":3: `step` starts again here"),
        ("seed=1 loss=3\nseed=2 loss=2\n", ":2: `seed` changes here"),
        ("[train] step=1 loss=3\n[valid] step=1 loss=4\n", "`loss` is on lines about training and valid"),
        ("train acc: 1 loss: 3\nval acc: 1 loss: 4\n", "`loss` is on lines about training and val"),
        ("[rank0] step=1 loss=3\n[rank1] step=1 loss=4\n", "for `rank0` here, and for `rank1` on line 2"),
        ("step=1 seed=1 loss=3\nstep=1 seed=2 loss=4\n", "for `seed=1` here"),
        ("Fold 1 loss: 3\nFold 2 loss: 4\n", "for `fold 1` here"),
        ("lr=0.1 epoch=9 loss=3\nlr=0.2 epoch=9 loss=4\n", "for `lr=0.1` here"),
        (LOG + "cifar10 loss: 3\ncifar100 loss: 4\n", "for `cifar10` here"),
        ('{"step": 1, "on": "news", "loss": 3}\n{"step": 1, "on": "code", "loss": 4}\n', "for `news` here"),
        ("step 1 | Train: loss=3 | Val: loss=4\n", "`loss` is given twice on one line"),
        ('{"step": 1, "on": "val", "loss": 3}\n{"step": 2, "on": "train", "loss": 4}\n', "training and val"),
        ("step=1 loss=17/20\n", "`17/20` is not a number"),
        (LOG.replace("loss", "lose"), "Did you mean `lose`?"),
        (LOG.encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_a_log_that_could_be_misread_stops_the_import(imports, log, message):
    assert message in imports({"train.log": log}, fails=True).output


def test_a_resumed_job_replaces_what_it_logged_again(imports):
    log = "".join(
        f"step={step} loss={loss}\n" for step, loss in ((1, 9), (2, 8), (3, 7), (4, 6), (2, 5), (3, 4))
    )
    assert imports({"a.log": log}).curve() == {1: 9, 2: 5, 3: 4}


def test_settings_in_a_header_or_beside_a_log_keep_trials_apart(imports):
    header = "Host: node%d\nNamespace(optimizer='%s', seed=%d, out='/home/ada/x')\n"
    files = {
        "run1/train.log": header % (1, "adam", 7) + LOG,
        "run2/train.log": header % (2, "sgd", 7) + LOG,
        "run3/train.log": header % (3, "sgd", 8) + LOG,
        "run3/config.yaml": "mix: 0.5",
    }
    imported = imports(files, "--arm=optimizer")
    assert imported.trials == [("adam", {}, 7, 2), ("sgd", {"mix": None}, 7, 2), ("sgd", {"mix": 0.5}, 8, 2)]
    assert "node" not in imported.everything


def test_arms_from_a_parameter_leave_different_folders_apart(imports):
    files = {f"{data}/run{n}.log": f"optimizer=adam loss={n}\n" for n, data in enumerate(("cifar", "mnist"))}
    trials = imports(files, "--arm=optimizer").trials
    assert trials == [("adam", {"path": "cifar"}, None, 0), ("adam", {"path": "mnist"}, None, 1)]


@pytest.mark.parametrize("steps", [range(100, 160), [*range(100, 140), *range(120, 160)]])
@pytest.mark.parametrize(
    "form", ["step:{0} loss:{1}", " step={0} top{2}=1 loss={1},000", "loss:{1} x:nan iter {0}"]
)
def test_runs_of_like_lines_are_read_as_single_lines_are(imports, monkeypatch, steps, form):
    log = {"a.log": "".join(form.format(step, 900 - n, n % 2) + "\r\n" for n, step in enumerate(steps))}
    by_columns = imports(log)
    monkeypatch.setattr("imsyn.exp.importing.pairs.LINES_FOR_A_RUN", 1000)
    assert by_columns.rows("curve") == imports(log).rows("curve") and len(by_columns.curve()) == 60


def test_a_very_long_curve_keeps_its_round_steps_its_best_and_its_last(imports, monkeypatch):
    monkeypatch.setattr("imsyn.exp.importing.readers.text_log.MAX_VALUES", 100)
    monkeypatch.setattr("imsyn.exp.importing.readers.text_log.BYTES_FOR_WORKERS", 0)
    log = "".join(f"step:{step} loss:{abs(step - 777)} acc:{step}\n" for step in range(1234))
    imported = imports({"a/1.log": log, "a/2.log": log}, "--checkpoint=best")
    assert len(curve := imported.curve()) <= 100 and {0, 100, 777, 1200, 1233} <= curve.keys()
    assert imported.run.lines[1]["metrics"] == {"loss": 0, "acc": 777} and "Left out steps" in imported.output


def test_the_best_of_a_thinned_curve_is_found_though_the_job_went_back(imports, monkeypatch):
    monkeypatch.setattr("imsyn.exp.importing.readers.text_log.MAX_VALUES", 100)
    monkeypatch.setattr("imsyn.exp.importing.readers.text_log.LINES_A_BLOCK", 500)
    abandoned = [(step, {333: 2, 777: 1}.get(step, 5)) for step in range(1234)]
    log = "".join(f"step:{s} loss:{loss}\n" for s, loss in abandoned + [(s, 5) for s in range(600, 1300)])
    assert imports({"a.log": log}, "--checkpoint=best").results == [2]


def test_a_step_that_thinning_left_in_only_some_trials_gives_no_number(imports, lab, monkeypatch):
    monkeypatch.setattr("imsyn.exp.importing.readers.text_log.MAX_VALUES", 100)
    logs = {
        f"a/{seed}.log": "".join(f"step:{s} loss:{abs(s - 776 - seed)}\n" for s in range(1234))
        for seed in (1, 3)
    }
    imports(logs).run.publish("{{ mean(step=700) }} and {{ mean(step=777) }}")
    output = lab.site("check", fails=True).output
    assert "only some trials have step 777" in output and "step 700" not in output


def test_another_metric_is_not_mixed_from_two_splits(imports):
    log = {"a.log": "Epoch 1\nval Loss: 4 Acc: 0.7\ntrain Loss: 3 Acc: 0.9\n"}
    imported = imports(log, metric="val_loss")
    assert "Acc" not in imported.run.lines[0]["metrics"] and "`Acc`, which is on lines" in imported.output
    hint = imports(log, "--report=Acc", metric="val_loss", fails=True).output.split("'")[1]
    assert imports(log, "--extract", hint, metric="val_loss").run.lines[0]["metrics"]["Acc"] == 0.7


def test_a_line_with_its_own_count_is_not_credited_to_another_step(imports):
    log = "step 0: val loss 9\niter 0: loss 8\niter 1: loss 7\nstep 2: val loss 6\niter 2: loss 5\n"
    imported = imports({"a.log": log}, metric="val_loss")
    assert imported.rows("curve") == [{"step": 0, "val_loss": 9}, {"step": 2, "val_loss": 6}]
    assert "lines that count `iter`" in imported.output


@pytest.mark.parametrize("names", [("1.out", "1.err"), ("1/stdout.log", "1/stderr.log")])
def test_a_crash_in_the_file_of_errors_fails_the_trial(imports, names):
    log, errors = "step=1 loss=3\nstep=2 loss=2\n", "Traceback (most recent call last):\nMemoryError\n"
    files = {f"a/{names[0]}": log, f"a/{names[1]}": errors, f"b/{names[0]}": log, f"b/{names[1]}": "Slow\n"}
    assert imports(files).results == ["failed", 2]


def test_a_number_that_was_cut_short_is_no_result(imports):
    log = "".join(f"step={step} loss=3.1415\n" for step in range(10, 50))
    assert imports({"a/1.log": log[:-5], "a/2.log": log[:-1]}).results == ["failed", 3.1415]


def test_settings_may_be_aligned_with_dots(imports):
    logs = {f"a/{n}.log": f"  lr ........ 0.{n}\n{LOG}" for n in (1, 2)}
    assert [trial[1] for trial in imports(logs).trials] == [{"lr": 0.1}, {"lr": 0.2}]


def test_a_setting_named_like_a_measure_is_not_averaged_over(imports):
    logs = {f"a/{n}.log": f"loss_fn={name}\n{LOG}" for n, name in enumerate(("mse", "mse", "l1", "l1"))}
    assert "`loss_fn` differs" in imports(logs, fails=True).output


@pytest.mark.parametrize(
    ("paths", "options", "expected"),
    [
        ("vit_s16/seed1 vit_s32/seed1", [], [("vit_s16", {}, 1), ("vit_s32", {}, 1)]),
        ("vit_s16 vit_s32", [], [("vit_s16", {}, None), ("vit_s32", {}, None)]),
        ("wide_s1 wide/2 wide_seed3", [], [("wide", {}, 2), ("wide", {}, 1), ("wide", {}, 3)]),
        ("lr-0.1_seed-1 lr-1e-3_seed-1", [], [("main", {"lr": 0.1}, 1), ("main", {"lr": 0.001}, 1)]),
        ("lr=0.1-bs=32", ["--sweep=lr", "--sweep=bs"], [("main", {"lr": 0.1, "bs": 32}, None)]),
        (
            "lr_decay=0.9,lr=0.1 lr_decay=0.5,lr=0.1",
            ["--sweep=lr"],
            [("main", {"lr_decay": d, "lr": 0.1}, None) for d in (0.5, 0.9)],
        ),
        (
            "wide_opt=adam_lr=1e-3_seed=4",
            ["--sweep=opt", "--sweep=lr"],
            [("wide", {"opt": "adam", "lr": 0.001}, 4)],
        ),
        ("a/3f9a a/d512 b/0b2e", [], [("a", {}, None), ("a", {}, None), ("b", {}, None)]),
        ("a/01042910 a/run_2 a/2026-05-01_12-00-00", [], [("a", {}, None)] * 3),
        ("version_0 version_1", [], [("version_0", {}, None), ("version_1", {}, None)]),
        ("Jan02_19-45-22_node7", [], [("Jan02_19-45-22", {}, None)]),
        ("x/my_net_0.1/7", ["--layout=*/{arm}_{lr}/{seed}", "--sweep=lr"], [("my_net", {"lr": 0.1}, 7)]),
        ("a/b/c/seed1", ["--layout={arm}/**/*.log"], [("a", {}, None)]),
    ],
)
def test_a_path_is_read_as_a_person_reads_it(imports, paths, options, expected):
    imported = imports({f"{path}/train.log": LOG for path in paths.split()}, *options)
    assert [trial[:3] for trial in imported.trials] == expected


def test_a_dry_run_says_what_it_takes_and_leaves_out_and_records_nothing(lab):
    for name in ("adam/07999c73.txt", "adam/1346a9d8.txt", "muon/05d70b47.txt", "notes.txt"):
        lab.write(f"logs/{name}", LOG)
    command = ["import", "logs", "--layout", "{arm}/*.txt", "--name=old", "--metric=loss", "--goal=min"]
    lines = [" ".join(line.split()) for line in lab.exp(*command, "--dry-run").stdout.splitlines()]
    assert {"adam 2 none step 2", "muon 1 none step 2", "Left out, not in the layout: logs/notes.txt"} <= set(
        lines
    )
    assert not lab.runs()
    assert "nothing here has the layout" in lab.exp(*command, "--layout={arm}/*/*.out", fails=True).output
    lab.exp(*command)
    assert lab.page(lab.runs()[0].publish()).select_one(".results")


def test_several_sources_are_named_by_what_differs_between_their_paths(imports, lab):
    lab.write("a/adam.log", LOG)
    lab.write("a/sgd/seed1.csv", "step,loss\n1,5\n2,4\n")
    trials = imports("a/adam.log", "a/sgd", "a/sgd/seed1.csv").trials
    assert trials == [("sgd", {}, 1, 4), ("adam", {}, None, 2)]


def test_one_trial_that_was_logged_twice_is_never_counted_twice(imports):
    files = {"a/run1/train.log": LOG, "a/run1/history.csv": "step,loss\n1,3.01\n2,2.01\n"}
    imported = imports(files)
    assert imported.results == [2.01] and "may hold the same trial: old/a/run1/train.log" in imported.output
    both = {"b/run1/train.log": LOG, "b/run1/stdout.log": LOG}
    assert "this is the same trial as old/b/run1/stdout.log" in imports(both, fails=True).output
