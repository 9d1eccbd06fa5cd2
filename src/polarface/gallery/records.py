"""What a gallery is given, and what it keeps, for each face."""

import json
from typing import NamedTuple
from uuid import UUID

from polarface.gallery import pictures
from polarface.imaging.aligned import AlignedFace, Framing


class Derivation(NamedTuple):
    """Whose templates and codes these are. A gallery keeps one version for each matcher."""

    matcher: str
    version: str
    code_bytes: int

    @property
    def id(self) -> str:
        """What the file calls it. Only the version holds hyphens."""
        return f"{self.matcher.replace('%', '%25').replace('-', '%2D')}-{self.version}"


class Derived(NamedTuple):
    """What one derivation made of one face."""

    by: str  # the derivation's id
    template: bytes
    code: bytes


class Record(NamedTuple):
    """One face, ready to store."""

    digest: bytes  # of its pixels; a gallery holds each digest once
    picture: bytes
    yaw: float | None
    framing: Framing | None
    derived: Derived


class Origin(NamedTuple):
    """A photo that a face came from."""

    path: str  # absolute; empty for a photo that was given in memory
    digest: bytes  # of the photo's content; empty for a face that was given without its photo
    stamp: str = ""  # while the file's stamp is this, its content need not be read again
    folder: str = ""  # the folder that was enrolled; empty if the photo was given by itself
    named: bool = False  # whether the name was given, and not taken from the path
    number: int | None = None  # which face was asked for, from 1; None for the main face
    box: tuple[int, ...] | None = None  # where the face is in the photo, if that is known

    @property
    def key(self) -> tuple[str, bytes]:
        return self.path, self.digest


class StoredFace(NamedTuple):
    """A face as the gallery held it when it was read."""

    serial: int
    row: int  # among the codes; dropping any face may change it
    person: int
    name: str
    id: str  # a UUID, which never changes
    digest: bytes
    yaw: float | None
    framing: Framing | None
    migrated: bool  # its picture is still the grey crop of format 1
    origins: tuple[Origin, ...]


NOT_DERIVED = Derived("", b"", b"")
"""For a face that comes from format 1, which is pending for every matcher."""


def record_of(face: AlignedFace, derived: Derived) -> Record:
    digest, picture = pictures.digest_of_face(face), pictures.encode(face)
    return Record(digest, picture, face.yaw, face.framing, derived)


def new_id(digest: bytes) -> str:
    """Return a UUID that starts with the twelve digits that were the face's id in format 1."""
    return str(UUID(bytes=digest[:16], version=4))


def short_id(face_id: str) -> str:
    return face_id.replace("-", "")[:12]


def face_to_json(face: StoredFace) -> bytes:
    origins = [(path, digest.hex(), *rest) for path, digest, *rest in face.origins]
    fields = [face.id, face.digest.hex(), face.yaw, face.framing, face.migrated, origins]
    return json.dumps(fields, default=lambda number: number.item()).encode()


def face_from_json(serial: int, row: int, person: int, name: str, text: bytes) -> StoredFace:
    face_id, digest, yaw, framing, migrated, places = json.loads(text)
    origins = tuple(
        Origin(path, bytes.fromhex(photo), stamp, folder, named, number, box and tuple(box))
        for path, photo, stamp, folder, named, number, box in places
    )
    details = (bytes.fromhex(digest), yaw, framing and tuple(framing), migrated, origins)
    return StoredFace(serial, row, person, name, face_id, *details)
