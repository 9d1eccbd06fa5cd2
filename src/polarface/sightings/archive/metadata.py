"""What a photo and its sidecars say: when it was taken, which way is up, and who is in it."""

import os
import re
import zlib
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from PIL import ExifTags, Image

from polarface.errors import PhotoError
from polarface.sightings.archive.pairing import pair_up
from polarface.sightings.archive.sidecars import SidecarError, read_sidecar, sidecars_of
from polarface.sightings.archive.xmp import Packet, Region, XmpError
from polarface.sightings.store.schema import Source
from polarface.sources.areas import inverse, turned
from polarface.sources.decoder import as_photo_error, open_image
from polarface.sources.guard import open_file
from polarface.sources.origins import digest_of, stamp_of
from polarface.sources.pixels import TO_UPRIGHT
from polarface.sources.reading import Photo

_DATE = re.compile(r"(\d{4})(?:[:-](\d\d))?(?:[:-](\d\d))?(?:[T ](\d\d):(\d\d)(?::(\d\d))?)?")
_XMP_DATES = "exif:DateTimeOriginal", "photoshop:DateCreated"
_EXIF_DATES = ExifTags.Base.DateTimeOriginal, ExifTags.Base.DateTimeDigitized


class Metadata(NamedTuple):
    size: tuple[int, int]  # as stored
    as_read: int  # the orientation that the photo is read with: its own
    orientation: int  # the one that holds: a sidecar's, if there is one
    time: str
    regions: list[Region]  # other programs', one for each face
    ours: list[Region]
    problems: list[str]  # about sidecars that could not be read

    @property
    def upright_size(self) -> tuple[int, int]:
        return turned(self.size, self.orientation)

    @property
    def checksum(self) -> int:
        """Of other programs' regions; 0 if there are none."""
        return zlib.crc32(ascii(list(map(list, self.regions))).encode()) if self.regions else 0


def read_metadata(path: str, sidecars: Sequence[str]) -> Metadata:
    """Raises a PhotoError for a bad photo. A sidecar outranks what the photo itself says."""
    packets, problems = [], []
    for sidecar in sidecars:
        try:
            packets.append(read_sidecar(sidecar))
        except SidecarError as error:
            problems.append(str(error))
    with as_photo_error(path), open_file(path) as file, open_image(file) as image:
        as_read, dates = _exif(image)
        # Pillow gives the size of these two as it is upright.
        size = turned(image.size, as_read) if image.format in ("TIFF", "HEIF") else image.size
        embedded, modified = image.info.get("xmp"), os.fstat(file.fileno()).st_mtime
    turns = [_orientation(packet.value("tiff:Orientation")) for packet in packets]
    dates = [*_dates_in(packets), *dates]
    with suppress(XmpError):
        packets += [Packet(embedded)] if isinstance(embedded, bytes) else []
    times = filter(None, map(_iso_time, [*dates, *_dates_in(packets)]))
    time = next(times, None) or datetime.fromtimestamp(int(max(modified, 0))).isoformat()
    regions = [region for packet in packets for region in packet.regions()]
    others, ours = (_distinct([x for x in regions if bool(x.mark) == own]) for own in (False, True))
    return Metadata(size, as_read, next(filter(None, turns), as_read), time, others, ours, problems)


def check_unchanged(source: Source) -> None:
    """Raise a PhotoError unless a photo's file holds what was scanned."""
    path = source.place
    if stamp_of(path) != source.stamp.partition("\n")[0] and (
        not os.path.isfile(path) or digest_of(path).hex() != source.digest  # noqa: PTH113
    ):
        raise PhotoError(f"{path}: it has changed since it was scanned. Scan it again.")


def upright_photo(source: Source) -> tuple[Photo, list[Image.Transpose]]:
    """Open a photo that is as it was scanned. The transposes turn it as its sidecar asked."""
    check_unchanged(source)
    as_read = read_metadata(source.place, ()).as_read
    turns = (inverse(as_read), source.orientation) if as_read != source.orientation else ()
    return Photo(source.place), [TO_UPRIGHT[turn] for turn in turns if turn != 1]


def may_name(source: Source, name: str) -> bool:
    """Say whether a photo or its sidecars name a person. One that cannot be read may."""
    try:
        sidecars = sidecars_of(source.place)
        metadata = read_metadata(source.place, sidecars)
        keywords = [word for path in sidecars for word in read_sidecar(path).keywords()]
    except PhotoError, OSError:
        return True
    return name in [*keywords, *(region.name for region in metadata.regions + metadata.ours)]


def _exif(image: Image.Image) -> tuple[int, list[str]]:
    with suppress(Exception):  # on a broken block, Pillow's parser raises almost anything
        exif = image.getexif()
        turn = image.info.get("original_orientation") or exif.get(ExifTags.Base.Orientation)
        dates = []
        with suppress(Exception):
            details = exif.get_ifd(ExifTags.IFD.Exif)
            dates = [str(details.get(tag, "")) for tag in _EXIF_DATES]
        return _orientation(str(turn)) or 1, dates
    return 1, []


def _orientation(text: str) -> int | None:
    return int(text) if re.fullmatch("[1-8]", text) else None


def _dates_in(packets: list[Packet]) -> list[str]:
    return [packet.value(name) for packet in packets for name in _XMP_DATES]


def _iso_time(text: str) -> str | None:
    """Return the time on the camera's clock. XMP may give only a year, or a month."""
    if parts := _DATE.match(text.strip()):
        defaults = 0, 1, 1, 0, 0, 0
        numbers = [int(part or at) for part, at in zip(parts.groups(), defaults, strict=True)]
        with suppress(ValueError):  # cameras write zeros for a clock that was never set
            return datetime(*numbers).isoformat()  # type: ignore[arg-type]
    return None


def _distinct(regions: list[Region]) -> list[Region]:
    """Keep the first region of each face: programs write one in several forms and places."""
    kept: list[Region] = []
    for region in regions:
        is_inside = all(region.area.box((10_000, 10_000))[2:])
        if is_inside and not any(_is_same_face(region, each) for each in kept):
            kept.append(region)
    return kept


def _is_same_face(one: Region, other: Region) -> bool:
    """Two names need nearly the same box, since a baby's may lie mostly within a parent's."""
    if one.name == other.name:
        return bool(pair_up([one.area], [other.area]))
    return one.area.shared_with(other.area) > 0.6 * max(one.area.size, other.area.size)
