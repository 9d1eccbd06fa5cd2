"""Failures of SQLite and of the file system, as errors that name the file and the remedy."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from polarface.errors import DamagedGalleryError, GalleryError
from polarface.gallery.schema import DamageError, FileKind

_READ_ONLY = "it or its folder is read-only to you. Check their permissions, or work on a copy"
_CAUSES = {
    sqlite3.SQLITE_BUSY: "another program keeps it locked. Try again when that has finished",
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened. Check the permissions of it and its folder",
    sqlite3.SQLITE_FULL: "the disk is full. Free some space and run this again",
    sqlite3.SQLITE_IOERR: "the disk failed or is full. Check it and run this again",
    sqlite3.SQLITE_PERM: _READ_ONLY,
    sqlite3.SQLITE_READONLY: _READ_ONLY,
}


@contextmanager
def explained(label: str, kind: FileKind) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise GalleryError(f"{label}: there is no such {kind.noun}. {kind.if_missing}") from error
    except OSError as error:
        raise GalleryError(f"{label}: {error.strerror}. Check the path.") from error
    except sqlite3.ProgrammingError:
        raise
    except (sqlite3.DatabaseError, DamageError, UnicodeDecodeError) as error:
        raise _explanation(error, label, kind) from error


def foreign_file(label: str, kind: FileKind) -> GalleryError:
    return GalleryError(
        f"{label}: this is not a polarface {kind.noun}, or its header is damaged. {kind.if_foreign}"
    )


def code_of(error: Exception) -> int | None:
    """Return SQLite's primary result code, or None for an error that is not its own."""
    code = getattr(error, "sqlite_errorcode", None)
    return code and code & 0xFF


def _explanation(error: Exception, label: str, kind: FileKind) -> GalleryError:
    code, detail = code_of(error), " ".join(str(error).split())[:60]
    if code == sqlite3.SQLITE_NOTADB:
        return foreign_file(label, kind)
    if code in _CAUSES:
        return GalleryError(f"{label}: {_CAUSES[code]}.")
    if code in (None, sqlite3.SQLITE_CORRUPT):  # None: a failed check, or text that is not UTF-8
        return DamagedGalleryError(
            f"{label}: this {kind.noun} is damaged ({detail}). {kind.if_damaged}"
        )
    return GalleryError(
        f"{label}: SQLite {sqlite3.sqlite_version} cannot use this {kind.noun} ({detail}). "
        "Keep the file, and try a copy of it on a local disk."
    )
