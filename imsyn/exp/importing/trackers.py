"""What MLflow, W&B and their exported tables have in common."""

import re

from imsyn.record.manifest import Code

_DID_NOT_FINISH = ("failed", "crashed", "killed", "running", "scheduled")


def state_error(state: str) -> str | None:
    return f"its state is given as {state.lower()}" if state.lower() in _DID_NOT_FINISH else None


def recorded_code(commit: str, remote: str = "", dirty: bool = False) -> Code | None:
    return Code(remote, commit, dirty) if re.fullmatch("[0-9a-f]{7,64}", commit) else None
