"""Keeps steps up to date: one runs again only when a file or a fact that it read has changed.

Rules come in phases, and a step reads only the facts of earlier phases. So the steps of a phase can run in
any order, in any process. A step that states what it stated before disturbs none of its readers.
"""

import hashlib
import itertools
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import DecodeError, Struct, msgpack, structs

from imsyn.core.problems import Failure, Problem, error
from imsyn.site.engine.disk import UNKNOWN, Sight, signature_of
from imsyn.site.engine.facts import Facts, Index, Table, Value, encode
from imsyn.site.engine.parallel import MAX_PROCESSES, parallel_map
from imsyn.site.engine.step import Files, MissingFact, Rule, Step
from imsyn.site.engine.store import Store

PATHS_IN_A_BATCH = 1000
BATCHES_WORTH_A_PROCESS = 15

# Takes a step's name and its files, and returns a stamp for each, by which a change to it would show.
Sink = Callable[[str, Files], dict[str, int]]


class Phase(Struct, frozen=True):
    rules: Sequence[Rule]
    steps_worth_a_process: int = 15
    max_processes: int = MAX_PROCESSES


class Report(Struct, array_like=True):
    """The problems of one step."""

    step: str
    problems: list[Problem]
    is_draft: bool


class _Trace(Struct, array_like=True):
    """What a step did when it last ran, to tell what it now does differently."""

    stated: dict[str, bytes] = {}  # a digest of each
    paths: list[str] = []


class _Outcome(Struct):
    subscriptions: list[str]  # the facts and paths that it has newly read
    paths_read: dict[str, Sight]
    stated: dict[str, bytes]
    made: dict[str, int]
    is_volatile: bool


class _State(Struct):
    """All that is needed whole at each start. The rest is in the facts."""

    program: str
    pending: dict[str, set[str]] = {}  # by rule, the keys whose steps must run
    signatures: dict[str, int] = {}  # of every path that some step has read
    made: dict[str, dict[str, int]] = {}  # by step, the stamp of each of its files
    volatile: set[str] = set()


_REPORTS = Index("problems", Report, list[Report])
_TRACES = Table("trace", _Trace, bulky=True)
_PATHS = Table("path", bool)  # never stated: these facts only keep the readers of each path
_STATE = "state"
_OUTSIDE = "outside"  # in place of a step's name, for what the engine's user states


class Engine:
    def __init__(self, root: Path, phases: Sequence[Phase], program: str, store: Store | None) -> None:
        """`program` stands for all that no step records. What was stored under another is not used."""
        self.root, self._store = root, store
        self._rules = {rule.name: rule for phase in phases for rule in phase.rules}
        self._rules_over: dict[str, list[Rule]] = defaultdict(list)
        for rule in self._rules.values():
            self._rules_over[rule.over.name].append(rule)
        self._facts = Facts(store)
        self._state = self._stored_state(program)
        self.outlives_bugs = False  # a server must not die of one page
        self._unsettled: set[str] = set()
        self._shared: dict[str, tuple[Any, dict[str, Sight]]] = {}

    @property
    def made(self) -> Mapping[str, Mapping[str, int]]:
        return self._state.made

    @property
    def paths(self) -> Mapping[str, int]:
        """Every path that a step has read, with its signature then."""
        return self._state.signatures

    def reader(self) -> Step:
        """For reading facts from outside any step."""
        return Step(self.root, self._facts, self._shared)

    def state(self, table: Table[Value], key: str, value: Value) -> None:
        self._restate(table.fact(key), _OUTSIDE, encode(value))

    def reports(self) -> list[Report]:
        """Those of the steps that are up to date."""
        return [report for report in self.reader().gather(_REPORTS) if not self.is_pending(report.step)]

    def changed_paths(self) -> list[str]:
        paths = list(self.paths)

        def changed_from(start: int) -> list[str]:
            batch = paths[start : start + PATHS_IN_A_BATCH]
            return [path for path in batch if signature_of(path) != self.paths[path]]

        if self._store:
            self._store.close()
        batches = parallel_map(changed_from, range(0, len(paths), PATHS_IN_A_BATCH), BATCHES_WORTH_A_PROCESS)
        return [path for changed in batches for path in changed]

    def changed_among(self, written: Iterable[str]) -> list[str]:
        """Of paths that are known to have been written to."""
        read = (path for path in written if path in self.paths)
        return [path for path in read if path in self._unsettled or signature_of(path) != self.paths[path]]

    def notice(self, changed: Iterable[str]) -> None:
        """Whatever read these paths must run again, and so must the steps that no path accounts for."""
        gone = {path for path in changed if self._state.signatures.pop(path, None) is not None}
        self._unsettled -= gone
        for name, (_, paths) in list(self._shared.items()):
            if any(self.paths.get(path) != sight.signature for path, sight in paths.items()):
                del self._shared[name]
        for path in gone:
            self.invalidate(self._facts.take_readers(_PATHS.fact(path)))
        self.invalidate(self._state.volatile)

    def invalidate(self, steps: Iterable[str]) -> None:
        for step in steps:
            rule, _, key = step.partition(" ")
            self._state.pending[rule].add(key)

    def is_pending(self, step: str) -> bool:
        rule, _, key = step.partition(" ")
        return key in self._state.pending[rule]

    def count_pending(self, phase: Phase) -> int:
        return sum(len(self._state.pending[rule.name]) for rule in phase.rules)

    def any_pending(self, phase: Phase) -> str | None:
        steps = (rule.step(key) for rule in phase.rules for key in self._state.pending[rule.name])
        return next(steps, None)

    def run(self, phase: Phase, sink: Sink) -> None:
        """Bring a phase up to date. Where that takes other processes, the sink is called in them."""
        waiting = sorted((key, rule.name) for rule in phase.rules for key in self._state.pending[rule.name])
        steps = [self._rules[rule].step(key) for key, rule in waiting]
        if self._store:
            self._store.close()
        outcomes = parallel_map(
            lambda step: self._perform(step, sink), steps, phase.steps_worth_a_process, phase.max_processes
        )
        for step, outcome in zip(steps, outcomes, strict=True):
            self._take_in(step, outcome)
        assert not self.count_pending(phase), "a step has read a fact of its own phase"

    def run_step(self, step: str, sink: Sink) -> bool:
        """The phases before its own must be up to date. Returns whether it has problems."""
        self._take_in(step, outcome := self._perform(step, sink))
        return _REPORTS.fact("") in outcome.stated

    def save(self) -> None:
        if self._store:
            signatures = self._state.signatures | dict.fromkeys(self._unsettled, UNKNOWN)
            state = msgpack.encode(structs.replace(self._state, signatures=signatures))
            records, removed = self._facts.unsaved()
            self._store.update(itertools.chain(records, [(_STATE, state)]), removed)

    def _stored_state(self, program: str) -> _State:
        with suppress(DecodeError):
            stored = self._store and self._store.get(_STATE)
            if stored and (state := msgpack.decode(stored, type=_State)).program == program:
                return state
        if self._store:
            self._store.ignore()
        return _State(program, {name: set() for name in self._rules})

    def _perform(self, name: str, sink: Sink) -> _Outcome:
        """Changes nothing in the engine, so it can be done in another process."""
        rule_name, _, key = name.partition(" ")
        rule, step = self._rules[rule_name], self.reader()
        try:
            if (subject := self._facts.value(rule.over, rule.over.fact(key))) is not None:
                rule.run(step, subject)
        except Failure as failure:
            step.give_up(*failure.problems)
        except OSError as cause:  # as when a folder is deleted while it is read
            step.give_up(error(f"can't read the file: {cause.strerror}", file=cause.filename))
            step.is_volatile = True
        except Exception as cause:
            if isinstance(cause, MissingFact) and self.reader().gather(_REPORTS):
                step.give_up()
            elif self.outlives_bugs:
                traceback.print_exc()
                step.give_up(error(f"imsyn itself failed at `{name}`: {cause!r}", "Please report this."))
            else:
                raise
        if problems := list(dict.fromkeys(step.problems)):
            problems = [problem.softened() for problem in problems] if step.is_draft else problems
            step.state(_REPORTS, "", Report(name, problems, step.is_draft))
        made = sink(name, step.made)
        paths = step.all_paths_read()
        subscriptions = self._facts.unsubscribed(name, [*step.facts_read, *map(_PATHS.fact, paths)])
        return _Outcome(subscriptions, paths, step.stated, made, step.is_volatile)

    def _take_in(self, step: str, outcome: _Outcome) -> None:
        rule, _, key = step.partition(" ")
        self._state.pending[rule].discard(key)
        before = self._facts.value(_TRACES, _TRACES.fact(step)) or _Trace()
        digests = {fact: hashlib.sha1(encoded).digest()[:12] for fact, encoded in outcome.stated.items()}
        trace = _Trace(digests, list(outcome.paths_read))
        self._facts.state(_TRACES.fact(step), step, msgpack.encode(trace) if trace != _Trace() else None)

        for fact in before.stated:
            if fact not in outcome.stated:
                self._restate(fact, step, None)
        for fact, encoded in outcome.stated.items():
            if digests[fact] != before.stated.get(fact):  # or else the fact need not even be loaded
                self._restate(fact, step, encoded)
        self._facts.subscribe(step, outcome.subscriptions)
        self._follow_paths(step, before.paths, outcome.paths_read)

        self._state.made.pop(step, None)
        if outcome.made:
            self._state.made[step] = outcome.made
        (self._state.volatile.add if outcome.is_volatile else self._state.volatile.discard)(step)

    def _restate(self, fact: str, step: str, encoded: bytes | None) -> None:
        if self._facts.state(fact, step, encoded):
            self.invalidate(self._facts.take_readers(fact))
            table, _, key = fact.partition(" ")
            for rule in self._rules_over.get(table, ()):
                self._state.pending[rule.name].add(key)

    def _follow_paths(self, step: str, before: list[str], now: dict[str, Sight]) -> None:
        signatures = self._state.signatures
        for path in before:
            if path not in now and not self._facts.unsubscribe(step, _PATHS.fact(path)):
                signatures.pop(path, None)
                self._unsettled.discard(path)
        for path, sight in now.items():
            if signatures.setdefault(path, sight.signature) != sight.signature:
                signatures[path] = UNKNOWN  # it changed between two steps' looks
            if not sight.is_settled:
                self._unsettled.add(path)
