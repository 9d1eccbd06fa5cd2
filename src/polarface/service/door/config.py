"""The door's TOML file. It holds passwords, so no message shows a value."""

import json
import re
import ssl
import tomllib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from polarface.detection.finder import DetectionSettings
from polarface.errors import PolarfaceError, UsageError
from polarface.sightings.history.expiry import Retention
from polarface.sources.areas import checked_area
from polarface.sources.connection import ADDRESS, HOW_TO_ESCAPE, PORTS
from polarface.sources.guard import open_file
from polarface.sources.tunnel import read_certificate
from polarface.sources.video import DEVICES, ENCRYPTED, is_address

type Check = Callable[[Any], Any]
"""Returns a key's value as it is used, or raises a PolarfaceError."""


@dataclass(frozen=True)
class Camera:
    url: str | int = field(repr=False)
    area: list[float] | None = None
    min_face: float | None = None
    certificate: Path | None = None


@dataclass(frozen=True)
class Webhook:
    url: str = field(repr=False)
    certificate: Path | None = None


@dataclass(frozen=True)
class Mqtt:
    url: str = field(repr=False)
    certificate: Path | None = None
    topic: str = "polarface"
    discovery: str | None = "homeassistant"
    faces: bool = False


class Config(NamedTuple):
    cameras: dict[str, Camera]
    history: Retention = Retention()
    mqtt: Mqtt | None = None
    webhook: Webhook | None = None


def read_config(path: str) -> Config:
    """Return the file's settings, or raise a UsageError that names the line or the key."""
    try:
        with open_file(Path(path).expanduser()) as file:
            content = file.read()
        # Windows' editors add a byte-order mark, and PowerShell writes UTF-16.
        tables = tomllib.loads(content.decode(json.detect_encoding(content)))
        return _config(tables, Path(path).expanduser().parent)
    except OSError as error:
        fault = f"{error.strerror}. Check the path."
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        fault = f"line {line}: this is not UTF-8 text. Save the file as UTF-8."
    except tomllib.TOMLDecodeError as error:
        fault = (
            f"line {error.lineno}, column {error.colno}: this is not TOML, or its key is there "
            "twice. Put text in quotes, and in 'single quotes' if it has a backslash."
        )
    except UsageError as error:
        fault = str(error)
    raise UsageError(f"{path}: {fault}")  # out here, since the other errors hold the file's text


def tls_context(certificate: Path | None) -> ssl.SSLContext:
    """Trust this file's certificates alone, or else the system's."""
    context = ssl.create_default_context(cafile=certificate)
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # a home-made authority lacks some extensions
    return context


def _config(tables: dict[str, Any], folder: Path) -> Config:
    def certificate(value: object) -> Path:
        if not isinstance(value, str) or is_address(value):
            raise UsageError("this takes the path of a PEM file, in quotes.")
        read_certificate(path := folder / Path(value).expanduser())
        try:
            tls_context(path)
        except ssl.SSLError:
            raise UsageError(f"{path}: this certificate is damaged. Save it again.") from None
        return path

    def reached(key: str, value: object, **checks: Check) -> dict[str, Any]:
        """A table with a `url`, or only that."""
        table = value if isinstance(value, dict) else {"url": value}
        settings = _checked(key, table, certificate=certificate, **checks)
        if "url" not in settings:
            raise UsageError(f'{key}: its address is missing. Add url = "...".')
        is_encrypted = str(settings["url"]).startswith((*ENCRYPTED, "mqtts://"))
        if "certificate" in settings and not is_encrypted:
            raise UsageError(
                f"{key}.certificate: only an encrypted address has one. Start the url with "
                "rtsps://, mqtts:// or https://."
            )
        return settings

    _check_keys("", tables, Config._fields)
    cameras = tables.get("cameras", {})
    if not isinstance(cameras, dict):
        raise UsageError('cameras: write [cameras], and under it name = "address" for each.')
    config = Config({})
    for name, value in cameras.items():
        if not name.strip() or not name.isprintable() or is_address(name):
            raise UsageError('cameras: one has no plain name. Write front = "address".')
        checks: dict[str, Check] = {"url": _source, "area": _area, "min_face": _min_face}
        config.cameras[name] = Camera(**reached(f"cameras.{name}", value, **checks))
    limits = _checked("history", tables.get("history", {}), days=_positive, megabytes=_positive)
    config = config._replace(history=Retention(**limits))
    if "mqtt" in tables:
        checks = {"url": _broker, "topic": _level, "discovery": _prefix, "faces": _switch}
        config = config._replace(mqtt=Mqtt(**reached("mqtt", tables["mqtt"], **checks)))
    if "webhook" in tables:
        settings = reached("webhook", tables["webhook"], url=lambda x: _address(x, "http", "https"))
        config = config._replace(webhook=Webhook(**settings))
    return config


def _checked(key: str, table: object, **checks: Check) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise UsageError(f"{key}: this is a table. Write [{key}], and its keys under it.")
    _check_keys(f"{key}.", table, tuple(checks))
    settings = {}
    for name, value in table.items():
        try:
            settings[name] = checks[name](value)
        except PolarfaceError as error:
            raise UsageError(f"{key}.{name}: {error}") from None
    return settings


def _check_keys(prefix: str, table: dict[str, Any], known: tuple[str, ...]) -> None:
    for name in table:
        if name not in known:
            shown = "(an address)" if is_address(name) else name
            choices = ", ".join(sorted(known))
            raise UsageError(f"{prefix}{shown}: there is no such key. Choose from: {choices}.")


def _address(value: object, *schemes: str) -> str:
    starts = tuple(f"{scheme}://" for scheme in schemes)
    if not (isinstance(value, str) and value.startswith(starts)):
        raise UsageError(f"start the address with one of {', '.join(starts)}, and quote it.")
    with suppress(ValueError):  # the host or the port is none
        parts = urlsplit(value)
        if ADDRESS.fullmatch(value) and value.isprintable() and parts.port != 0:
            (parts.hostname or "").encode("idna")
            return value
    raise UsageError(f"its host or port is unclear. {HOW_TO_ESCAPE}")


def _source(value: object) -> str | int:
    if type(value) in (int, str) and re.fullmatch(r"[0-9]{1,4}", str(value)):
        return int(str(value))
    is_device = isinstance(value, str) and value.startswith(DEVICES)
    return str(value) if is_device else _address(value, *PORTS)


def _broker(value: object) -> str:
    return _address(value, "mqtt", "mqtts")


def _area(value: list[float]) -> list[float]:
    checked_area(value)
    return value


def _min_face(value: object) -> float | None:
    return DetectionSettings(min_face=_positive(value)).min_face


def _positive(value: object) -> float:
    if isinstance(value, bool) or not (isinstance(value, int | float) and 0 < value <= inf):
        raise UsageError("this takes a number above 0, without quotes.")
    return value


def _switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise UsageError("this takes true or false, without quotes.")
    return value


def _level(value: object) -> str:
    """Home Assistant allows no more in the levels of a discovery topic."""
    if not (isinstance(value, str) and re.fullmatch(r"[\w-]{1,64}", value, re.ASCII)):
        raise UsageError("this takes one word of ASCII letters, digits, - and _, in quotes.")
    return value


def _prefix(value: object) -> str | None:
    if isinstance(value, bool):
        return Mqtt.discovery if value else None
    return _level(value)
