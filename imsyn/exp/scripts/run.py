"""`imsyn.run`: recording from a script or Jupyter notebook that does its own looping."""

import os
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from imsyn.core.problems import Mistake
from imsyn.core.root import find_root
from imsyn.exp.figures.drawing import draw_run, save_figure
from imsyn.exp.pinning.checkout import Checkout
from imsyn.exp.pinning.environment import describe_environment
from imsyn.exp.pinning.pin import Pin
from imsyn.exp.pinning.threads import every_core, thread_limit
from imsyn.exp.pinning.warnings import pinning_warnings
from imsyn.exp.scripts.activity import ScriptWatch
from imsyn.exp.scripts.arguments import own_command, recordable
from imsyn.exp.tasks.trial import CURVE_FILE, Trial
from imsyn.exp.workers.jobs import Job, exception_text
from imsyn.record.manifest import Checkpoint, Goal, Launch, new_manifest
from imsyn.record.results import Results
from imsyn.record.rules import lacks_metric
from imsyn.record.trials import TrialRecord
from imsyn.record.writer import RunWriter

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Run:
    """A run being recorded. `imsyn.run` makes one."""

    def __init__(self, root: Path, writer: RunWriter, watch: ScriptWatch) -> None:
        self._root, self._writer, self._watch = root, writer, watch

    @property
    def dir(self) -> Path:
        """The run's folder."""
        return self._writer.folder.path

    @contextmanager
    def trial(
        self, seed: int = 0, arm: str = "main", params: Mapping[str, Any] | None = None
    ) -> Iterator[Trial]:
        """Record one training. The last values that it logs are its result.

        Parameters that differ between the trials of an arm become that arm's sweep.
        """
        given = dict(params or {})
        recorded = recordable({name: value for name, value in given.items() if name != "seed"}, self._root)
        job = Job(str(arm), recorded, int(seed))
        with _raising_value_errors():
            self._writer.check_new(TrialRecord(job.arm, job.point, job.seed))
        trial = Trial(given, job.seed, "cpu", self._writer.folder.work / job.name)
        (trial.dir / "show").mkdir(parents=True, exist_ok=True)
        (trial.dir / CURVE_FILE).unlink(missing_ok=True)  # that of an attempt which failed
        failure, started = None, time.perf_counter()
        try:
            yield trial
            if reason := lacks_metric(self._writer.manifest.metric, trial.metrics, "Log it."):
                raise ValueError(reason)
        except BaseException as cause:
            failure = exception_text(cause, self._root)
            raise
        finally:
            outcome = job.outcome(trial, self._root, time.perf_counter() - started, failure)
            outcome.record.changed = self._watch.changed()
            self._writer.add(outcome)

    def save_figure(self, figure: "Figure", name: str, caption: str = "") -> Path:
        """Put a matplotlib figure on the run's page."""
        file = save_figure(self._writer, name, figure)
        if caption:
            self._writer.manifest.captions[file] = caption
        self._writer.save_manifest()
        return self._writer.folder.images / file


@contextmanager
def run(
    name: str,
    *,
    metric: str,
    goal: Goal,
    report: Sequence[str] = (),
    baseline: str | None = None,
    x: str | None = None,
    checkpoint: Checkpoint = "last",
    across: Sequence[str] = (),
) -> Iterator[Run]:
    """Record a run in the notebook around the current folder. The options are experiment.yaml's."""
    root = find_root()
    script = getattr(sys.modules["__main__"], "__file__", None)
    from_script = script is not None and Path(script).is_file() and "ipykernel" not in sys.modules
    checkout = Checkout(root, entry=Path(script).resolve() if script and from_script else None)
    pin = Pin(checkout, " ".join(map(repr, sys.argv)), inputs={})
    install = pin.install()
    manifest = new_manifest(
        name,
        metric,
        goal,
        origin="script",
        code=pin.code,
        submodules=bool(pin.submodules),
        report=[report] if isinstance(report, str) else list(report),
        baseline=baseline,
        x=x,
        checkpoint=checkpoint,
        across=[across] if isinstance(across, str) else list(across),
        install=install.lines,
        lacks_imsyn=install.lacks_imsyn,
        command=own_command(checkout) if from_script else "",
        environment=describe_environment() | {"threads": thread_limit(os.environ) or every_core()},
    )
    with _raising_value_errors():
        writer = RunWriter.create(root, manifest)
    launch = Launch("run", manifest.started)
    with writer, closing(ScriptWatch(pin, from_script)) as watch:
        pin.begin(launch, writer.folder.patch(0))
        watch.usage().add_to(launch, pin.code)
        writer.launch(launch)
        try:
            with _finishing(writer):
                yield Run(root, writer, watch)
        finally:
            watch.usage().add_to(launch, pin.code)
            draw_run(writer)
            for caveat in pinning_warnings(root, Results.read(writer.folder)):
                print(f"imsyn: {caveat}", file=sys.stderr)


@contextmanager
def _finishing(writer: RunWriter) -> Iterator[None]:
    """Finish the run as the script ends, unless it is interrupted."""
    try:
        yield
    except (Exception, SystemExit) as cause:
        with _raising_value_errors():
            writer.finish(crashed=not isinstance(cause, SystemExit) or bool(cause.code))
        raise
    with _raising_value_errors():
        writer.finish()


@contextmanager
def _raising_value_errors() -> Iterator[None]:
    """To a script, a mistake is a bad argument."""
    try:
        yield
    except Mistake as mistake:
        raise ValueError(str(mistake)) from None
