"""Arms and sweeps worked out from the trials themselves, for runs that had no plan."""

from collections import defaultdict
from collections.abc import Hashable
from typing import Any

from imsyn.record.manifest import Arm, Params
from imsyn.record.trials import value_key


class DiscoveredArm:
    """What is the same in all of an arm's trials is its `params`. What varies is its sweep."""

    def __init__(self, swept: list[str] | None = None) -> None:
        self.values: dict[str, dict[Hashable, Any]] = defaultdict(dict)
        self.swept = list(swept or [])
        self.empty = True

    def add(self, params: Params) -> None:
        for name in dict.fromkeys([*self.values, *params]):
            if name not in self.values and not self.empty:
                self.values[name][None] = None  # earlier trials went without it
            self.values[name].setdefault(value_key(params.get(name)), params.get(name))
            if len(self.values[name]) > 1 and name not in self.swept:
                self.swept.append(name)
        self.empty = False

    def point(self, params: Params) -> Params:
        return {name: params.get(name) for name in self.swept}

    def arm(self) -> Arm:
        values = {name: list(found.values()) for name, found in self.values.items()}
        fixed = {name: found[0] for name, found in values.items() if name not in self.swept}
        return Arm(fixed, {name: values[name] for name in self.swept})
