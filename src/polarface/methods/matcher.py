"""What every way of comparing faces provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from polarface.arrays import Floats, Numbers
from polarface.detection.face import Face
from polarface.imaging.aligned import AlignedFace, Framing
from polarface.methods.calibration import RIVALS, Calibration, ExponentialTail

Description = TypeVar("Description")
Templates: TypeAlias = NDArray[Any]
"""Enrolled faces as a matcher keeps them, stacked along the first axis."""
PREFIX_BYTES = 64
"""The start of a code, which every search scans."""


class Matcher(ABC, Generic[Description]):
    """Describes faces and compares descriptions. A search compares every enrolled face."""

    id: str
    """What results call the method."""
    calibration: Calibration = ExponentialTail()
    pretrained = False
    """Whether it uses the pretrained models. If so, YuNet helps to find its faces."""
    most_photos: int | None = None
    """The largest gallery that it takes."""

    @abstractmethod
    def describe(self, face: AlignedFace) -> Description:
        """Return what is compared of a face: by default, an array of one shape for all faces."""

    @abstractmethod
    def compare(self, probes: Sequence[Description], templates: Templates) -> NDArray[Any]:
        """Return raw scores of shape (probes, templates). Higher is more alike.

        A last axis may hold several kinds of evidence, for the calibration to combine.
        """

    def preload(self) -> None:
        """Start loading what `describe` needs, so that this overlaps with finding the faces."""

    def template(self, description: Description) -> Templates:
        """Return a description as it is enrolled, in a stack of one."""
        return np.asarray(description)[None]

    def fit(self, templates: Templates, people: Numbers) -> "Matcher[Description]":
        """Return the matcher for this gallery. One that learns returns a fitted copy."""
        return self


class StagedMatcher(Matcher[Description]):
    """A matcher whose templates a gallery stores, and that is searched from coarse to fine.

    Codes choose a shortlist, `screen` the finalists among those, and `compare` scores the
    finalists. Its first kind of evidence says which of the `variants` of a probe fits best.
    """

    version: str
    """Changes whenever `template` or `code` would give other bytes."""
    template_type: np.dtype[np.void]
    code_bytes: int
    cohort_below = 30
    """A shortlist of this many people has enough rivals without the cohort."""
    leaders = 2
    """How many people `variants` is given. The first pass seldom ranks the right one lower."""
    chance_lead = 0.0
    """Of distinctive faces, most strangers lead by less, and hardly anyone enrolled."""

    @abstractmethod
    def code(self, description: Description) -> NDArray[np.uint8]:
        """Return bits whose Hamming distance is small for one person, the most telling first."""

    @abstractmethod
    def screen(self, probe: Description, templates: Templates) -> Floats:
        """Return a quick, rough score for each template."""

    @abstractmethod
    def variants(
        self, face: Face, probe: Description, leaders: Templates, like: Framing | None
    ) -> list[Description]:
        """Return the descriptions to rerank with, the most promising first.

        `leaders` are the enrolled faces that lead so far, and `like` is the framing of the first.
        """

    def is_distinctive(self, description: Description) -> bool:
        """Return whether two such faces that fail to match are sure to be two people."""
        return False

    @abstractmethod
    def cohort(self) -> Templates:
        """Return made-up people, who give a face rivals in a small gallery."""


class EmbeddingMatcher(StagedMatcher[Description]):
    """A staged matcher whose code holds an embedding, after a prefix that is a hash of it."""

    cohort_below = RIVALS + 1

    @abstractmethod
    def cosines(self, probe: Description, templates: Templates) -> Floats:
        """Return each template's cosine with the probe. The nearest people are its rivals."""

    @abstractmethod
    def screen_codes(self, probe: Description, codes: NDArray[np.uint8]) -> tuple[Floats, Floats]:
        """Return each code's cosine with the probe, and an estimate of its `screen` score."""
