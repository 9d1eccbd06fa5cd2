"""The XMP files beside a photo: `photo.jpg.xmp` and `photo.xmp`."""

import os
from collections.abc import Container

from polarface.errors import PhotoError
from polarface.sightings.archive.xmp import Packet, XmpError
from polarface.sources.folders import SIDECAR_SUFFIXES
from polarface.sources.guard import open_file

_MOST_BYTES = 64_000_000  # an editor's masks can take tens of megabytes


class SidecarError(PhotoError):
    def __init__(self, path: str, cause: str, remedy: str = "Mend it, or move it away") -> None:
        super().__init__(f"{path}: this sidecar was left alone, because {cause}. {remedy}.")


def sidecars_among(name: str, names: Container[str]) -> list[str]:
    """Return the sidecars of the photo with this name, the one that export writes first."""
    stem = name.rpartition(".")[0]
    return [
        sidecar
        for start in ((stem, name) if stem else (name,))
        for suffix in SIDECAR_SUFFIXES
        if (sidecar := start + suffix) in names
    ]


def stem_of(photo: str) -> str:
    """Photos with the same stem share `photo.xmp`."""
    return os.path.splitext(photo)[0]  # noqa: PTH122


def sidecars_of(photo: str) -> list[str]:
    folder, name = os.path.split(photo)
    paths = [os.path.join(folder, each) for each in sidecars_among(name, _Files(folder))]  # noqa: PTH118
    # Where case is ignored, both suffixes name one file.
    return list({os.lstat(path).st_ino or path: path for path in reversed(paths)}.values())[::-1]


def read_sidecar(path: str) -> Packet:
    try:
        if not os.path.isfile(path):  # noqa: PTH113
            raise XmpError("it is not a file")
        with open_file(path) as file:
            content = file.read(_MOST_BYTES + 1)
        if len(content) > _MOST_BYTES:
            raise XmpError(f"it is larger than {_MOST_BYTES // 10**6} MB")
        return Packet(content)
    except XmpError as error:
        raise SidecarError(path, str(error)) from error
    except OSError as error:
        cause = f"it cannot be read ({error.strerror})"
        raise SidecarError(path, cause, "Check its permissions") from error


class _Files(Container[str]):
    def __init__(self, folder: str) -> None:
        self._folder = folder

    def __contains__(self, name: object) -> bool:
        return os.path.lexists(f"{self._folder}{os.sep}{name}")
