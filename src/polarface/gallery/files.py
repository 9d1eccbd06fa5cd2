"""A gallery's file: made whole or not at all, and opened only if it is what it claims to be."""

import os
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path, PurePath
from urllib.parse import quote

from polarface.errors import GalleryError
from polarface.gallery import schema
from polarface.gallery.failures import foreign_file
from polarface.gallery.transactions import pragma, transaction

_LOCK_ATTEMPT_SECONDS = 0.5  # short, because Ctrl-C cannot interrupt SQLite's own wait


MEMORY, TEMPORARY_FILE = ":memory:", ""
"""SQLite's names for private databases that vanish when they are closed."""


def connect(address: str) -> sqlite3.Connection:
    return sqlite3.connect(
        address,
        uri=True,
        timeout=_LOCK_ATTEMPT_SECONDS,
        isolation_level=None,
        check_same_thread=False,
    )


def address_of(path: PurePath) -> str:
    """Return the URI that opens a file only if it exists.

    `Path.as_uri` would make a Windows share's server the URI's host, which SQLite refuses.
    """
    posix = path.as_posix()
    rooted = posix if posix.startswith("/") else f"/{posix}"
    return f"file://{quote(os.fsencode(rooted), safe='/:')}?mode=rw"


def stamp_of(status: os.stat_result) -> tuple[int, ...]:
    """Return what differs once a file has been written to or replaced."""
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def configure(connection: sqlite3.Connection) -> None:
    for setting in (
        f"page_size = {schema.PAGE_BYTES}",  # affects only a new database
        "trusted_schema = OFF",
        "cell_size_check = ON",
        "foreign_keys = ON",
        "secure_delete = ON",
        "synchronous = EXTRA",  # or a power cut just after a removal could undo it
        "fullfsync = ON",  # macOS's fsync does not flush the disk's cache
    ):
        connection.execute(f"PRAGMA {setting}")


def create(path: Path, kind: schema.FileKind) -> None:
    """Put an empty database, readable by its owner alone, at `path` unless something is there."""
    journal = Path(f"{path}-journal")
    orphaned = journal.exists()
    if path.exists():
        return
    if orphaned:  # left by a deleted gallery; SQLite would play it back into the new one
        journal.unlink(missing_ok=True)
    descriptor, draft = tempfile.mkstemp(prefix=".polarface-", dir=path.parent)
    os.close(descriptor)
    try:
        with closing(connect(address_of(Path(draft)))) as connection:
            configure(connection)
            connection.execute("PRAGMA journal_mode = MEMORY")  # a failed draft is thrown away
            with transaction(connection, write=True):
                kind.lay_out(connection)
        _publish(Path(draft), path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _publish(draft: Path, path: Path) -> None:
    # A link, unlike a rename, cannot replace a gallery that another process has just made.
    with suppress(OSError):
        path.hardlink_to(draft)
    if not path.exists():  # FAT has no links
        draft.rename(path)


def check_format(
    connection: sqlite3.Connection, path: Path, label: str, kind: schema.FileKind
) -> None:
    """Raise unless the file is whole, and one that this version reads. Takes constant time."""
    with transaction(connection):
        application, version, pages, page_size = (
            pragma(connection, name)
            for name in ("application_id", "user_version", "page_count", "page_size")
        )
        schema.expect(pages > 0, "the file is empty")
        if application != kind.application_id:
            raise foreign_file(label, kind)
        if version > kind.format:
            raise GalleryError(
                f"{label}: this {kind.noun} has format {version}, from a newer polarface; "
                f"this one reads format {kind.format}. Upgrade polarface."
            )
        has_log = connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        schema.expect(has_log or path.stat().st_size >= pages * page_size, "the file is cut short")
        # Exactly our tables: a trigger or a view would be someone else's code.
        found = connection.execute(
            "SELECT sql FROM sqlite_master WHERE sql NOT LIKE 'CREATE TABLE sqlite_stat%'"
        )
        expected = kind.statements.get(version, kind.statements[kind.format])
        schema.expect({sql for (sql,) in found} == set(expected), "its tables were altered")
