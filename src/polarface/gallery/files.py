"""A gallery's file: made whole or not at all, and opened only if it is what it claims to be."""

import os
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from polarface.errors import GalleryError
from polarface.gallery import schema

_LOCK_ATTEMPT_SECONDS = 0.5  # short, because Ctrl-C cannot interrupt SQLite's own wait


def connect(path: Path | None) -> sqlite3.Connection:
    """Connect to a file that exists, or to a private database that vanishes when it is closed."""
    return sqlite3.connect(
        f"{path.as_uri()}?mode=rw" if path else "",
        uri=True,
        timeout=_LOCK_ATTEMPT_SECONDS,
        isolation_level=None,
        check_same_thread=False,
    )


def configure(connection: sqlite3.Connection) -> None:
    for setting in (
        "trusted_schema = OFF",
        "cell_size_check = ON",
        "foreign_keys = ON",
        "secure_delete = ON",
        "synchronous = EXTRA",  # or a power cut just after a removal could undo it
    ):
        connection.execute(f"PRAGMA {setting}")


def create(path: Path, method: str) -> None:
    """Put an empty gallery, readable by its owner alone, at `path` unless something is there."""
    journal = Path(f"{path}-journal")
    orphaned = journal.exists()
    if path.exists():
        return
    if orphaned:  # left by a deleted gallery; SQLite would play it back into the new one
        journal.unlink(missing_ok=True)
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
        schema.lay_out(connection, method)
        content = connection.serialize()
    descriptor, draft = tempfile.mkstemp(prefix=".polarface-", dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        _publish(Path(draft), path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _publish(draft: Path, path: Path) -> None:
    # A link, unlike a rename, cannot replace a gallery that another process has just made.
    with suppress(OSError):
        path.hardlink_to(draft)
    if not path.exists():  # FAT has no links
        draft.rename(path)


def check_format(connection: sqlite3.Connection, path: Path, label: str) -> None:
    """Raise unless the file is a whole gallery that this version reads. Takes constant time."""
    application, version, pages, page_size = (
        connection.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("application_id", "user_version", "page_count", "page_size")
    )
    schema.expect(pages > 0, "the file is empty")
    if application != schema.APPLICATION_ID:
        raise not_a_gallery(label)
    if version > schema.FORMAT:
        raise GalleryError(
            f"{label}: this gallery has format {version}, from a newer polarface; "
            f"this one reads format {schema.FORMAT}. Upgrade polarface."
        )
    schema.expect(path.stat().st_size >= pages * page_size, "the file is cut short")
    # Exactly our tables: a trigger or a view would be someone else's code.
    found = connection.execute(
        "SELECT sql FROM sqlite_master WHERE sql NOT LIKE 'CREATE TABLE sqlite_stat%'"
    )
    schema.expect({sql for (sql,) in found} == set(schema.STATEMENTS), "its tables were altered")


def not_a_gallery(label: str) -> GalleryError:
    return GalleryError(
        f"{label}: this is not a polarface gallery, or its header is damaged. "
        "Name the gallery first and the photos after it."
    )
