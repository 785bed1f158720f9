"""experiment.yaml, as people really write it."""

import json
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lab import EXPERIMENT, REPOSITORY

from imsyn.core.problems import Failure
from imsyn.core.yamlfile import dump_yaml, parse_yaml
from imsyn.exp.design.experiment import parse_experiment
from imsyn.exp.design.new import SCAFFOLD
from imsyn.exp.design.spec import json_schema

HEAD = "name: demo\ntask: task.py:train\nmetric: score\ngoal: max\n"


def read(text):
    return parse_experiment(text, Path("demo.yaml"))


def test_values_are_read_as_people_mean_them(lab):
    arms = "arms: {no: {}, on: {}, 20260614_215604: {sweep: {}}}"
    params = "params: {lr: 6e-4, code: 0123456, flag: no, day: 2026-07-05, big: 1_000, text: '3'}"
    run = lab.train(f"{HEAD}{params}\nsweep: {{alpha: {{from: 0, to: 3, step: 0.2}}}}\n{arms}\n")
    found = run.manifest["arms"]
    assert list(found) == ["no", "on", "20260614_215604"]
    assert found["no"]["params"] == {
        "lr": 0.0006,
        "code": "0123456",
        "flag": "no",
        "day": "2026-07-05",
        "big": 1000,
        "text": "3",
    }
    assert found["on"]["sweep"] == {"alpha": [tenths / 10 for tenths in range(0, 31, 2)]}
    assert found["20260614_215604"]["sweep"] == {}
    assert len(run.lines) == 33


def test_all_mistakes_are_reported_and_nothing_runs(lab):
    assert lab.train(f"{HEAD}replicate: 3\nseed: many\n", fails=True) is None
    assert lab.last.output == (
        "demo.yaml:5: unknown key `replicate`\n  hint: Did you mean `replicates`?\n"
        "demo.yaml:6: `seed` must be a whole number, not `many`\n"
    )
    assert not (lab.root / "runs").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "metric: loss", ":5: `metric` is given twice"),
        (HEAD.replace("goal: max\n", ""), "`goal` is missing"),
        (HEAD + "params: {lr: 1}\nsweep: {lr: [1]}", "`lr` is both fixed and swept"),
        (HEAD + "sweep: {lr: [1, 1.0]}", ":5: the sweep of `lr` lists 1.0 twice"),
        (HEAD + "sweep: {lr: {from: 0, to: 1, step: -1}}", "never gets from 0 to 1"),
        (HEAD.replace("demo", "my run"), "can't be `my run`\n  hint: It holds letters, digits"),
        (HEAD + "replicates: '0'", "`replicates` must be at least 1"),
        (HEAD + "baseline: mian", "Did you mean `main`?"),
        (HEAD + f"seed: {2**64}", ":5: the seed 18446744073709551616 is too large"),
        (HEAD + "env: {'A=B': x}", ":5: `A=B` can't be a variable"),
        (HEAD + "command: ls", "exactly one of `task` and `command`"),
        (HEAD + "params:\n\tlr: 1", ":6: this is not valid YAML"),
        (HEAD + "inputs: {data: {url: 'https://example.org/a'}}", "has a `url` and no `sha256`"),
        (HEAD + "env: {WANDB_API_KEY: abc123}", ":5: this looks like a credential"),
        (HEAD + "sweep: {a: {from: 0, to: 1e9, step: 1}}", "over the limit of 1,000,000"),
        (HEAD + "replicates: 1000000000", "over the limit of 1,000,000"),
        (HEAD + "params: {a: " + "[" * 60 + "]" * 60 + "}", "nested more than 50 deep"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 10}]\n" for i in range(9)),
            "aliases expand",
        ),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(Failure) as failure:
        read(text)
    assert message in str(failure.value)


def test_arms_merge_params_and_replace_the_sweep():
    arms = read(
        HEAD
        + "params: {a: 1, b: 2}\nsweep: {c: [1, 2], d: [3, 4]}\n"
        + "arms:\n  one:\n  two: {params: {b: 5}, sweep: {e: [0]}}"
    ).arms
    assert (arms["one"].params, len(arms["one"].points())) == ({"a": 1, "b": 2}, 4)
    assert (arms["two"].params, arms["two"].points()) == ({"a": 1, "b": 5}, [{"e": 0}])


PIECES = [
    *EXPERIMENT.splitlines(True),
    *"{}[],:&*!|>'\"#\n\t-?",
    "  ",
    "<<: ",
    "a",
    "1",
    "1e99",
    "from: 0, to: 1, step: ",
    "sweep: ",
    "\0",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=14).map("".join), st.booleans())
def test_any_text_gives_an_experiment_or_a_message_with_a_line(text, with_head):
    try:
        assert read(HEAD * with_head + text).size > 0
    except Failure as failure:
        assert all(problem.line for problem in failure.problems)


SCALARS = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.sampled_from(["no", "1e3", "007", "~", ""])
    | st.text()
)


@given(st.dictionaries(st.text("abc01.", min_size=1), SCALARS | st.lists(SCALARS)))
def test_what_is_written_back_reads_the_same(data):
    assert parse_yaml(dump_yaml(data), Path("a.yaml")).data == data


def test_the_shipped_schema_is_current_and_accepts_our_experiments():
    schema = (SCAFFOLD / "experiment.schema.json").read_bytes()
    assert schema == json_schema(), "Write imsyn.exp.design.spec.json_schema() to that file."
    for file in [*REPOSITORY.glob("experiments/*.yaml"), SCAFFOLD / "experiment.yaml"]:
        jsonschema.validate(parse_yaml(file.read_text(), file).data, json.loads(schema))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(parse_yaml(HEAD + "replicate: 3", Path()).data, json.loads(schema))
