"""Arms and sweeps worked out from the trials themselves, for runs that had no plan."""

from collections import defaultdict
from collections.abc import Hashable
from typing import Any

from imsyn.record.manifest import Arm, Params
from imsyn.record.trials import TrialRecord, value_key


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


class DiscoveredArms:
    """The arms of a run whose trials come one at a time, each with all its parameters."""

    def __init__(self, across: list[str]) -> None:
        """`across` keys count as swept even in an arm that has only one value of them."""
        self._across = across
        self._arms: dict[str, DiscoveredArm] = defaultdict(DiscoveredArm)
        self._placed: list[tuple[TrialRecord, Params]] = []

    def place(self, trial: TrialRecord) -> bool:
        """Cut a trial's point down to what varies. True if it begins an arm or adds to what is swept."""
        arm, params = self._arms[trial.arm], trial.point
        was_empty, swept_before = arm.empty, len(arm.swept)
        arm.add(params)
        arm.swept += (name for name in self._across if name in params and name not in arm.swept)
        trial.point = arm.point(params)
        self._placed.append((trial, params))
        return was_empty or len(arm.swept) > swept_before

    def trials(self) -> list[TrialRecord]:
        """Every trial so far, with its point in the sweep as that now stands."""
        for trial, params in self._placed:
            trial.point = self._arms[trial.arm].point(params)
        return [trial for trial, _ in self._placed]

    def arms(self) -> dict[str, Arm]:
        return {name: arm.arm() for name, arm in self._arms.items()}
