"""Tables, as they are really saved and exported."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lab import EXPERIMENT, text

CLEAN = "arm,seed,lr,loss\nwide,1,0.1,1234.5\nwide,2,0.1,0.25\nno,1,0.5,-3\n"
TRIALS = [("wide", {"lr": 0.1}, 1, 1234.5), ("wide", {"lr": 0.1}, 2, 0.25), ("no", {"lr": 0.5}, 1, -3)]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN + "Total,4,0.7,1231.75\n",
        CLEAN + "Average,,,410.6\n",
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        "Results of the loss study,,,\n,,,\n" + CLEAN.replace("\nno", "\n,,,\n\nno") + ",,,\n",
        'Arm , SEED,LR,Loss,\nwide,1.0,1E-01,"1,234.5",\nwide,2.0,1E-01,.25,\nno,1.0,0.50,−3,\n',
        "run_id,status,metrics.loss,params.lr,params.seed,params.arm,tags.mlflow.user\n"
        "a1,FINISHED,1234.5,0.1,1,wide,ada\nb2,FINISHED,0.25,0.1,2,wide,ada\nc3,FINISHED,-3,0.5,1,no,ada\n",
        '"Name","State","User","arm","lr","seed","_step","loss"\n"a-1","finished","ada","wide","0.1","1","9","1234.5"\n'
        '"b-2","finished","ada","wide","0.1","2","9","0.25"\n"c-3","finished","ada","no","0.5","1","9","-3"\n',
        "".join(
            json.dumps({"config": {"arm": arm, "seed": seed, **point}, "summary": {"loss": loss}}) + "\n"
            for arm, point, seed, loss in TRIALS
        ),
    ],
)
def test_a_table_gives_the_same_trials_however_it_was_saved(imports, content):
    assert imports({"table.csv": content}, "--sweep=lr").trials == TRIALS


def test_a_json_array_is_read_and_an_arm_can_be_called_mean(imports):
    rows = [{"arm": arm, "loss": loss} for arm, loss in (("max", 1), ("first", 2), ("mean", 7))]
    assert [each[::3] for each in imports({"table.json": json.dumps(rows, indent=1)}).trials] == [
        ("max", 1),
        ("first", 2),
        ("mean", 7),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('arm,seed,lr,loss\na,1,1,"1,234"\n', ":2: in `1,234`, the comma could mark decimals or thousands"),
        (CLEAN + "wide,1,0.1,7\n", ":5: this row has the same arm, point and seed as line 2"),
        (CLEAN + "Total,,,9\n", ":5: this row has no `seed`"),
        (CLEAN + "Wide,3,0.1,7\n", ":5: is `Wide` the same arm as `wide` on line 2?"),
        ("arm,lr,loss\nmax,1,2.1\nfirst,1,2.3\nmean,1,2.2\n", ":4: this `mean` row could be a trial"),
        (CLEAN + "a,1,#REF!,7\n", ":5: `lr` is the spreadsheet error #REF!"),
        (CLEAN + "a,1,0.1,high\n", ":5: `loss` is `high`, which is not a number"),
        ("lr,seed,acc,loss\n1,1,0.5,1\n1,2,OOM,2\n", ":3: `acc` is `OOM`, which is not a number"),
        ("lr,step,loss\n1,1,3\n1,,2\n", ":3: this row has no `step`"),
        (CLEAN + "a,1,0,1,0,5\n", ":5: this row has more cells than the header"),
        (CLEAN.replace("loss", "los"), "Did you mean `los`?"),
        (CLEAN.encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_an_unclear_table_gets_a_message_that_names_the_cause(imports, content, message):
    assert message in imports({"table.csv": content}, "--sweep=lr", fails=True).output


@settings(max_examples=200)
@given(
    st.lists(
        st.sampled_from([*CLEAN.splitlines(True), *',;"\n\t{}[]:.-1e', "loss", "step", '{"loss":', "nan"]),
        max_size=14,
    )
)
def test_any_table_gives_trials_or_a_message(imports, pieces):
    output = imports({"table.csv": "".join(pieces)}, "--dry-run", fails=None).output
    assert output.startswith(("Took ", "old/table.csv:", "error: "))


def test_an_imported_run_is_marked_and_has_replicate_only_with_a_commit_and_an_experiment(lab):
    lab.write("old.csv", CLEAN.replace("arm,", "model,"))
    lab.write("demo.yaml", EXPERIMENT)
    commit = lab.commit()
    options = ["--metric", "loss", "--goal", "min", "--arm", "model", "--sweep", "lr"]
    lab.exp("import", "old.csv", "--name", "bare", *options)
    lab.exp(
        "import", "old.csv", "--name", "pinned", *options, "--commit", "HEAD", "--experiment", "demo.yaml"
    )
    bare, pinned = (lab.page(run.publish()) for run in lab.runs())
    assert "backfilled" in text(bare.select_one(".facts")) and not bare.find(id="_replicate")
    assert [text(badge) for badge in bare.select(".checks .badge")] == ["not recorded"] * 3
    assert f"git checkout {commit}" in text(pinned.find(id="_replicate"))
    assert [(t["arm"], t["point"], t["seed"], t["metrics"]["loss"]) for t in lab.runs()[0].lines] == TRIALS


@pytest.mark.parametrize(
    "content",
    [
        "run_id,status,metrics.global_step,metrics.loss\na1,FINISHED,100,1\nb2,FINISHED,200,2\nc3,FINISHED,300,3",
        "Name,State,_step,loss\na-sun-1,finished,100,1\nan-owl-2,finished,200,2\na-sea-3,finished,300,3",
        "Name,State,Created,step,loss\na,finished,1.5.,100,1\na,finished,2.5.,200,2\na,finished,3.5.,300,3",
        ",summary,config,name\n"
        + "".join(
            f"{n},\"{{'loss': {n}, '_step': {n}00, 'x': nan}}\",\"{{'lr': 1}}\",a-{'bcd'[n - 1]}-{n}\n"
            for n in (1, 2, 3)
        ),
    ],
)
def test_a_trackers_runs_are_trials_and_not_steps(imports, content):
    imported = imports({"runs.csv": content})
    assert imported.results == [1, 2, 3] and not any("curve" in line for line in imported.run.lines)


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("params.optimizer", ("adam", "sgd")),
        ("params.anything", (1, 2)),
        ("lr", (0.1, 0.2)),
        ("eval_batch_size", (8, 16)),
        ("pooling", ("max", "mean")),
    ],
)
def test_rows_that_differ_in_a_parameter_are_not_averaged(imports, header, values):
    rows = [(values[seed // 3], seed) for seed in (1, 2, 3, 4)]
    imported = imports({"t.csv": f"{header},seed,loss\n" + "".join(f"{v},{s},{s}\n" for v, s in rows)})
    assert imported.trials == [("main", {header.removeprefix("params."): v}, s, s) for v, s in rows]


def test_a_result_that_is_text_is_no_parameter(imports):
    imported = imports({"t.csv": "seed,loss,acc,summary.note\n1,1,0.5 ± 0.1,fine\n2,2,0.6 ± 0.1,odd\n"})
    assert imported.trials == [("main", {}, 1, 1), ("main", {}, 2, 2)] and "acc, note" in imported.output


def test_a_trackers_web_export_has_its_parameters_before_its_metrics(imports):
    content = (
        '"Name","State","User","Created","mix","seed","acc","loss","sharpness"\n'
        '"bold-sun-1","finished","ada","2026-05-01","0.3172","1","0.9","1","4"\n'
        '"calm-owl-2","crashed","ada","2026-05-02","0.8841","2","0.8","2","5"\n'
    )
    imported = imports({"wandb_export.csv": content})
    assert imported.trials == [("main", {"mix": 0.3172}, 1, 1), ("main", {"mix": 0.8841}, 2, "failed")]
    assert imported.run.lines[0]["metrics"] == {"loss": 1, "acc": 0.9, "sharpness": 4}


def test_a_column_that_could_be_a_setting_stops_the_import_until_it_is_explained(imports):
    table = {"t.csv": "seed,k,loss\n1,5,1\n2,5,2\n3,9,3\n4,9,4\n"}
    assert "`k` differs between trials that would be averaged: 5, 9" in imports(table, fails=True).output
    assert [trial[1] for trial in imports(table, "--sweep=k").trials] == [{"k": 5}] * 2 + [{"k": 9}] * 2
    assert imports(table, "--report=k").run.lines[3]["metrics"] == {"loss": 4, "k": 9}
    assert imports(table, "--ignore=k").run.lines[3]["metrics"] == {"loss": 4}


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("arm,loss\na,1\na,2\nb,3\n", []),
        ("arm,run,loss\na,3f9a,1\na,77c1,2\nb,0b2e,3\n", []),
        ("arm,seed,loss\na,3f9a,1\na,77c1,2\nb,0b2e,3\n", []),
        ("arm,job,loss\na,3f9a,1\na,77c1,2\nb,0b2e,3\n", ["--seed=job"]),
    ],
)
def test_repeats_need_no_seeds_nor_to_be_as_many_in_each_arm(imports, content, options):
    assert imports({"t.csv": content}, *options).trials == [
        ("a", {}, None, 1),
        ("a", {}, None, 2),
        ("b", {}, None, 3),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("loss,acc\n3,0.1\n2,0.2\n", "could be steps or repeats"),
        ("arm,time,loss\n" + "".join(f"a,{n}.123,1\n" for n in range(6)), "`time` only rises"),
        ("step,loss\n1,3\n2,2\n1,4\n2,1\n", ":4: this row has the same arm, point and seed as line 2"),
        ("split,step,loss\ntrain,1,3\nval,1,2\n", "They differ in: split"),
        ("run,key,value\na,loss,1\nTotal,,1\n", ":3: this row has no `key`"),
        ("Step,Group: a - loss,Group: a - loss__MIN\n1,2,1\n", "`Group: a` is the average of several runs"),
    ],
)
def test_rows_that_could_be_read_in_two_ways_stop_the_import(imports, content, message):
    assert message in imports({"t.csv": content}, fails=True).output


@pytest.mark.parametrize(
    "content",
    [
        "epoch,step,train_loss,loss\n0,1,9,\n0,1,,3\n1,2,8,\n1,2,,2\n",
        "epoch,loss,lr\n1,3,0.1\n2,2,0.01\n",
        "training_iteration,loss\n2,2\n1,3\n",
        "epoch,step,loss\n1,0,4\n1,50,3\n2,0,2.5\n2,50,2\n",
        "run,key,value,step\nx,loss,3,1\nx,acc,0.1,1\nx,Loss,2,2\n",
        "Run,Run ID,metric,step,timestamp,value\nx,a1,loss,1,17,3\nx,a1,loss,2,18,2\n",
        '"Step","x - loss","x - loss__MIN","x - loss__MAX"\n"1","3","3","3"\n"2","2","2","2"\n',
        '{"optimizer": "adam"}\n{"step": 1, "loss": 3}\n{"step": 2, "loss": 2}\n{"step": 3, "acc": 1}\n',
    ],
)
def test_a_curve_is_read_in_any_shape(imports, content):
    imported = imports({"t.csv": content})
    assert imported.results == [2] and imported.curve() == {1: 3, 2: 2}


def test_step_names_another_counter_and_a_resumed_job_replaces_what_it_logged_again(imports):
    imported = imports({"t.csv": "tokens,loss\n1,9\n2,8\n3,7\n4,6\n2,5\n3,4\n"}, "--step=tokens")
    assert imported.curve() == {1: 9, 2: 5, 3: 4} and "after a restart" in imported.output


def test_settings_with_the_epoch_that_each_ended_on_are_no_curve(imports):
    imported = imports({"t.csv": "arm,seed,lr,epoch,loss\na,1,0.1,12,1\na,1,0.2,17,2\na,1,0.3,30,3\n"})
    assert imported.trials == [("a", {"lr": n / 10}, 1, n) for n in (1, 2, 3)]


@pytest.mark.parametrize(
    ("cells", "result"),
    [
        ("4,3,,,,", None),
        ("4,,,,,", None),
        (",,,,4,", 4),
        (",4,,3,,", None),
        (",4,,3,,2", 2),
        ("4,,,3,,", 3),
        ("5,4,,3,,", 3),
        ("5,4,3,2,1,nan", None),
    ],
)
def test_empty_cells_mean_divergence_only_where_a_value_was_due(imports, cells, result):
    rows = "".join(f"{step},{cell},{9 - step}\n" for step, cell in enumerate(cells.split(",")))
    assert imports({"t.csv": "step,loss,other\n" + rows}).results == [result]


def test_a_loss_that_diverged_at_once_is_told_by_the_other_trials_and_a_closing_test_is_no_gap(imports):
    rows = "seed,step,loss,test\n1,0,5,\n1,1,4,\n1,2,,7\n2,0,0.1,\n2,1,,\n2,2,,8\n"
    assert imports({"t.csv": rows}).results == [4, None]


def test_a_history_takes_its_parameters_from_the_table_of_runs(imports):
    files = {
        "runs.csv": "Name,State,Created,lr,loss\n"
        "a-sun-1,finished,May 1,0.1,2\nan-owl-2,finished,May 2,0.2,4\n",
        "chart.csv": "Step,a-sun-1 - loss,a-sun-1 - loss__MIN,"
        "an-owl-2 - loss,an-owl-2 - loss__MIN\n"
        "1,3,3,5,5\n2,2,2,,\n3,,,4,4",
    }
    imported = imports(files)
    assert imported.trials == [("main", {"lr": 0.1}, None, 2), ("main", {"lr": 0.2}, None, 4)]
    assert imported.curve(index=1) == {1: 5, 3: 4}


def test_an_exports_experiments_are_arms_and_a_parent_run_is_no_trial(imports):
    rows = "a1,7,FINISHED,May,1,0.1\nb2,8,FINISHED,May,2,0.1\nc3,8,FINISHED,May,,\n"
    imported = imports({"t.csv": "run_id,experiment_id,status,start_time,metrics.loss,params.lr\n" + rows})
    assert imported.trials == [("7", {}, None, 1), ("8", {}, None, 2)]


def test_names_that_people_gave_to_runs_are_arms(imports):
    rows = [f"{name},finished,1,0.1,1\n" for name in ("my-base-1", "new-attn-1", "wide_run1", "wide_run2")]
    table = {"t.csv": "Name,State,_step,lr,loss\n" + "".join(rows)}
    assert [trial[0] for trial in imports(table).trials] == ["my-base-1", "new-attn-1", "wide", "wide"]
    by_layout = imports(table, "--layout={arm}-*")
    assert [trial[0] for trial in by_layout.trials] == ["my-base", "new-attn"]


def test_a_table_of_examples_keeps_their_text_and_averages_its_benchmarks(imports):
    rows = [
        f'{model},{task},q{n},"Is {n}, then, even?",{n < right}\n'
        for model, task, right in (("small", "a", 1), ("small", "b", 2), ("large", "a", 3), ("large", "b", 4))
        for n in range(4)
    ]
    table = {"t.csv": "model,benchmark,item,question,correct\n" + "".join(rows)}
    imported = imports(table, "--example=item", metric="correct", goal="max")
    assert imported.trials[1:3] == [
        ("small", {"benchmark": "b"}, None, 0.5),
        ("large", {"benchmark": "a"}, None, 0.75),
    ]
    assert imported.rows("examples")[1] == {"id": "q1", "question": "Is 1, then, even?", "correct": 0}
    assert imported.run.manifest["across"] == ["benchmark"]


def test_what_names_a_machine_or_a_person_is_left_out(imports):
    rows = [
        f"{seed},{seed},10.0.0.7,runs/Jan02_19-45-22_node7,/home/ada/data,"
        f"ada@example.org,hf_{'a1' * 12},{model}\n"
        for seed, model in ((1, "/home/ada/small"), (2, "/home/ada/large"))
    ]
    imported = imports({"t.csv": "seed,loss,node_ip,logging_dir,data,owner,hub_token,base\n" + "".join(rows)})
    assert [trial[1] for trial in imported.trials] == [{"base": "…/small"}, {"base": "…/large"}]
    assert not any(word in imported.everything for word in ("10.0.0.7", "node7", "ada", "hf_"))
    assert "node_ip, logging_dir, owner, data, hub_token" in imported.output


@pytest.mark.parametrize(
    ("taus", "stops"),
    [
        ((0.1, 0.25, 0.999, 0.3, 0.5, 128), True),
        ((0.137, 0.42, 0.71) * 2, True),
        ((0.13, 0.42, 0.71, 0.14, 0.47, 0.66), False),
    ],
)
def test_an_oddly_named_setting_is_noticed_though_each_seed_has_its_own(imports, taus, stops):
    rows = "".join(f"{'ab'[n // 3]},{n % 3},{tau},{n}\n" for n, tau in enumerate(taus))
    output = imports({"t.csv": "arm,seed,tau,loss\n" + rows}, fails=stops).output
    assert ("`tau` differs" in output) == stops


def test_rows_of_two_splits_are_not_one_curve(imports):
    table = {"t.csv": "step,mode,loss\n1,val,4\n2,train,3\n3,val,2\n4,train,1\n"}
    assert "`loss` is in rows about training and val" in imports(table, fails=True).output
    assert imports(table, "--arm=mode").trials == [("val", {}, None, 2), ("train", {}, None, 1)]


def test_full_width_digits_are_the_same_setting(imports):
    trials = imports({"t.csv": "seed,lr,loss\n1,0.1,1\n2,０．１,２\n"}).trials
    assert trials == [("main", {}, 1, 1), ("main", {}, 2, 2)]
