"""Old results: tables as they are really saved, and TensorBoard logs."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lab import EXPERIMENT, text

from imsyn.core.problems import Failure
from imsyn.exp.importing.found import Columns
from imsyn.exp.importing.table import TableReader

CLEAN = "arm,seed,lr,loss\nwide,1,0.1,1234.5\nwide,2,0.1,0.25\nno,1,0.5,-3\n"
TRIALS = [("wide", {"lr": 0.1}, 1, 1234.5), ("wide", {"lr": 0.1}, 2, 0.25), ("no", {"lr": 0.5}, 1, -3)]


def read(lab, content, name="table.csv", **columns):
    file = lab.write(name, content if isinstance(content, bytes) else content.encode())
    found = TableReader(file, Columns("loss", **{"sweep": ("lr",), **columns})).read()
    return [(trial.arm, trial.point, trial.seed, trial.metrics[found.metric]) for trial in found.trials]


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
def test_a_table_gives_the_same_trials_however_it_was_saved(lab, content):
    assert read(lab, content) == TRIALS


def test_a_json_array_is_read_and_an_arm_can_be_called_mean(lab):
    rows = [{"arm": arm, "loss": loss} for arm, loss in (("max", 1), ("first", 2), ("mean", 7))]
    assert [each[::3] for each in read(lab, json.dumps(rows), "table.json", sweep=())] == [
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
        (CLEAN + "a,1,0,1,0,5\n", ":5: this row has more cells than the header"),
        (CLEAN.replace("loss", "los"), "Did you mean `los`?"),
        (CLEAN.encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_an_unclear_table_gets_a_message_that_names_the_cause(lab, content, message):
    with pytest.raises(Failure) as failure:
        read(lab, content)
    assert message in str(failure.value)


@settings(max_examples=300)
@given(
    st.lists(
        st.sampled_from([*CLEAN.splitlines(True), *',;"\n\t{}[]:.-1e', "loss", '{"loss":', "nan"]),
        max_size=14,
    )
)
def test_any_table_gives_trials_or_a_message(lab, pieces):
    try:
        assert all(isinstance(seed, int) for _, _, seed, _ in read(lab, "".join(pieces), sweep=()))
    except Failure as failure:
        assert failure.problems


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


def test_tensorboard_logs_keep_every_step(lab):
    from tensorboard.summary import Writer
    from torch.utils.tensorboard import SummaryWriter

    with SummaryWriter(lab.root / "logs/wide/seed1") as writer:
        writer.add_text("config", "not a scalar")
        for step in range(10_500):
            writer.add_scalar("val/loss", 10_500 - step, step)
    writer = Writer(str(lab.root / "logs/narrow_seed2"))
    writer.add_scalar("val/loss", 0.1, 7)
    writer.close()
    lab.exp("import", "logs", "--name", "old", "--metric", "val/loss", "--goal", "min")
    (run,) = lab.runs()
    assert run.metrics == {("narrow", 2): {"val/loss": 0.1}, ("wide", 1): {"val/loss": 1}}
    assert len((run.path / run.lines[1]["curve"]).read_text().splitlines()) == 10_500
