"""Files and folders as users name them, to a sequence of photos."""

import mimetypes
import os
import re
from collections.abc import Container, Iterable, Iterator, Sized
from contextlib import suppress
from io import BytesIO
from operator import length_hint
from pathlib import Path
from typing import NamedTuple, TypeGuard, cast

import numpy as np
from PIL import Image

from polarface.errors import UsageError
from polarface.sources.decoder import as_photo_error, is_picture
from polarface.sources.guard import is_protected, open_file
from polarface.sources.origins import absolute
from polarface.sources.placeholders import has_placeholder, original_names
from polarface.sources.reading import Content, Source, is_source, label_of, read_content

type Sources = Source | Iterable[Source]
"""A photo, a folder, or several of either."""

type Found = tuple[str, tuple[str, ...], set[str]]
"""A photo's path, its parts below the walked folder, and the names of its folder's sidecars."""

MAX_DEPTH = 200  # of folders within folders
SIDECAR_SUFFIXES = (".xmp", ".XMP")

_PHOTO_NAME = re.compile(
    r"\.(avif|bmp|gif|hei[cf]|jfif|jp2|jpe|jpe?g|mpo|p[bgnp]m|png|tiff?|webp)$", re.IGNORECASE
)
_SYSTEM_FOLDER = re.compile(
    r"[#@]recycle|\$recycle\.bin|recycle[rd]|(network )?recycle bin( \d+)?|trashbox"
    r"|network trash folder|[#~]snapshot|@recently-snapshot"
    r"|@eadir|__macosx|system volume information|lost\+found",
    re.IGNORECASE,
)


class PhotoSource(NamedTuple):
    """A photo, and what its place says about it."""

    source: Source
    label: str  # what messages call it; a path here is spelt as the user spelt it
    person: str = ""  # its top subfolder, or else its stem; empty for a photo in memory
    path: str = ""  # absolute; empty for a photo in memory
    folder: str = ""  # absolute; empty unless it was found by walking that folder


def each_source(sources: Sources) -> list[Source]:
    """Return a list, whether one source was given or several."""
    return list(_iter_sources(sources))


def is_folder(source: Source) -> bool:
    # Not Path.is_dir, which raises without permission and takes "" for the current folder.
    return isinstance(source, str | os.PathLike) and os.path.isdir(source)  # noqa: PTH112


def is_passed_over(name: str) -> bool:
    """Say whether a walk skips a file or folder of this name."""
    return name.startswith(".") or is_system_folder(name)


def is_system_folder(name: str) -> bool:
    """Say whether a folder is a recycle bin, or holds a file system's snapshots or thumbnails."""
    return _SYSTEM_FOLDER.fullmatch(name) is not None


def find_photos(sources: Sources) -> list[PhotoSource]:
    """List the photos in order: as given, and by name within a folder and its subfolders.

    A path that is missing or a subfolder that cannot be listed stays in the list, so that reading
    it reports the cause. If that leaves nothing to work on, it is a UsageError.
    """
    given = each_source(sources)
    found = [photo for source in given for photo in _expand(source)]
    if given and not found:
        raise UsageError(
            f"{label_of(given[0])}: there are no photos in this folder. "
            "Check the path, and that its disk is mounted."
        )
    if found and all(photo.path and _is_missing(photo.path) for photo in found):
        raise UsageError(f"{found[0].label}: there is no such file or folder. Check the path.")
    return found


def iter_photos(sources: Sources) -> Iterator[PhotoSource]:
    """Yield what `find_photos` lists, drawing on `sources` only as each photo is asked for."""
    return (photo for source in _iter_sources(sources) for photo in _expand(source))


def photos_and_count(sources: Sources) -> tuple[Iterable[PhotoSource], int | None]:
    """Return `find_photos` and its length, or for a generator or camera `iter_photos` and None."""
    has_length = isinstance(sources, Sized) and length_hint(sources, -1) >= 0  # len() may raise
    if _is_many(sources) and not has_length:
        return iter_photos(sources), None
    photos = find_photos(sources)
    return photos, len(photos)


def walk(folder: str, known: Container[str] = ()) -> Iterator[Found]:
    """Yield the photos in a folder tree. `known` paths are photos, and are not looked at."""
    try:
        yield from _walk(folder, (), {os.path.realpath(folder)}, known)
    except OSError as error:
        raise UsageError(
            f"{folder}: this folder cannot be read: {error.strerror}. Check its permissions."
        ) from error


def may_be_photo(name: str) -> bool:
    """Say whether a file of this name is a photo, or can only be told by its content."""
    return has_photo_name(name) or mimetypes.guess_type(name)[0] is None


def has_photo_name(name: str) -> bool:
    return _PHOTO_NAME.search(name) is not None


def person_in(folder: str, path: str) -> str:
    """Return whose photo a file is, going by its place in the folder."""
    return _person(Path(path).relative_to(folder).parts)


def _person(parts: tuple[str, ...]) -> str:
    return parts[0] if len(parts) > 1 else Path(parts[0]).stem


def _is_missing(path: str) -> bool:
    return not os.path.lexists(path) and not has_placeholder(path)


def _is_many(sources: Sources) -> TypeGuard[Iterable[Source]]:
    return isinstance(sources, Iterable) and not is_source(sources)


def _iter_sources(sources: Sources) -> Iterator[Source]:
    if not _is_many(sources):
        return iter([cast(Source, sources)])
    return iter(sources) if isinstance(sources, list | tuple) else map(_snapshot, sources)


def _snapshot(source: Source) -> Source:
    """Copy a photo that its generator may overwrite or close before it is read."""
    if isinstance(source, np.ndarray | Image.Image):
        with as_photo_error(label_of(source)):
            return source.copy()
    if isinstance(source, str | os.PathLike) or not isinstance(source, Content):
        return source
    copy = BytesIO(read_content(source))
    copy.name = label_of(source)
    return copy


def _expand(source: Source) -> Iterator[PhotoSource]:
    label = label_of(source)
    if not isinstance(source, str | os.PathLike):
        yield PhotoSource(read_content(source) if isinstance(source, Content) else source, label)
    elif "\0" in label:
        raise UsageError("A path cannot hold a null character. Pass a file's content as bytes.")
    elif _is_pipe(label):  # such as /dev/stdin, which can be read only once
        with as_photo_error(label), open_file(label) as pipe:
            content = pipe.read()
        yield PhotoSource(content, label)
    elif not is_folder(source):
        yield PhotoSource(label, label, Path(label).stem, absolute(label))
    else:
        folder = os.path.realpath(label)
        for path, parts, _ in walk(label):
            yield PhotoSource(path, path, _person(parts), str(Path(folder, *parts)), folder)


def _is_pipe(path: str) -> bool:
    with suppress(OSError):
        return Path(path).is_fifo()
    return False


def _walk(
    folder: str, parts: tuple[str, ...], ancestors: set[str], known: Container[str]
) -> Iterator[Found]:
    if len(parts) > MAX_DEPTH:
        raise UsageError(
            f"{Path(folder).parents[MAX_DEPTH - 1]}: its folders are nested more than {MAX_DEPTH} "
            "deep. Move the photos up, or move this folder away."
        )
    with os.scandir(folder) as listing:
        entries = {entry.name: entry for entry in listing}
    # Photos that are only in the cloud are listed too, or a sync would take them for deleted.
    in_cloud = {name for name in original_names(entries) if may_be_photo(name)}
    sidecars = {name for name in entries if name.endswith(SIDECAR_SUFFIXES)}
    prefix = os.path.join(folder, "")  # noqa: PTH118
    for name in sorted(entries.keys() | in_cloud):
        path, place = prefix + name, (*parts, name)
        try:
            if path in known and (name not in entries or entries[name].is_file()):
                yield path, place, sidecars
            elif is_passed_over(name):
                continue
            elif name not in entries:
                yield path, place, sidecars
            elif entries[name].is_dir():
                real = os.path.realpath(path)
                if real not in ancestors:  # a link may lead back up
                    yield from _walk(path, place, ancestors | {real}, known)
            elif _is_photo(entries[name]):
                yield path, place, sidecars
        except OSError:
            yield path, place, sidecars


def _is_photo(entry: os.DirEntry[str]) -> bool:
    if not entry.is_file():
        entry.stat()  # raises for a broken link, which may be a person's unmounted folder
        return False
    if entry.name.endswith(SIDECAR_SUFFIXES) or is_protected(entry.path):
        return False
    # By name first: a broken photo is worth reporting, and a note is not.
    return has_photo_name(entry.name) or is_picture(entry.path)
