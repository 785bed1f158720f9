"""Facts are what steps tell each other. Each knows who stated it and who has read it."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, Generic, TypeVar

from msgspec import Struct, json, msgpack

from imsyn.site.engine.store import Store

Value = TypeVar("Value")
Whole = TypeVar("Whole")


_AS_JSON = b"\xc1"  # the one byte that MessagePack never begins with
_encoder = msgpack.Encoder()


def encode(value: object) -> bytes:
    try:
        return _encoder.encode(value)
    except OverflowError:  # a parameter or a seed of more than 64 bits
        return _AS_JSON + json.encode(value)


class Table(Generic[Value]):
    """A kind of fact: for each key, one step states one value. Values are never changed once stated."""

    def __init__(self, name: str, kind: type[Value], bulky: bool = False) -> None:
        """`bulky` values are decoded for each use, since all of them together would fill the memory."""
        self.name, self.kind, self.bulky = name, kind, bulky

    def fact(self, key: str) -> str:
        return f"{self.name} {key}"

    def decode(self, stated: list[bytes]) -> Any:
        return self.decode_one(stated[0]) if stated else None

    def decode_one(self, encoded: bytes) -> Value:
        if encoded.startswith(_AS_JSON):
            return json.decode(encoded.removeprefix(_AS_JSON), type=self.kind)
        return self.decoder.decode(encoded)

    @cached_property
    def decoder(self) -> "msgpack.Decoder[Value]":
        return msgpack.Decoder(self.kind)


class Index(Table[Value], Generic[Value, Whole]):
    """A kind of fact that many steps add to. Readers get what `combine` makes of all that they added."""

    def __init__(self, name: str, kind: type[Value], combine: Callable[[list[Value]], Whole]) -> None:
        super().__init__(name, kind)
        self.combine = combine

    def decode(self, stated: list[bytes]) -> Whole:
        return self.combine(list(map(self.decode_one, stated)))


class _Record(Struct, array_like=True, gc=False):
    stated: dict[str, bytes] = {}  # by the step that stated it. Comparing bytes tells whether it changed
    # Readers far outnumber statements, and are seldom wanted. So those that were stored stay in one text,
    # each between a pair of separators.
    stored_readers: str = ""
    new_readers: set[str] = set()

    def for_storing(self) -> "_Record":
        added = _SEPARATOR + (2 * _SEPARATOR).join(self.new_readers) + _SEPARATOR if self.new_readers else ""
        return _Record(self.stated, self.stored_readers + added)


_SEPARATOR = "\0"  # no step's name holds one
_records = msgpack.Decoder(_Record)


class Facts:
    def __init__(self, store: Store | None) -> None:
        self._store = store
        self._records: dict[str, _Record] = {}
        self._values: dict[str, Any] = {}
        self._unsaved: set[str] = set()

    def value(self, table: Table[Any], fact: str) -> Any:
        if fact in self._values:
            return self._values[fact]
        stated = self._record(fact).stated
        value = table.decode([stated[step] for step in sorted(stated)])
        if not table.bulky:
            self._values[fact] = value
        return value

    def state(self, fact: str, step: str, encoded: bytes | None) -> bool:
        """None takes back what the step stated. Returns whether that changes the fact."""
        stated = self._record(fact).stated
        if stated.get(step) == encoded:
            return False
        if encoded is None:
            del stated[step]
        else:
            stated[step] = encoded
        self._values.pop(fact, None)
        self._unsaved.add(fact)
        return True

    def unsubscribed(self, step: str, facts: Iterable[str]) -> list[str]:
        """Those of the facts that were not stored with this step among their readers."""
        as_stored, known = _SEPARATOR + step + _SEPARATOR, self._records
        return [
            fact for fact in facts if as_stored not in (known.get(fact) or self._record(fact)).stored_readers
        ]

    def subscribe(self, step: str, facts: list[str]) -> None:
        known = self._records
        for fact in facts:
            (known.get(fact) or self._record(fact)).new_readers.add(step)
        self._unsaved.update(facts)

    def unsubscribe(self, step: str, fact: str) -> bool:
        """Returns whether the fact still has readers."""
        record = self._record(fact)
        record.stored_readers = record.stored_readers.replace(_SEPARATOR + step + _SEPARATOR, "")
        record.new_readers.discard(step)
        self._unsaved.add(fact)
        return bool(record.stored_readers or record.new_readers)

    def take_readers(self, fact: str) -> set[str]:
        """For a fact that has changed. Those that still need it subscribe again when they run."""
        record = self._record(fact)
        if not (record.stored_readers or record.new_readers):
            return set()
        readers = record.new_readers.union(filter(None, record.stored_readers.split(_SEPARATOR)))
        record.stored_readers, record.new_readers = "", set()
        self._unsaved.add(fact)
        return readers

    def unsaved(self) -> tuple[Iterator[tuple[str, bytes]], set[str]]:
        """The records to write, and those to remove."""
        records = self._records
        unused = {fact for fact in self._unsaved if records[fact] == _UNUSED}
        return (
            (fact, encode(records[fact].for_storing())) for fact in sorted(self._unsaved - unused)
        ), unused

    def _record(self, fact: str) -> _Record:
        if (record := self._records.get(fact)) is None:
            stored = self._store and self._store.get(fact)
            record = self._records[fact] = _records.decode(stored) if stored else _Record()
        return record


_UNUSED = _Record()
