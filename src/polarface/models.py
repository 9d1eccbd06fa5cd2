"""The two pretrained networks: found or fetched, and checked against their SHA-256."""

import hashlib
import os
import sys
import threading
import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from polarface import hub
from polarface.errors import ModelError, ModelsWarning
from polarface.forks import in_each_child

DETECTOR = "face_detection_yunet_2023mar_int8bq.onnx"
EMBEDDER = "face_recognition_sface_2021dec_int8bq.onnx"
SHA256 = {
    DETECTOR: "49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",
    EMBEDDER: "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
}
REPOSITORIES = {DETECTOR: "opencv/face_detection_yunet", EMBEDDER: "opencv/face_recognition_sface"}


class Models(NamedTuple):
    """The contents of the ONNX files."""

    detector: bytes  # YuNet
    embedder: bytes  # SFace

    def __repr__(self) -> str:
        return f"Models({DETECTOR}, {EMBEDDER})"  # not 11 MB of bytes


_lock = threading.Lock()
_loaded: dict[Path | None, Models | str] = {}  # by POLARFACE_MODELS: the models, or why not
_warned: set[str] = set()


def load() -> Models | None:
    """Return the models, fetched on first use, or warn once and return None if they cannot be had.

    The answer holds for the life of the process, so that its method never changes midway.
    Raises ModelError if a file has the wrong hash.
    """
    folder = _named_folder()
    with _lock:
        if folder not in _loaded:
            _loaded[folder] = _load_named(folder) if folder else _load_cached()
        loaded = _loaded[folder]
        if isinstance(loaded, Models):
            return loaded
        is_first = loaded not in _warned
        _warned.add(loaded)
    if is_first:
        warnings.warn(
            "Working without the pretrained models, so far fewer people are recognised on another "
            f"day or through another camera: {loaded}. {_remedy(folder)}",
            ModelsWarning,
            stacklevel=2,
        )
    return None


def reset_warning() -> None:
    """Let `load` warn again, as each command must."""
    _warned.clear()


def fetch(folder: str | os.PathLike[str] | None = None) -> list[Path]:
    """Put the models in `folder`, or where `load` looks, and return their paths.

    Asks the hub even if it failed a moment ago. Raises ModelError if they cannot be had.
    """
    named = _named_folder()
    if folder is None and named:
        if isinstance(cause := _load_named(named), str):
            raise ModelError(f"{cause}. {_remedy(named)}")
        return [named / name for name in SHA256]
    target = hub.cache_folder() if folder is None else Path(folder)
    present = _read(target, SHA256)
    contents = dict(present)
    for source in filter(None, (named, hub.cache_folder())):
        contents |= _read(source, _missing(contents))
    try:
        contents |= _download(_missing(contents), target)
        for name in _missing(present):
            _write(target / name, contents[name])
    except hub.HubError as error:
        raise ModelError(
            f"The models cannot be fetched: {error}. Try again, or run `polarface models --to "
            "FOLDER` on another machine and set POLARFACE_MODELS to a copy of that folder."
        ) from error
    except OSError as error:
        raise ModelError(
            f"{target}: the models cannot be written here: {error.strerror}. Choose another folder."
        ) from error
    return [target / name for name in SHA256]


def _named_folder() -> Path | None:
    return Path(name) if (name := os.environ.get("POLARFACE_MODELS")) else None


def _remedy(folder: Path | None) -> str:
    if folder:
        return "Fill that folder with `polarface models --to FOLDER`, or unset POLARFACE_MODELS."
    return "Run `polarface models`, or set POLARFACE_MODELS to a folder that holds them."


def _load_named(folder: Path) -> Models | str:
    contents = _read(folder, SHA256)
    if missing := _missing(contents):
        return f"{folder}, which POLARFACE_MODELS names, has no readable {missing[0]}"
    return Models(contents[DETECTOR], contents[EMBEDDER])


def _load_cached() -> Models | str:
    cache = hub.cache_folder()
    contents = _read(cache, SHA256)
    if missing := _missing(contents):
        if cause := hub.recent_failure():
            return cause
        try:
            contents |= _download(missing, cache)
        except hub.HubError as error:
            return str(error)
        with suppress(OSError):  # without a cache they still serve this process
            for name in missing:
                _write(cache / name, contents[name])
    return Models(contents[DETECTOR], contents[EMBEDDER])


def _missing(contents: dict[str, bytes]) -> list[str]:
    return [name for name in SHA256 if name not in contents]


def _read(folder: Path, names: Iterable[str]) -> dict[str, bytes]:
    """Return those of the files that the folder holds."""
    contents = {}
    for name in names:
        with suppress(OSError):
            remedy = "Delete it, and fetch it again with `polarface models`"
            contents[name] = _verified(name, (folder / name).read_bytes(), folder, remedy)
    return contents


def _download(names: list[str], destination: Path) -> dict[str, bytes]:
    contents: dict[str, bytes] = {}
    for name in names:
        if path := hub.cached_by_client(REPOSITORIES[name], name):
            contents |= _read(path.parent, [name])
    if names := [name for name in names if name not in contents]:
        hub.check_reachable(REPOSITORIES[names[0]], names[0])
        print(
            f"polarface: downloading the models (11 MB) from Hugging Face to {destination}.",
            file=sys.stderr,
        )
    for name in names:
        repository = REPOSITORIES[name]
        remedy = "Check HF_ENDPOINT and any proxy, or set POLARFACE_MODELS to a folder with a copy"
        contents[name] = _verified(name, hub.download(repository, name), Path(repository), remedy)
    return contents


def _verified(name: str, content: bytes, place: Path, remedy: str) -> bytes:
    if hashlib.sha256(content).hexdigest() != SHA256[name]:
        raise ModelError(
            f"{place / name}: its SHA-256 hash is wrong, so it is damaged or another file. "
            f"{remedy}."
        )
    return content


def _write(path: Path, content: bytes) -> None:
    """Write a file whole or not at all: another process may be reading or writing it too."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(8).hex()}.part")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _reset_lock() -> None:
    global _lock
    _lock = threading.Lock()


in_each_child(_reset_lock)
