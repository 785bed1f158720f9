"""Importing a source again, when it has gained trials."""

import shutil


def log(loss, last=9):
    return f"step:0/9 loss:9\nstep:1/9 loss:8\nstep:{last}/9 loss:{loss}\n"


def test_new_trials_join_the_run_and_its_own_are_untouched(imports, lab):
    first = imports({"a/bbbb1111.log": log(1), "a/cccc2222.log": log(5, last=2)}, "--add")
    assert first.results == [1, "failed"]
    before = first.run.publish("My notes.").lines[0]
    more = {"a/aaaa0000.log": log(2), "a/cccc2222.log": log(3), "b/aaaa0000.log": log(4)}
    again = imports(more, "--add")
    assert lab.runs() == [first.run] and "Took 3 new trials, beside the 1 in" in again.output
    assert again.run.lines[0] == before and "My notes." in (again.run.path / "notes.md").read_text()
    assert [(line["arm"], line["seed"]) for line in again.run.lines] == [
        ("a", 0),
        ("a", 1),
        ("a", 2),
        ("b", 0),
    ]
    assert [again.curve(index=index)[9] for index in range(4)] == again.results == [1, 2, 3, 4]
    assert again.run.manifest["status"] == "complete"
    shutil.move(lab.root / "old", lab.root / "moved")
    assert "Took 0 new trials" in imports("moved", "--add").output


def test_a_parameter_that_was_fixed_can_become_the_sweep(imports):
    table = "arm,lr,loss\na,0.1,1\na,0.1,1\n"
    assert imports({"t.csv": table}).trials == [("a", {}, None, 1)] * 2
    again = imports({"t.csv": table.replace("\n", "\na,0.2,3\n", 1) + "a,0.1,1\n"}, "--add")
    assert [trial[1]["lr"] for trial in again.trials] == [0.1, 0.1, 0.2, 0.1]
    assert again.run.manifest["arms"] == {"a": {"params": {}, "sweep": {"lr": [0.1, 0.2]}}}


def test_what_would_change_the_run_or_be_mistaken_for_its_repeats_is_refused(imports, lab):
    run = imports({"aaaa0000.log": log(1), "bbbb1111.log": log(2)}).run
    before = run.lines
    assert (
        "has changed since it was imported"
        in imports({"x/../bbbb1111.log": log(3)}, "--add", fails=True).output
    )
    assert "the run's goal is `min`" in imports("old", "--add", goal="max", fails=True).output
    lab.write("sgd/cccc2222.log", log(7))
    assert "none of these trials is in the run" in imports("sgd", "--add", fails=True).output
    assert run.lines == before
    assert "give --add" in imports("old").output and len(lab.runs()) == 2


def test_a_row_that_was_corrected_is_not_taken_for_another_repeat(imports):
    imports({"t.csv": "arm,loss\na,1\na,2\n"})
    assert "has changed since" in imports({"t.csv": "arm,loss\na,1\na,2.5\n"}, "--add", fails=True).output
