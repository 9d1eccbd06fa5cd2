"""Writing a file whole or not at all."""

import os
from contextlib import suppress
from pathlib import Path
from tempfile import mkstemp


def write_whole(place: Path, content: bytes, mode: int = 0o600) -> None:
    """An earlier file stays until the new one is complete and on disk."""
    descriptor, partial = mkstemp(".part", ".polarface-", place.parent)  # with mode 0o600
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        with suppress(PermissionError):  # FAT and some shares have no modes
            Path(partial).chmod(mode)
        Path(partial).replace(place)
    finally:
        Path(partial).unlink(missing_ok=True)
