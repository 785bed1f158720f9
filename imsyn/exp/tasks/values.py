"""Parameters as a trial gets them, from the form in which they are recorded."""

import math
from typing import Any

from imsyn.core.privacy import with_home

# JSON has no such numbers, so a run records them as YAML spells them.
_NON_FINITE = {".inf": math.inf, "+.inf": math.inf, "-.inf": -math.inf, ".nan": math.nan}


def for_trial(value: Any) -> Any:
    if isinstance(value, str):
        return _NON_FINITE.get(value.lower()) or with_home(value)
    if isinstance(value, dict):
        return {name: for_trial(item) for name, item in value.items()}
    return [for_trial(item) for item in value] if isinstance(value, list) else value


def non_finite_text(value: float) -> str:
    return str(value).replace("inf", ".inf").replace("nan", ".nan")
