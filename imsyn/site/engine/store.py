"""Keeps the engine's records between builds. Each is read when it is asked for, so an edit reads few."""

import sqlite3
import zlib
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

from imsyn.core.files import write_atomically


class Damaged(Exception):
    """The store can't be trusted, and the work must start afresh."""


class Store:
    """Bytes by name. It is plain data, so that one which came with a notebook can run nothing."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self._connection: sqlite3.Connection | None = None
        self._is_ignored = not file.exists()
        self._in_memory: dict[str, bytes] | None = None

    def get(self, name: str) -> bytes | None:
        if self._in_memory is not None:
            return self._in_memory.pop(name, None)  # the engine asks once, and keeps what it gets
        return self._select("WHERE name = ?", name).get(name)

    def load_whole(self) -> None:
        """For an engine that outlives its lock on the file."""
        self._in_memory = self._select("")

    def update(self, records: Iterable[tuple[str, bytes]], removed: Iterable[str]) -> None:
        """All or nothing. A notebook that can't be written to still builds."""
        with suppress(OSError, sqlite3.Error):
            write_atomically(self.file.with_name(".gitignore"), b"*\n")
            self.close()
            if self._is_ignored:
                self.file.unlink(missing_ok=True)
            with closing(sqlite3.connect(self.file)) as database, database:
                database.execute("PRAGMA synchronous = OFF")  # after a power cut it is only damaged
                database.execute("CREATE TABLE IF NOT EXISTS records (name PRIMARY KEY, value, sum)")
                database.executemany("DELETE FROM records WHERE name = ?", ([name] for name in removed))
                database.executemany(
                    "REPLACE INTO records VALUES (?, ?, ?)",
                    ((name, value, zlib.crc32(value)) for name, value in records),
                )

    def ignore(self) -> None:
        """Read nothing more of what is stored, and replace it whole at the next update."""
        self.close()
        self._is_ignored, self._in_memory = True, None

    def close(self) -> None:
        """It opens again when it is needed. A connection must not cross a fork."""
        if self._connection:
            self._connection.close()
        self._connection = None

    def _select(self, condition: str, *values: str) -> dict[str, bytes]:
        if self._is_ignored:
            return {}
        try:
            rows = (
                self._connect()
                .execute(f"SELECT name, value, sum FROM records {condition}", values)
                .fetchall()
            )
        except sqlite3.Error as cause:
            raise Damaged from cause
        for _, value, checksum in rows:
            if not (isinstance(value, bytes) and zlib.crc32(value) == checksum):
                raise Damaged
        return {name: value for name, value, _ in rows}

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            self._connection = sqlite3.connect(self.file)
            self._connection.execute("BEGIN")  # or each read would lock and unlock the file
        return self._connection
