"""What the runner sends to a worker and what comes back. Neither assumes a shared disk."""

import traceback
from pathlib import Path

from msgspec import Struct

from imsyn.core.files import visible_files
from imsyn.core.privacy import portable, scrub, without_secrets
from imsyn.exp.tasks.examples import logged_examples
from imsyn.exp.tasks.trial import CURVE_FILE, Trial
from imsyn.record.folder import trial_name
from imsyn.record.manifest import Params
from imsyn.record.trials import TrialRecord
from imsyn.record.writer import Outcome

MAX_SHOWN_BYTES = 50_000_000


class WorkerSetup(Struct):
    """What a worker needs to know once."""

    experiment: str
    device: str
    env: dict[str, str]
    timeout: float | None
    threads: str
    # These are paths on the worker's own machine.
    root: str = ""
    cwd: str = ""  # the root, or its copy in a snapshot
    work: str = ""
    inputs: dict[str, str] = {}


class Job(Struct):
    arm: str
    point: Params
    seed: int

    @property
    def name(self) -> str:
        return trial_name(self.arm, self.point, self.seed)

    def failed(self, reason: str, root: Path, folder: Path | None = None) -> Outcome:
        """`folder` is the trial's own, where it may have left a curve and files before it died."""
        record = TrialRecord(self.arm, self.point, self.seed, error=scrub(reason, root)[:1000])
        return _with_what_it_left(record, folder, root) if folder else Outcome(record)

    def outcome(self, trial: Trial, root: Path, seconds: float, failure: str | None) -> Outcome:
        """Gather all that a trial left, whether or not it got to its end."""
        trial.close()
        if failure:
            outcome = self.failed(failure, root, trial.dir)
        else:
            outcome = _with_what_it_left(
                TrialRecord(self.arm, self.point, self.seed, trial.metrics), trial.dir, root
            )
            outcome.examples = logged_examples(trial.dir, root)
        outcome.record.seconds = round(seconds, 3)
        return outcome


def _with_what_it_left(record: TrialRecord, folder: Path, root: Path) -> Outcome:
    curve = (folder / CURVE_FILE).read_bytes() if (folder / CURVE_FILE).exists() else b""
    whole_lines = curve[: curve.rfind(b"\n") + 1]
    return Outcome(record, whole_lines, _shown_files(folder / "show", root))


def exception_text(cause: BaseException, root: Path) -> str:
    """An exception in one line, with the last place in the user's own code that it passed."""
    places = [
        f" ({frame.filename}:{frame.lineno})"
        for frame in traceback.extract_tb(cause.__traceback__)
        if not portable(frame.filename, root).startswith(("/", "~", "<"))
        and "site-packages" not in frame.filename
    ]
    return f"{type(cause).__name__}: {cause}{''.join(places[-1:])}"


def _shown_files(show: Path, root: Path) -> dict[str, bytes]:
    files = {}
    for path in visible_files(show):
        name = path.relative_to(show).as_posix()
        if path.is_symlink():
            continue
        if path.stat().st_size > MAX_SHOWN_BYTES:
            files[f"{name}.txt"] = f"Over {MAX_SHOWN_BYTES // 10**6} MB, so left in work/.\n".encode()
            continue
        files[name] = path.read_bytes()
        if b"\0" not in files[name]:
            text = without_secrets(files[name].decode(errors="surrogateescape"), root)
            files[name] = text.encode(errors="surrogateescape")
    return files
