"""Keeps the engine's records between builds. Each is read when it is asked for, so an edit reads few."""

import sqlite3
import zlib
from collections.abc import Iterable
from contextlib import suppress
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

    def get(self, name: str) -> bytes | None:
        if self._is_ignored:
            return None
        try:
            found = self._connect().execute("SELECT value, sum FROM records WHERE name = ?", [name])
            row = found.fetchone()
        except sqlite3.Error as cause:
            raise Damaged from cause
        if row and not (isinstance(row[0], bytes) and zlib.crc32(row[0]) == row[1]):
            raise Damaged
        return row[0] if row else None

    def update(self, records: Iterable[tuple[str, bytes]], removed: Iterable[str]) -> None:
        """All or nothing. A notebook that can't be written to still builds."""
        with suppress(OSError, sqlite3.Error):
            write_atomically(self.file.with_name(".gitignore"), b"*\n")
            if self._is_ignored:
                self.file.unlink(missing_ok=True)
            with self._connect() as database:
                database.execute("PRAGMA page_size = 16384")  # many records are that long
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
        self._is_ignored = True

    def close(self) -> None:
        """It opens again when it is needed. A connection must not cross a fork."""
        if self._connection:
            self._connection.close()
        self._connection = None

    def _connect(self) -> sqlite3.Connection:
        self._connection = self._connection or sqlite3.connect(self.file)
        return self._connection
