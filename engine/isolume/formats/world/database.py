"""A document in SQLite: a table for each depth of its tree, in which each row names its owner."""

import hashlib
import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from isolume.errors import Error
from isolume.formats.world.document import ART, GAME, Document
from isolume.formats.world.packing import Inflater, compress

FORMAT = 1
APPLICATION = int.from_bytes(b"IsoL")
SQLITE = b"SQLite format 3\0"
OWNERS = {"game": None, "level": "game", "region": "level", "thing": "region", "art": None}
_BY_DEPTH = None, "game", "level", "region", "thing"
SCHEMA = [
    statement
    for table, owner in OWNERS.items()
    for statement in (
        f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, owner INTEGER NOT NULL"
        f"{f' REFERENCES {owner}' if owner else ''}, name TEXT NOT NULL, "
        "digest BLOB NOT NULL, data BLOB NOT NULL)",
        f"CREATE UNIQUE INDEX {table}_owner ON {table} (owner, name)",
    )
]

TreePath = tuple[str, ...]


def read(path: Path) -> Document:
    _check_header(path)
    inflate, document = Inflater(), {}
    with _connected(path) as database:
        database.execute("BEGIN")  # all of it as of one moment, even while another process saves
        _check_schema(database)
        for _, where, _, data in _rows(database, "data"):
            document[where] = inflate(data)
    return document


def write(document: Document, path: Path) -> int:
    """Returns how many rows it had to write."""
    path = path.resolve()  # a link stays a link
    if path.exists() and (path.stat().st_size or not path.is_file()):
        try:
            _check_header(path)
        except Error as error:
            raise Error(f"{error}, so it was not overwritten") from None
        try:
            return _update(document, path)
        except Damaged:
            pass  # nothing in it can be kept
    # A new file appears whole or not at all.
    draft = path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}.draft")
    try:
        draft.touch(exist_ok=False)
        written = _update(document, draft, SCHEMA)
        Path(f"{path}-journal").unlink(missing_ok=True)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)
    return written


class Damaged(Error):
    pass


def _check_header(path: Path) -> None:
    if not path.is_file():
        path.stat()
        raise Error("it is not a file")
    with path.open("rb") as file:
        header = file.read(100)
    if not header.startswith(SQLITE) or int.from_bytes(header[68:72]) != APPLICATION:
        raise Error("it is not an Isolume world")
    if (version := int.from_bytes(header[60:64])) > FORMAT:
        raise Error(
            f"it is in format {version}, from a newer Isolume; this one reads up to {FORMAT}"
        )


@contextmanager
def _connected(path: Path) -> Iterator[sqlite3.Connection]:
    """Writable if it can be, since only a writer can roll back a save that was cut off."""
    try:
        address = f"{path.absolute().as_uri()}?mode=rw"
        with closing(sqlite3.connect(address, uri=True, isolation_level=None)) as database:
            for setting in (
                "trusted_schema = OFF",
                "cell_size_check = ON",
                "synchronous = EXTRA",
                "fullfsync = ON",
            ):
                database.execute(f"PRAGMA {setting}")
            yield database
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
            raise Damaged(f"it is cut short or damaged: {error}") from None
        raise Error(str(error)) from None


def _check_schema(database: sqlite3.Connection) -> None:
    """Views and triggers are code, so a file that has any is not read."""
    found = database.execute("SELECT sql FROM sqlite_master WHERE name NOT GLOB 'sqlite_stat*'")
    if {sql for (sql,) in found} != set(SCHEMA):
        raise Damaged("it is damaged: its tables are not those of a world")


def _rows(database: sqlite3.Connection, column: str) -> Iterator[tuple[str, TreePath, int, bytes]]:
    paths: dict[tuple[str | None, int], TreePath] = {(None, 0): ()}
    for table, above in OWNERS.items():
        for id, owner, name, value in database.execute(
            f"SELECT id, owner, name, {column} FROM {table}"
        ).fetchall():
            if (above, owner) not in paths:
                raise Damaged(f"it is damaged: a {table} has no owner")
            paths[table, id] = (ART, name) if table == ART else (*paths[above, owner], name)
            yield table, paths[table, id], id, value


def _update(document: Document, path: Path, schema: list[str] | None = None) -> int:
    with _connected(path) as database:
        database.execute("BEGIN IMMEDIATE")
        for statement in schema or ():
            database.execute(statement)
        if schema:
            database.execute(f"PRAGMA application_id = {APPLICATION}")
            database.execute(f"PRAGMA user_version = {FORMAT}")
        _check_schema(database)
        # A row is kept only if its bytes are still those that were written.
        stored = {where: (table, id, data) for table, where, id, data in _rows(database, "data")}
        digests = {where: digest for _, where, _, digest in _rows(database, "digest")}
        ids: dict[TreePath, int] = {(): 0, (ART,): 0} | {
            where: row[1] for where, row in stored.items()
        }
        free, changes = (
            max(ids.values()) + 1,
            {table: list[tuple[object, ...]]() for table in OWNERS},
        )
        for where in sorted(document, key=len):
            content = hashlib.sha256(document[where]).digest()[:16]
            if where not in stored or digests[where] != _digest(content, stored[where][2]):
                if where not in ids:
                    ids[where], free = free, free + 1
                table, data = (
                    _BY_DEPTH[len(where)] if where[0] == GAME else ART,
                    compress(document[where]),
                )
                changes[str(table)].append(
                    (ids[where], ids[where[:-1]], where[-1], _digest(content, data), data)
                )
        for name, rows in changes.items():
            gone = [
                (id,)
                for where, (home, id, _) in stored.items()
                if home == name and where not in document
            ]
            database.executemany(f"DELETE FROM {name} WHERE id = ?", gone)
            database.executemany(f"REPLACE INTO {name} VALUES (?, ?, ?, ?, ?)", rows)
        database.execute("COMMIT")
    return sum(map(len, changes.values()))


def _digest(content: bytes, stored: object) -> bytes:
    return content + hashlib.sha256(stored if isinstance(stored, bytes) else b"").digest()[:16]
