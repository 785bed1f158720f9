"""Credentials are kept out, and ordinary settings are let in."""

import json
from pathlib import Path

import pytest

from imsyn.core.privacy import without_secrets
from imsyn.core.problems import Failure
from imsyn.exp.design.experiment import parse_experiment

HEAD = "name: demo\nmetric: score\ngoal: max\n"


def read(setting):
    return parse_experiment(f"{HEAD}task: task.py:train\nparams:\n  {setting}", Path("demo.yaml"))


@pytest.mark.parametrize(
    "setting",
    [
        'end_token: "<|endoftext|>"',
        'image_token: "[IMAGE]"',
        "think_token: reserved_special_token_0",
        "separator_token: endoftext",
        "max_token: 1000000",
        "cache_key: resnet50_imagenet_v2",
        "metric_key: eval_top5_accuracy_ema",
        "api_key: EMPTY",
        "api_key: OPENAI_API_KEY",
        "hf_token: $HF_TOKEN",
        "use_auth: no",
        "credentials: ~/keys/gcp.json",
        "model: sk-learn-random-forest-baseline",
        "code: git+ssh://git@github.com/a/b",
        "data: abfss://corpus@lab.example.org/a?key=train",
        "first_pass: greedy",
    ],
)
def test_an_ordinary_setting_is_accepted_and_shown(setting):
    assert read(setting).arms["main"].params
    assert without_secrets(setting, Path("/lab")) == setting


@pytest.mark.parametrize(
    "template",
    [
        "PGPASSWORD: %s",
        "hf_token: %s",
        "judge_token: %s",
        'db: "postgres://ada:%s@example.org/lab"',
        'client: {"api_key": "%s"}',
    ],
)
def test_a_credential_is_refused(template):
    with pytest.raises(Failure, match="looks like a credential"):
        read(template % "hunter2abc")


@pytest.mark.parametrize(
    "template",
    [
        "cmd: PGPASSWORD=%s psql",
        "export MY_SECRET='%s'",
        '{"lr": 1, "api_key": "%s"}',
        "Namespace(lr=1, wandb_key='%s')",
        "train.py --password %s --lr 1",
        "Authorization: Bearer %s",
    ],
)
def test_a_credential_in_a_text_is_masked(template):
    masked = without_secrets(template % "hunter2hunter2hunter2", Path("/lab"))
    assert "hunter2" not in masked and "***" in masked


@pytest.mark.parametrize(
    "kind", ["task: task.py:train", "command: python task.py {dir} {paths} {clip} {big}"]
)
def test_home_paths_and_unusual_numbers_reach_the_trial_as_written(lab, monkeypatch, kind):
    monkeypatch.setenv("HOME", home := str(lab.root.parent / "ada"))
    task = """
        import json, os, sys
        def note(folder, paths, clip, big):
            got = [paths, os.environ["A"], os.environ["B"], str(clip), str(big)]
            json.dump(got, open(f"{folder}/got", "w"))
            print('{"score": 1}')
        def train(trial):
            assert trial.params["clip"] > trial.params["big"] > 1
            note(trial.dir, **trial.params)
            return 1
        if __name__ == "__main__":
            note(*sys.argv[1:])
    """
    paths = f"{home}/a,{home}/b:{home}/c"
    settings = (
        f"params: {{paths: '{paths}', big: 1e100}}\nsweep: {{clip: [.inf]}}\nenv:\n A: {paths}\n B: {home}"
    )
    run = lab.train(f"{HEAD}{kind}\n{settings}", task)
    (got,) = run.path.glob("work/*/got")
    assert json.loads(got.read_text()) == [paths, paths, f"{home}/", "inf", "1e+100"]
    assert home not in (run.path / "experiment.yaml").read_text() + json.dumps(run.manifest)
    assert "PASS replicate_coverage" in lab.last.stdout


def test_prose_is_not_masked():
    assert without_secrets(line := "She kept it secret: nobody knew.", Path("/lab")) == line


def test_the_home_of_a_user_who_does_not_exist_is_a_missing_file(lab):
    lab.train(HEAD + "task: ~nosuchuser/x.py:train", fails=True)
    assert "there is no file ~nosuchuser/x.py" in lab.last.output
    lab.train(HEAD + "task: task.py:train\ninputs: {data: {path: ~nosuchuser/x}}", fails=True)
    assert "is not at ~nosuchuser/x" in lab.last.output
