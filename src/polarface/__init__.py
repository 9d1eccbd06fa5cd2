"""Recognise faces under any light: on a CPU, from one photo a person."""

# Lazy, so that each command imports only what it needs.
lazy from polarface.calibrating.run import Calibrated, calibrate
lazy from polarface.detection.face import Face
lazy from polarface.drawing.annotated_video import AnnotatedVideo
lazy from polarface.drawing.explanation import Explanation, explain
lazy from polarface.drawing.group_folders import save_groups
lazy from polarface.enrolment.results import Doubt, Edit, EnrolledPhoto, Enrolment
lazy from polarface.errors import (
    ClusterError,
    DamagedGalleryError,
    GalleryError,
    ModelError,
    ModelsWarning,
    PhotoError,
    PolarfaceError,
    UsageError,
)
lazy from polarface.evaluation.protocol import evaluate
lazy from polarface.evaluation.results import Evaluation
lazy from polarface.grouping.groups import GroupedFace
lazy from polarface.imaging.aligned import AlignedFace
lazy from polarface.imaging.polar import from_polar, to_polar
lazy from polarface.imaging.symmetry import compensate_symmetry
lazy from polarface.matching.local import local_correlation
lazy from polarface.methods.matcher import Matcher
lazy from polarface.methods.own.files import load_method
lazy from polarface.recognizer import Recognizer, detect
lazy from polarface.recognizer.vectors import compare, embed, embedding_version, threshold
lazy from polarface.search.results import Candidate, Identification, Verification
lazy from polarface.sightings.archive.export import Export
lazy from polarface.sightings.archive.scanning import Scan
lazy from polarface.sightings.finding import Sighting
lazy from polarface.sources.frames import VideoError
lazy from polarface.sources.reading import read_grey
lazy from polarface.video.visits import Visit

__all__ = [
    "AlignedFace",
    "AnnotatedVideo",
    "Calibrated",
    "Candidate",
    "ClusterError",
    "DamagedGalleryError",
    "Doubt",
    "Edit",
    "EnrolledPhoto",
    "Enrolment",
    "Evaluation",
    "Explanation",
    "Export",
    "Face",
    "GalleryError",
    "GroupedFace",
    "Identification",
    "Matcher",
    "ModelError",
    "ModelsWarning",
    "PhotoError",
    "PolarfaceError",
    "Recognizer",
    "Scan",
    "Sighting",
    "UsageError",
    "Verification",
    "VideoError",
    "Visit",
    "calibrate",
    "compare",
    "compensate_symmetry",
    "detect",
    "embed",
    "embedding_version",
    "evaluate",
    "explain",
    "from_polar",
    "load_method",
    "local_correlation",
    "read_grey",
    "save_groups",
    "threshold",
    "to_polar",
]
