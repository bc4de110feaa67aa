"""A document in SQLite: a table for each depth of its tree, in which each row names its owner."""

import glob
import hashlib
import os
import secrets
import sqlite3
import stat
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from isolume.core.errors import Error
from isolume.formats.world.budget import Budget
from isolume.formats.world.document import ART, GAME, Document
from isolume.formats.world.migrations import FORMAT
from isolume.formats.world.packing import Decompressor, compress

APPLICATION = int.from_bytes(b"IsoL")
SQLITE = b"SQLite format 3\0"
JOURNAL_MAGIC = bytes.fromhex("d9d505f920a163d7")
MAX_SINGLE_BLOB = 4_000_000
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
_STATISTICS = {
    "CREATE TABLE sqlite_stat1(tbl,idx,stat)",
    "CREATE TABLE sqlite_stat4(tbl,idx,neq,nlt,ndlt,sample)",
}
"""The tables that a database browser may add, and that are harmless."""

TreePath = tuple[str, ...]
_ONE_THREAD = threading.Lock()
"""On POSIX, closing a file after a look at its header drops all of the process's locks on it."""
if hasattr(os, "register_at_fork"):  # a child would find this lock, and SQLite's, held for ever
    os.register_at_fork(
        before=_ONE_THREAD.acquire,
        after_in_parent=_ONE_THREAD.release,
        after_in_child=_ONE_THREAD.release,
    )


class Row(NamedTuple):
    """One blob of a document as it is stored. `data` is compressed."""

    table: str
    id: int
    digest: bytes
    """16 bytes of hash of the uncompressed content, then 16 of `data`."""
    data: bytes

    @property
    def is_intact(self) -> bool:
        """Whether `data` matches its checksum."""
        return self.digest[16:] == _hash(self.data)


def read(path: Path) -> Document:
    """Return the document in a world file, after verifying its structure and every checksum."""
    with _ONE_THREAD:
        _check_header(path)
        with _connected(path) as database:
            database.execute("BEGIN")  # one snapshot, even while another process saves
            _check_structure(database)
            rows = _rows(database)
    decompress, document = Decompressor(), {}
    while rows:
        where, row = rows.popitem()
        if not row.is_intact:
            raise Damaged(f"it is damaged: a {row.table} is not as it was written")
        document[where] = decompress(row.data)
    return document


def read_art(path: Path, name: str) -> bytes | None:
    """Return one blob of a world file's art, if it has that, without reading the rest."""
    with _ONE_THREAD:
        _check_header(path)
        with _connected(path) as database:
            _check_schema(database)
            query = "SELECT id, digest, data FROM art WHERE owner = 0 AND name = ?"
            found = database.execute(query, (name,)).fetchone()
    if found is None:
        return None
    row = Row(ART, *found)
    if (type(row.digest), type(row.data)) != (bytes, bytes) or not row.is_intact:
        raise Damaged("it is damaged: a picture is not as it was written")
    return Decompressor(MAX_SINGLE_BLOB)(row.data)


def write(document: Document, path: Path) -> int:
    """Save a document atomically, and return how many rows were written. Unchanged rows are not."""
    Budget().spend(sum(map(len, document.values())))
    with _ONE_THREAD:
        written = _write(document, path := path.resolve())  # a link stays a link
        drafts = f"{glob.escape(_draft_prefix(path))}{'[0-9a-f]' * 8}.draft"
        for stale_draft in path.parent.glob(drafts):
            with suppress(OSError):
                stale_draft.unlink()
    return written


def _write(document: Document, path: Path) -> int:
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
    draft = path.with_name(f"{_draft_prefix(path)}{secrets.token_hex(4)}.draft")
    draft.touch(exist_ok=False)
    try:
        written = _update(document, draft, SCHEMA)
        for suffix in "-journal", "-wal", "-shm":  # SQLite would play them into the new file
            Path(f"{path}{suffix}").unlink(missing_ok=True)
        draft.replace(path)
    except (Error, FileNotFoundError):
        if draft.exists():
            raise
        return _write(document, path)  # another process saved first, and deleted this draft
    finally:
        draft.unlink(missing_ok=True)
    with suppress(OSError):  # Windows and some network drives cannot flush a folder
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
    return written


def _draft_prefix(path: Path) -> str:
    return f".{path.name[:50]}."  # a name holds 255 bytes


class Damaged(Error):
    """A world file that is corrupt. A save replaces such a file instead of updating it."""


def _check_header(path: Path) -> None:
    if not path.is_file():
        path.stat()
        raise Error("it is not a file")
    with path.open("rb") as file:
        header = file.read(100)
    if not header.startswith(SQLITE) or int.from_bytes(header[68:72]) != APPLICATION:
        hint = "; of a Tiled world, open each map" * header.lstrip().startswith(b"{")
        raise Error(f"it is not an Isolume world{hint}")
    if (version := int.from_bytes(header[60:64])) > FORMAT:
        raise Error(
            f"it is in format {version}, from a newer Isolume; this one reads up to {FORMAT}"
        )


def _check_journal(path: Path) -> None:
    """Refuse an SQLite journal that names a super-journal, since SQLite would delete that file."""
    with suppress(FileNotFoundError):
        if not stat.S_ISREG((journal := Path(f"{path.resolve()}-journal")).stat().st_mode):
            raise Damaged(f"{journal.name} is not a file")
        with journal.open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - len(JOURNAL_MAGIC), 0))
            if file.read() == JOURNAL_MAGIC:
                raise Damaged(f"{journal.name} is not from a save of it; remove that file")


@contextmanager
def _connected(path: Path) -> Iterator[sqlite3.Connection]:
    """Open a database, writable if possible, as only a writer can roll back an interrupted save."""
    _check_journal(path)
    try:
        # Not `as_uri`, in which a Windows network path has a host, which SQLite refuses.
        address = f"file:{quote(os.fsencode(path.absolute()), safe='')}?mode=rw"
        with closing(sqlite3.connect(address, uri=True, isolation_level=None)) as database:
            for setting in (
                "trusted_schema = OFF",
                "mmap_size = 0",
                "cell_size_check = ON",
                "synchronous = EXTRA",
                "fullfsync = ON",
            ):
                database.execute(f"PRAGMA {setting}")
            yield database
    except (sqlite3.Error, UnicodeDecodeError) as error:  # its messages quote the file
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
            raise Damaged(f"it is cut short or damaged: {error}") from None
        raise Error(str(error)) from None


def _check_schema(database: sqlite3.Connection) -> None:
    """Raise unless the schema is exactly a world's. Views and triggers could run untrusted SQL."""
    found = {sql for (sql,) in database.execute("SELECT sql FROM sqlite_master")}
    if found - _STATISTICS != set(SCHEMA):
        raise Damaged("it is damaged: its tables are not those of a world")


def _check_structure(database: sqlite3.Connection) -> None:
    _check_schema(database)
    if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
        raise Damaged("it is damaged: its pages do not fit together")


def _rows(database: sqlite3.Connection) -> dict[TreePath, Row]:
    paths: dict[tuple[str | None, int], TreePath] = {(None, 0): ()}
    rows = {}
    for table, above in OWNERS.items():
        query = f"SELECT id, owner, name, digest, data FROM {table}"
        for id, owner, name, digest, data in database.execute(query):
            if (type(name), type(digest), type(data)) != (str, bytes, bytes):
                raise Damaged(f"it is damaged: a {table} is of the wrong type")
            if (above, owner) not in paths or not 0 < id < 1 << 62:
                raise Damaged(f"it is damaged: a {table} has no place in it")
            paths[table, id] = (ART, name) if table == ART else (*paths[above, owner], name)
            rows[paths[table, id]] = Row(table, id, digest, data)
    return rows


def _update(document: Document, path: Path, schema: list[str] | None = None) -> int:
    with _connected(path) as database:
        if schema:
            database.execute("PRAGMA auto_vacuum = FULL")  # so that the file shrinks with its world
            database.execute("PRAGMA journal_mode = MEMORY")  # a draft is never recovered
        database.execute("BEGIN IMMEDIATE")
        for statement in schema or ():
            database.execute(statement)
        if schema:
            database.execute(f"PRAGMA application_id = {APPLICATION}")
        if database.execute("PRAGMA user_version").fetchone() != (FORMAT,):  # new, or older
            database.execute(f"PRAGMA user_version = {FORMAT}")
        _check_structure(database)
        stored = _rows(database)
        ids: dict[TreePath, int] = {(): 0, (ART,): 0}
        ids |= {where: row.id for where, row in stored.items()}
        free, changes = max(ids.values()) + 1, {name: list[tuple[object, ...]]() for name in OWNERS}
        for where in sorted(document, key=len):
            content, row = _hash(document[where]), stored.get(where)
            if not (row and row.digest[:16] == content and row.is_intact):
                if where not in ids:
                    ids[where], free = free, free + 1
                table = _BY_DEPTH[len(where)] if where[0] == GAME else ART
                data = compress(document[where])
                changes[str(table)].append(
                    (ids[where], ids[where[:-1]], where[-1], content + _hash(data), data)
                )
        for name, rows in changes.items():
            gone = [(r.id,) for at, r in stored.items() if r.table == name and at not in document]
            database.executemany(f"DELETE FROM {name} WHERE id = ?", gone)
            database.executemany(f"REPLACE INTO {name} VALUES (?, ?, ?, ?, ?)", rows)
        database.execute("COMMIT")
    return sum(map(len, changes.values()))


def _hash(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]
