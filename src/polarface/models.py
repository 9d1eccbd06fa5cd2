"""The two pretrained networks: found or fetched, and checked against their SHA-256."""

import os
import threading
import time
import warnings
from collections.abc import Iterable, Iterator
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

POLL_SECONDS = 5.0
LONGEST_WAIT = 1800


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

    Only `wait_for` changes the answer, so that a program's method never changes midway.
    Raises ModelError if POLARFACE_MODELS names a folder without them, or a file is damaged.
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
            f"day or through another camera: {loaded}. Run `polarface models`, or set "
            "POLARFACE_MODELS to a folder that holds them.",
            ModelsWarning,
            stacklevel=2,
        )
    return None


def reset_warning() -> None:
    """Let `load` warn again, as each command must."""
    _warned.clear()


def wait_for() -> None:
    """After `load` gave None, return once the models can be had. From then on it gives them.

    The cache is checked every POLL_SECONDS. The waits between downloads double up to LONGEST_WAIT.
    """
    wait, due = POLL_SECONDS, 0.0
    while True:
        time.sleep(POLL_SECONDS)
        with suppress(hub.HubError, ModelError):  # a damaged file may be one that is being copied
            contents = _read(hub.cache_folder(), SHA256)
            if _missing(contents) and time.monotonic() >= due:
                try:
                    _complete_cache(contents, patient=True, quiet=True)
                finally:
                    wait = min(2 * wait, LONGEST_WAIT)
                    due = time.monotonic() + wait
            if not _missing(contents):
                _loaded[None] = _as_models(contents)
                return


def fetch(folder: str | os.PathLike[str] | None = None) -> list[Path]:
    """Put the models in `folder`, or where `load` looks, and return their paths.

    Waits for a slow hub, retries and resumes. Raises ModelError if they cannot be had.
    """
    named = _named_folder()
    if folder is None and named:
        _load_named(named)
        return [named / name for name in SHA256]
    target = hub.cache_folder() if folder is None else Path(folder)
    present = _read(target, SHA256)
    contents = dict(present)
    for source in filter(None, (named, hub.cache_folder())):
        contents |= _read(source, _missing(contents))
    try:
        for name in contents.keys() - present.keys():
            _write(target / name, contents[name])
        for name, content in _download(_missing(contents), target, patient=True):
            _write(target / name, content)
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


def _load_named(folder: Path) -> Models:
    contents = _read(folder, SHA256)
    if missing := _missing(contents):
        raise ModelError(
            f"{folder}: POLARFACE_MODELS names this folder, but it has no readable {missing[0]}. "
            "Correct or unset POLARFACE_MODELS, or fill the folder with `polarface models --to "
            "FOLDER`."
        )
    return _as_models(contents)


def _load_cached() -> Models | str:
    contents = _read(hub.cache_folder(), SHA256)
    if _missing(contents):
        if cause := hub.recent_failure():
            return cause
        try:
            _complete_cache(contents, patient=False)
        except hub.HubError as error:
            return str(error)
    return _as_models(contents)


def _complete_cache(contents: dict[str, bytes], *, patient: bool, quiet: bool = False) -> None:
    """Download what `contents` lacks, into it and into the cache."""
    cache = hub.cache_folder()
    for name, content in _download(_missing(contents), cache, patient=patient, quiet=quiet):
        contents[name] = content
        with suppress(OSError):  # without a cache they still serve this process
            _write(cache / name, content)


def _as_models(contents: dict[str, bytes]) -> Models:
    return Models(contents[DETECTOR], contents[EMBEDDER])


def _missing(contents: dict[str, bytes]) -> list[str]:
    return [name for name in SHA256 if name not in contents]


def _read(folder: Path, names: Iterable[str]) -> dict[str, bytes]:
    """Return those of the files that the folder holds."""
    contents = {}
    for name in names:
        with suppress(OSError):
            contents[name] = (folder / name).read_bytes()
            if not _file(name).matches(contents[name]):
                raise ModelError(
                    f"{folder / name}: its SHA-256 hash is wrong, so it is damaged or another "
                    "file. Delete it, and fetch it again with `polarface models`."
                )
    return contents


def _download(
    names: list[str], destination: Path, *, patient: bool, quiet: bool = False
) -> Iterator[tuple[str, bytes]]:
    """Yield each name and its content as it comes, so that a later failure does not lose it."""
    wanted = []
    for file in map(_file, names):
        if content := hub.cached_by_client(file):
            yield file.name, content
        else:
            wanted.append(file)
    if wanted:
        downloader = hub.Downloader(patient=patient, quiet=quiet)
        downloader.check_reachable(wanted[0])
        downloader.say(f"downloading the models (11 MB) from Hugging Face to {destination}.")
        for file in wanted:
            yield file.name, downloader.download(file)


def _file(name: str) -> hub.File:
    return hub.File(REPOSITORIES[name], name, SHA256[name])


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
