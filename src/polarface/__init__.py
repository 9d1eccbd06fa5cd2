"""Recognise roughly frontal faces under harsh light.

Names load on first use, so that the command line imports only what each command needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from polarface.drawing.explaining import Explanation, explain
    from polarface.errors import (
        ClusterError,
        DamagedGalleryError,
        GalleryError,
        PhotoError,
        PolarfaceError,
        UsageError,
    )
    from polarface.evaluation.evaluating import evaluate
    from polarface.evaluation.results import Evaluation
    from polarface.imaging.polar import from_polar, to_polar
    from polarface.imaging.symmetry import compensate_symmetry
    from polarface.matching.local import local_correlation
    from polarface.recognizer import Recognizer
    from polarface.recognizer.results import (
        Edit,
        EnrolledPhoto,
        Enrolment,
        Identification,
        Verification,
    )
    from polarface.search.search import Candidate
    from polarface.sources.reading import read_grey

_MODULES = {
    "errors": "ClusterError DamagedGalleryError GalleryError PhotoError PolarfaceError UsageError",
    "evaluation.evaluating": "evaluate",
    "drawing.explaining": "Explanation explain",
    "evaluation.results": "Evaluation",
    "search.search": "Candidate",
    "imaging.polar": "from_polar to_polar",
    "imaging.symmetry": "compensate_symmetry",
    "matching.local": "local_correlation",
    "sources.reading": "read_grey",
    "recognizer": "Recognizer",
    "recognizer.results": "Edit EnrolledPhoto Enrolment Identification Verification",
}

__all__ = [
    "Candidate",
    "ClusterError",
    "DamagedGalleryError",
    "Edit",
    "EnrolledPhoto",
    "Enrolment",
    "Evaluation",
    "Explanation",
    "GalleryError",
    "Identification",
    "PhotoError",
    "PolarfaceError",
    "Recognizer",
    "UsageError",
    "Verification",
    "compensate_symmetry",
    "evaluate",
    "explain",
    "from_polar",
    "local_correlation",
    "read_grey",
    "to_polar",
]


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names.split():
            value = globals()[name] = getattr(import_module(f"{__name__}.{module}"), name)
            return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
