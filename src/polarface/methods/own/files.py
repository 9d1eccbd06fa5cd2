"""The file that `calibrate` writes: NumPy's .npz, with a header in JSON and no pickle."""

import json
import os
from dataclasses import asdict
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np

from polarface.errors import UsageError
from polarface.methods.fused.calibration import fitted_weights
from polarface.methods.matcher import Matcher
from polarface.methods.own.network import Network
from polarface.methods.own.onnx_file import OnnxFile
from polarface.methods.own.recipes import MatcherRecipe, NetworkRecipe, Recipe, signature_of
from polarface.sources.guard import open_file

_FORMAT = 1
_RECIPES: dict[str, Any] = {"network": NetworkRecipe, "matcher": MatcherRecipe}
_SIGNATURE_ERROR = 0.05  # other processors round otherwise


def save_method(path: str | os.PathLike[str], recipe: Recipe, subject: object) -> None:
    """Write a new file. An ONNX file in the same folder may later move along with it."""
    fields, folder = recipe._asdict(), Path(path).absolute().parent
    arrays = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    onnx = asdict(subject) if isinstance(subject, OnnxFile) else None
    if onnx and Path(onnx["path"]).is_relative_to(folder):
        onnx["path"] = Path(onnx["path"]).relative_to(folder).as_posix()
    header = {
        "format": _FORMAT,
        "kind": "network" if isinstance(recipe, NetworkRecipe) else "matcher",
        "onnx": onnx,
        "fields": {name: value for name, value in fields.items() if name not in arrays},
    }
    content = BytesIO()
    np.savez(content, header=json.dumps(header), **arrays)  # type: ignore[arg-type]
    with Path(path).open("xb") as file:
        file.write(content.getvalue())


def load_method(
    path: str | os.PathLike[str], network: Network | Matcher[Any] | None = None
) -> Matcher[Any]:
    """Return the method in a file that `calibrate` wrote.

    The file holds no code, so a function or a `Matcher` that was calibrated is passed again.
    """
    recipe, onnx = _read(Path(path))
    subject: Any = onnx if network is None else network
    wanted = "function" if isinstance(recipe, NetworkRecipe) else "Matcher"
    if not (callable(subject) if wanted == "function" else isinstance(subject, Matcher)):
        raise UsageError(
            f"{path}: this calibrates a Python {wanted}, which no file holds. "
            f"In Python, pass it as polarface.load_method(path, {wanted.lower()})."
        )
    if network is not None:
        now, then = signature_of(network), recipe.signature
        limit = _SIGNATURE_ERROR * np.linalg.norm(then)
        if now.shape != then.shape or np.linalg.norm(now - then) > limit:
            raise UsageError(
                f"{path}: this calibrates another {wanted}. Pass that one, or calibrate this one."
            )
    return recipe.applied(subject)


def method_in(path: str | os.PathLike[str]) -> Matcher[Any]:
    """Return `load_method`: the same object until the file changes, so that indexes are kept."""
    return _loaded(Path(path).absolute(), Path(path).stat().st_mtime_ns)


@lru_cache(8)
def _loaded(path: Path, _modified: int) -> Matcher[Any]:
    return load_method(path)


def _read(path: Path) -> tuple[Recipe, OnnxFile | None]:
    remedy = "Name a file that `polarface calibrate` wrote"
    try:
        with open_file(path) as file, np.load(file, allow_pickle=False) as parts:
            header = json.loads(parts["header"].item())
            arrays = {name: parts[name] for name in parts if name != "header"}
        is_current = header["format"] == _FORMAT
        recipe = _RECIPES[header["kind"]](**header["fields"], **arrays)
        onnx = header["onnx"]
        network = onnx and OnnxFile(**onnx | {"path": str(path.absolute().parent / onnx["path"])})
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}. {remedy}.") from error
    except (ValueError, TypeError, KeyError, EOFError, BadZipFile, ZlibError) as error:
        raise UsageError(
            f"{path}: this is no method's file, or it is damaged. {remedy}; an ONNX file has to "
            "be calibrated first."
        ) from error
    if isinstance(recipe, NetworkRecipe):
        is_current &= recipe.weights.keys() == fitted_weights().keys()
    if not is_current:
        raise UsageError(f"{path}: another version of polarface wrote this. Calibrate again.")
    return recipe, network
