"""`imsyn.run`, in a script that loops by itself."""

import signal
import sys

from lab import eventually, text

SCRIPT = """
    import sys, time
    import imsyn
    from matplotlib.figure import Figure

    with imsyn.run("mlp", metric="val_loss", goal="min", baseline="narrow") as run:
        for seed in (1, 2):
            for arm, width in (("narrow", 1), ("wide", 4)):
                for lr in (1, 2):
                    with run.trial(seed=seed, arm=arm, params={"width": width, "lr": lr}) as trial:
                        for step in range(1, 4):
                            trial.log(step=step, val_loss=seed + 12 / (width * lr * step))
                        if seed == 2 and "crash" in sys.argv:
                            raise MemoryError("no room")
                        if seed == 2 and "hang" in sys.argv:
                            time.sleep(100)
        run.save_figure(Figure(), "embedding", caption="Learned <letters>")
"""


def test_a_script_records_its_own_run(lab):
    lab.write("train.py", SCRIPT)
    lab.commit()
    lab.command("python", "train.py", "--api-key", "hunter2", "--hf_token=abcdef123", "--pad-token", "<pad>")
    (run,) = lab.runs()
    assert run.metrics["wide", 2, 1] == {"val_loss": 1.5} and len(run.lines) == 8
    page = lab.page(run.publish())
    assert "wide2.00 ±0.71 @ lr=2" in text(page.select_one(".results"))
    command = page.select("#_replicate pre")[-1].get_text()
    assert command == "python train.py --api-key '***' '--hf_token=***' --pad-token '<pad>'"
    assert page.select_one("img[src='images/embedding.png']")["alt"] == "Learned <letters>"
    assert page.select_one("img[src='images/curves.png']")
    assert "has no experiment to run" in lab.exp("resume", "mlp", fails=True).output


def test_a_crash_leaves_a_readable_run(lab):
    lab.write("train.py", SCRIPT)
    assert "MemoryError: no room" in lab.command("python", "train.py", "crash", fails=True).output
    page = lab.page(lab.runs()[0].publish())
    assert text(page.select_one(".status")) == "failed"
    assert "MemoryError: no room (train.py:14)" in text(page.find(id="_results"))


def test_a_kill_leaves_a_readable_run(lab):
    lab.write("train.py", SCRIPT)
    script = lab.start("python", "train.py", "hang")
    eventually(lambda: lab.runs() and len(lab.runs()[0].lines) == 4)
    script.send_signal(signal.SIGKILL)
    script.wait()
    shown = lab.exp("show", "mlp").stdout
    assert "interrupted" in shown and "1.50 @ lr=2" in shown


def test_importing_imsyn_loads_nothing_else(lab):
    program = "import sys; before = set(sys.modules); import imsyn; print(*set(sys.modules) - before)"
    loaded = lab.command("python", "-c", program).stdout.split()
    assert {name for name in loaded if name.split(".")[0] not in sys.stdlib_module_names} == {"imsyn"}
