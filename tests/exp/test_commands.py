"""Command tasks."""

import json

import pytest
from lab import text

HEAD = "name: demo\nmetric: score\ngoal: max\n"


def test_each_value_is_one_argument_as_typed(lab):
    script = """
        import json, os, sys
        json.dump([*sys.argv[2:], os.environ["RATE"]], open(sys.argv[1], "w"))
        print('{"score": 1}')
    """
    experiment = """\
command: python task.py {dir}/show/arguments.json --name={name} {sizes} "two words"
  ${model.name} '{"a":1}' {seed}
params: {name: "it's \\"x\\"; rm x {seed} $HOME", sizes: [1, a b], lr: 6e-4}
env: {RATE: "{lr}"}
"""
    run = lab.train(HEAD + experiment, script)
    assert json.loads((run.path / run.lines[0]["files"][0]).read_text()) == [
        """--name=it's "x"; rm x {seed} $HOME""",
        *["1", "a b", "two words", "${model.name}", '{"a":1}', "42", "0.0006"],
    ]


def test_a_pipeline_gives_metrics_and_curves_from_json_and_prose(lab):
    lab.write("second.py", "import sys; print('Perplexity:', open(sys.argv[1]).read(), file=sys.stderr)")
    first = """
        import sys
        open(sys.argv[1], "w").write("1,234.5")
        print('Loading {data}\\n{"step": 1, "score": 3, "note": "x"}')
        print('{"step": 2, "score": NaN}\\n{"step": 3, "score": 5}')
    """
    experiment = (
        "command:\n- python task.py {dir}/a\n- python second.py {dir}/a\nextract: {ppl: 'Perplexity: (\\S+)'}"
    )
    run = lab.train(HEAD + experiment, first)
    assert run.metrics == {("main", 42): {"score": 5, "ppl": 1234.5}}
    curve = [json.loads(line) for line in (run.path / run.lines[0]["curve"]).read_text().splitlines()]
    assert curve == [{"step": 1, "score": 3}, {"step": 2, "score": None}, {"step": 3, "score": 5}]
    assert (run.path / "images/curves.png").exists()


def test_a_failed_command_says_why_and_ends_its_pipeline(lab):
    script = "import sys\nassert sys.argv[1] != '42', 'out of memory'\nprint('{\"score\": 1}')"
    experiment = "replicates: 2\ncommand: ['python task.py {seed}', 'touch {dir}/second']"
    run = lab.train(HEAD + experiment, script, fails=True)
    assert len(list(run.path.glob("work/*/second"))) == 1
    reason = "`python task.py` exited with status 1: AssertionError: out of memory"
    assert reason in text(lab.page(run.publish()).find(id="_results"))


@pytest.mark.parametrize(
    ("experiment", "message"),
    [
        ("command: python task.py {rl}\nparams: {lr: 1}", ":4: arm `main` has no parameter for `{rl}`"),
        ("command: python task.py\nsweep: {lr: [1]}", ":5: `lr` is swept and the command never uses it"),
        ("command: python task.py | tee log", "commands run without a shell"),
        ("command: pyhton task.py", "there is no program `pyhton`"),
        ("command: python task.py\nextract: {score: 'Score \\S+'}", "needs exactly one group"),
    ],
)
def test_a_bad_command_is_found_before_anything_runs(lab, experiment, message):
    assert lab.train(HEAD + experiment, fails=True) is None
    assert message in lab.last.output
