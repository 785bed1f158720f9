"""What trials write, move and delete in a snapshot ends up as it would have in the working tree."""

import sqlite3
from textwrap import dedent

from lab import eventually

FUNCTION = "name: demo\nmetric: score\ngoal: max\ntask: task.py:train\n"


def prepare(lab, task, untracked=(), options=""):
    lab.write("task.py", f"LIVE = {str(lab.root)!r}\n{dedent(task)}")
    lab.write("demo.yaml", FUNCTION + options)
    lab.commit()
    for name in untracked:
        lab.write(name, name)


def contents(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_old_checkpoints_that_a_trial_rotates_keep_their_own_bytes(lab):
    task = """
        import os, time
        def train(trial):
            latest = os.readlink("ckpt/latest")
            for index in (2, 1, 0):
                os.rename(f"ckpt/{index}.pt", f"ckpt/{index + 1}.pt")
            open("ckpt/0.pt", "w").write("new")
            while open(LIVE + "/ckpt/0.pt").read() != "new":
                time.sleep(0.02)
            return latest == "0.pt" and open("ckpt/1.pt").read() == "ckpt/0.pt"
    """
    prepare(lab, task, [f"ckpt/{index}.pt" for index in range(3)])
    (lab.root / "ckpt/latest").symlink_to("0.pt")
    lab.exp("run", "demo.yaml")
    rotated = {f"{index + 1}.pt": f"ckpt/{index}.pt" for index in range(3)}
    assert contents(lab.root / "ckpt") == rotated | {"0.pt": "new", "latest": "new"}
    assert lab.runs()[0].metrics == {("main", 42): {"score": 1}}


def test_what_a_trial_deletes_goes_and_no_old_file_is_lost_by_a_move(lab):
    task = """
        import os, shutil
        def train(trial):
            shutil.rmtree("out/old")
            os.rename("out/todo", "out/done")
            shutil.move("out/model.pt", trial.dir)
            open("out/model.pt", "w").write("new")
            open("top.pt", "w").write(os.path.abspath("top.pt"))
            return 1
    """
    prepare(lab, task, ["out/old/9.pt", "out/old/state.json", "out/todo/a.bin", "out/model.pt"])
    assert "work/replaced" in lab.exp("run", "demo.yaml").output
    assert contents(lab.root / "out") == {"done/a.bin": "out/todo/a.bin", "model.pt": "new"}
    assert sorted(path.name for path in (lab.root / "out").iterdir()) == ["done", "model.pt"]
    kept = contents(lab.runs()[0].path / "work/replaced")
    assert sorted(kept.values()) == ["out/model.pt", "out/old/9.pt", "out/old/state.json"]
    assert (lab.root / "top.pt").samefile((lab.root / "top.pt").read_text())


def test_what_a_killed_runner_had_not_delivered_arrives_before_the_next_launch(lab):
    task = """
        import os, signal, time
        def train(trial):
            if os.path.exists("ckpt/2.pt"):
                return int(open("ckpt/2.pt").read())
            os.kill(os.getppid(), signal.SIGSTOP)
            open("ckpt/2.pt", "w").write("7")
            os.remove("ckpt/1.pt")
            os.kill(os.getppid(), signal.SIGKILL)
            time.sleep(60)
    """
    prepare(lab, task, ["ckpt/1.pt"])
    lab.start("imsyn", "exp", "run", "demo.yaml").wait()
    lab.exp("resume", "demo")
    assert contents(lab.root / "ckpt") == {"2.pt": "7"}
    assert lab.runs()[0].metrics == {("main", 42): {"score": 7}}


def test_two_sweeps_at_once_both_add_to_a_table(lab):
    task = """
        import os, time
        def train(trial):
            open(f"ready{os.getppid()}", "w").close()
            while not os.path.exists("go"):
                time.sleep(0.02)
            with open("results.csv", "a") as table:
                print(trial.seed, os.getppid(), file=table)
            time.sleep(0.6)
            return 1
    """
    lab.write("results.csv", "seed\n")
    prepare(lab, task, options="replicates: 2")
    runners = [lab.start("imsyn", "exp", "run", "demo.yaml") for _ in range(2)]
    eventually(lambda: len(list(lab.root.glob("ready*"))) == 2)
    lab.write("go", "")
    assert [runner.wait() for runner in runners] == [0, 0]
    rows = sorted(f"{seed} {runner.pid}" for seed in (42, 43) for runner in runners)
    assert sorted((lab.root / "results.csv").read_text().splitlines()) == [*rows, "seed"]


def test_a_snapshot_that_is_deleted_takes_nothing_with_it(lab):
    task = """
        import os, shutil
        def train(trial):
            shutil.rmtree(os.getcwd())
            return 1
    """
    prepare(lab, task, ["data/a.npy"])
    lab.exp("run", "demo.yaml")
    assert (lab.root / "data/a.npy").exists() and (lab.root / "task.py").exists()


def test_a_dashboard_that_opens_a_trials_database_undoes_no_commit(lab):
    task = """
        import os, signal, sqlite3, time
        def train(trial):
            database = sqlite3.connect("study.db")
            database.execute("pragma synchronous = off")
            database.execute("create table rows(x)")
            database.execute("insert into rows values (1)")
            open("begun", "w").close()
            while not os.path.exists(LIVE + "/begun"):
                time.sleep(0.02)
            time.sleep(0.1)
            os.kill(os.getppid(), signal.SIGSTOP)
            try:
                database.commit()
                dashboard = sqlite3.connect(LIVE + "/study.db")
                return len(dashboard.execute("select * from rows").fetchall())
            finally:
                os.kill(os.getppid(), signal.SIGCONT)
    """
    prepare(lab, task)
    lab.exp("run", "demo.yaml")
    assert lab.runs()[0].metrics == {("main", 42): {"score": 1}}


def test_a_new_database_in_wal_mode_has_one_path_while_it_is_in_use(lab):
    task = """
        import os, sqlite3, time
        def train(trial):
            database = sqlite3.connect(trial.dir / "study.db")
            database.execute("pragma journal_mode = wal")
            database.close()
            os.rename(trial.dir / "study.db", "study.db")
            database = sqlite3.connect("study.db")
            database.execute("create table rows as select 1")
            open("begun", "w").close()
            while not os.path.exists(LIVE + "/begun"):
                time.sleep(0.02)
            time.sleep(0.2)
            return sum(name.startswith("study.db") for name in os.listdir(LIVE))
    """
    prepare(lab, task)
    lab.exp("run", "demo.yaml")
    assert lab.runs()[0].metrics == {("main", 42): {"score": 0}}
    assert sqlite3.connect(lab.root / "study.db").execute("select * from rows").fetchall() == [(1,)]


def test_trials_see_what_others_put_in_a_folder_of_output(lab):
    task = """
        import os, time
        def train(trial):
            os.mkdir("out")
            while not (os.path.exists("out/STOP") and os.path.exists("results/table.csv")):
                time.sleep(0.02)
            print("ours", file=open("results/table.csv", "a"))
            return 1
    """
    lab.write("results/.gitkeep", "")
    prepare(lab, task, options="timeout: 10")
    runner = lab.start("imsyn", "exp", "run", "demo.yaml")
    eventually((lab.root / "out").exists)
    lab.write("results/table.csv", "theirs\n")
    lab.write("out/STOP", "")
    assert runner.wait() == 0
    assert (lab.root / "results/table.csv").read_text() == "theirs\nours\n"
