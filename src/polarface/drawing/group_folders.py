"""Groups of faces as a folder that `enroll` takes, with a contact sheet."""

import os
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from html import escape
from io import BytesIO
from itertools import groupby
from pathlib import Path

from PIL import Image

from polarface.drawing.new_files import check_folder, make_folder, numbered, save_new
from polarface.drawing.saving import save_privately
from polarface.errors import UsageError
from polarface.grouping.groups import GroupedFace
from polarface.sources.folders import is_passed_over

SHEET = "contact-sheet.html"
"""A page and not a picture, which `enroll` would take for one more person."""

_SHOWN = 24
_HEAD = """<!doctype html>
<meta charset="utf-8">
<title>Groups of faces</title>
<style>
body { font: 15px sans-serif; display: flex; flex-wrap: wrap; gap: 0 2em; margin: 1em 2em }
h2 { font-size: 1em; margin: 1em 0 .3em } small { font-weight: normal } img { margin: 1px }
</style>
"""


def check_new_folder(path: str | os.PathLike[str]) -> None:
    """Refuse a folder that holds anything, or that cannot be made."""
    check_folder(path)
    if Path(path).is_dir() and any(Path(path).iterdir()):
        raise UsageError(f"{path}: this folder exists and is not empty. Name a new one.")


def save_groups(rows: Iterable[GroupedFace], path: str | os.PathLike[str]) -> None:
    """Write a subfolder for each group, from the rows of ``group(..., pictures=True)``."""
    check_new_folder(path)
    faces = [row for row in rows if row.group]
    if not all(face.picture for face in faces):
        raise UsageError("These rows hold no pictures. Call `group` with `pictures=True`.")
    make_folder(Path(path))
    sections = []
    for _, rows_of_group in groupby(faces, lambda face: face.group):
        members = list(rows_of_group)
        folder = next(each for each in _folders(Path(path), members[0]) if not each.exists())
        files = [
            save_new(folder, f"{_file_name(Path(face.path).stem)}_{face.face}", face.picture or b"")
            for face in members
        ]
        sections.append(_section(folder.name, files))
    save_privately(Path(path, SHEET), "\n".join([_HEAD, *sections]).encode(errors="replace"))


def _folders(parent: Path, face: GroupedFace) -> Iterator[Path]:
    name = f"group-{face.group:03}" if face.name is None else _file_name(face.name)
    return (parent / each for each in numbered(name))


def _file_name(text: str) -> str:
    """Return the text as a name that stays in its folder, and that a walk does not pass over."""
    name = re.sub(r'[\x00-\x1f/\\<>:"|?*]' if os.name == "nt" else r"[\x00-\x1f/<>]", "_", text)
    return f"_{name}" if is_passed_over(name) else name


def _section(name: str, files: list[Path]) -> str:
    shown = files[:: -(-len(files) // _SHOWN)]
    count = f"{len(shown)} of {len(files)}" if shown != files else len(files)
    pictures = "".join(
        f'<img src="data:image/jpeg;base64,{_thumbnail(file)}" alt="{escape(file.name)}" '
        f'title="{escape(file.name)}">'
        for file in shown
    )
    return f"<section><h2>{escape(name)} <small>({count})</small></h2>{pictures}</section>"


def _thumbnail(file: Path) -> str:
    small = BytesIO()
    with Image.open(file) as image:
        image.reduce(2).save(small, "JPEG", quality=80)
    return b64encode(small.getvalue()).decode()
