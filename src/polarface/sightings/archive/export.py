"""Names into sidecars."""

import os
import stat
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from polarface.errors import PhotoError
from polarface.sightings.archive.metadata import check_unchanged
from polarface.sightings.archive.pairing import pair_up
from polarface.sightings.archive.sidecars import SidecarError, read_sidecar, sidecars_of, stem_of
from polarface.sightings.archive.xmp import Packet, Region, XmpError
from polarface.sightings.names import resolve
from polarface.sightings.store.contents import Contents
from polarface.sightings.store.file import SightingStore
from polarface.sightings.store.schema import Kind, Source
from polarface.sources.areas import Area, turned
from polarface.workers.base import Progress
from polarface.writing import write_whole


@dataclass(frozen=True, slots=True)
class Export:
    """What became of one sidecar."""

    path: str
    status: Literal["written", "unchanged", "removed", "failed"]
    names: list[str]
    message: str | None = None
    """Why it failed, and what to do."""


def export(store: SightingStore, guesses: bool, dry_run: bool, progress: Progress) -> list[Export]:
    with store.reading() as contents:
        regions = _regions(contents, guesses)
        photos = contents.sources.of_kinds(Kind.PHOTO)
    stems = Counter(stem_of(each.place) for each in photos.values())
    wanted = [number for number, each in photos.items() if each.exported or number in regions]
    if not dry_run:  # first, so that no kill leaves a sidecar that the next export would not visit
        _mark(store, [number for number in wanted if not photos[number].exported], True)
    results, cleared = list[Export](), list[int]()
    for number in progress(wanted, len(wanted)):
        source, own = photos[number], regions.get(number, [])
        is_shared = stems[stem_of(source.place)] > 1
        try:
            results += _export_photo(source, own, is_shared, dry_run)
            cleared += [] if own else [number]
        except PhotoError as error:
            results.append(Export(f"{source.place}.xmp", "failed", _names(own), str(error)))
    if not dry_run:
        _mark(store, cleared, False)
    return results


def _regions(contents: Contents, guesses: bool) -> dict[int, list[Region]]:
    names, faces, regions = resolve(contents), contents.faces, defaultdict(list)
    is_named = (names.person > 0) & (names.confirmed | guesses)
    for id in np.flatnonzero(is_named & (faces["kind"] == Kind.PHOTO) & ~faces["pet"]).tolist():
        source = contents.sources[number := int(faces["source"][id])]
        area = Area.of_box(faces["box"][id].tolist(), (source.width, source.height))
        name = contents.header.people[names.person[id]].strip()
        mark: Literal["confirmed", "guess"] = "confirmed" if names.confirmed[id] else "guess"
        regions[number].append(Region(name, area.stored(source.orientation), mark=mark))
    return regions


def _export_photo(
    source: Source, regions: list[Region], is_shared: bool, dry_run: bool
) -> Iterator[Export]:
    """Write one sidecar, and withdraw our names from any other.

    `photo.xmp` gets no name if two photos share it, as `photo.jpg` and `photo.png` would.
    """
    check_unchanged(source)
    existing = sidecars_of(source.place)
    usable = [path for path in existing if not is_shared or path[:-4] == source.place]
    target = next(iter(usable), f"{source.place}.xmp")
    for path in dict.fromkeys([target, *existing]):
        packet = read_sidecar(path) if path in existing else Packet()
        own = regions if path == target else []
        theirs = [region for region in packet.regions() if not region.mark]
        size = turned((source.width, source.height), source.orientation)
        try:
            changed = packet.put_regions([x for x in own if not _is_among(x, theirs)], size)
            changed |= packet.put_keywords(_names(own))
            if changed and not dry_run:
                _save(packet, path, source.place)
        except XmpError as error:
            raise SidecarError(path, str(error), "Rename that person") from error
        except OSError as error:
            cause = f"it cannot be written ({error.strerror})"
            raise SidecarError(path, cause, "Check its folder and its disk") from error
        if changed:
            yield Export(path, "removed" if packet.is_blank else "written", _names(own))
        elif own:
            yield Export(path, "unchanged", _names(own))


def _save(packet: Packet, path: str, photo: str) -> None:
    """A new sidecar can be read by whoever can read its photo. An old one keeps its mode."""
    place = Path(os.path.realpath(path))
    if packet.is_blank:
        place.unlink()
        return
    if place.exists() and not os.access(place, os.W_OK):
        raise PermissionError(0, "it is read-only")
    mode = place.stat().st_mode if place.exists() else Path(photo).stat().st_mode & 0o666 | 0o200
    packet.tidy()
    write_whole(place, bytes(packet), stat.S_IMODE(mode))


def _is_among(region: Region, others: list[Region]) -> bool:
    return bool(pair_up([region.area], [each.area for each in others if each.name == region.name]))


def _names(regions: list[Region]) -> list[str]:
    return list(dict.fromkeys(region.name for region in regions))


def _mark(store: SightingStore, numbers: list[int], exported: bool) -> None:
    if numbers:
        with store.editing() as changes:
            for number in filter(changes.sources.get, numbers):
                changes.sources[number] = changes.sources[number]._replace(exported=exported)
