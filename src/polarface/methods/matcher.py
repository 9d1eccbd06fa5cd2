"""What every way of comparing faces provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from polarface.arrays import Floats, Grey, Numbers
from polarface.detection.face import Face
from polarface.imaging.aligned import AlignedFace, Framing
from polarface.methods.calibration import RIVALS, Calibration, ExponentialTail
from polarface.methods.vectors import Vectors

type Templates = NDArray[Any]
"""Enrolled faces as a matcher keeps them, stacked along the first axis."""
PREFIX_BYTES = 64
"""The start of a code, which every search scans."""


class Details(NamedTuple):
    """What `explain` shows of a comparison. What a matcher does not use is None."""

    cosine: float | None = None
    blocks: Floats | None = None
    view: Grey | None = None


class Matcher[Description](ABC):
    """Describes faces and compares descriptions. A search compares every enrolled face."""

    id: str
    """What results call the method."""
    calibration: Calibration = ExponentialTail()
    needs_models = False
    """Whether it runs one of the pretrained networks."""
    suits_yunet = False
    """Whether it can use the turned and covered faces that only YuNet finds."""
    knows_other_days = False
    """Whether one person's photos from other days and cameras mostly match."""
    most_photos: int | None = None
    """The largest gallery that it takes."""
    vectors: Vectors | None = None
    """None unless it has vectors that can be compared alone."""

    @abstractmethod
    def describe(self, face: AlignedFace) -> Description:
        """Return what is compared of a face: by default, an array of one shape for all faces."""

    @abstractmethod
    def compare(self, probes: Sequence[Description], templates: Templates) -> NDArray[Any]:
        """Return raw scores of shape (probes, templates). Higher is more alike.

        The array may have named fields of evidence, for the calibration to combine.
        """

    def preload(self) -> None:  # noqa: B027
        """Start loading what `describe` needs, so that this overlaps with finding the faces."""

    def template(self, description: Description) -> Templates:
        """Return a description as it is enrolled, in a stack of one."""
        return np.asarray(description)[None]

    def fit(self, templates: Templates, people: Numbers) -> Matcher[Description]:
        """Return the matcher for this gallery. One that learns returns a fitted copy."""
        return self

    def compact(self, description: Description) -> Description:
        """Return as little of a description as `compare` needs, to hold many in memory."""
        return description

    def nearest_in_cohort(self, description: Description) -> NDArray[Any]:
        """Return the evidence against the nearest made-up people, if the matcher has any."""
        return np.zeros(0)

    def details(self, probe: Description, template: Templates) -> Details:
        return Details()


class StagedMatcher[Description](Matcher[Description]):
    """A matcher whose templates a gallery stores, and that is searched from coarse to fine.

    Codes choose a shortlist, `screen` the finalists among those, and `compare` scores the
    finalists.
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
    """Of well-lit faces, most strangers lead by less, and hardly anyone enrolled."""
    reach = inf
    """What reranking seldom adds to the better of the first score and the first variant's."""

    @abstractmethod
    def code(self, description: Description) -> NDArray[np.uint8]:
        """Return bits that differ little for one person, the most discriminative first."""

    @abstractmethod
    def screen(self, probe: Description, templates: Templates) -> Floats:
        """Return a quick, rough score for each template."""

    def variants(
        self, face: Face, probe: Description, leaders: Templates, like: Framing | None
    ) -> list[Description]:
        """Return the descriptions to rerank with, the most promising first.

        `leaders` are the enrolled faces that lead so far, and `like` is the framing of the first.
        """
        return [probe]

    def look_again(self, face: Face, variants: list[Description]) -> list[Description]:
        """Return the variants, improved by what is too slow to try on every unclear face."""
        return variants

    def pose_fits(self, evidence: NDArray[Any]) -> Floats:
        """Return the evidence by which the best of a probe's `variants` is chosen for each face."""
        return evidence

    def is_well_lit(self, description: Description) -> bool:
        """Return whether the face's first scores are near those that reranking would give."""
        return False

    def is_clear(self, face: AlignedFace, template: Templates) -> bool:
        """Return whether two such faces that score as strangers do are sure to be two people."""
        return False

    def nearest_in_cohort(self, description: Description) -> NDArray[Any]:
        if not len(cohort := self.cohort()):
            return cohort
        nearest = np.argsort(-self.screen(description, cohort))[:RIVALS]
        return self.compare([description], cohort[nearest])[0]

    def vector(self, description: Description) -> Floats:
        """Return a vector whose inner product with another's is a rough score."""
        signs = np.unpackbits(self.code(description)).astype(np.float32) - 0.5
        return signs / np.linalg.norm(signs)

    def describe_again(self, face: AlignedFace, start: Floats) -> Description:
        """Return nearly `describe`, given the start of the face's `vector` at any scale."""
        return self.describe(face)

    def cohort(self) -> Templates:
        """Return made-up people, who give a face rivals in a small gallery."""
        return np.zeros(0, self.template_type)


class VectorMatcher[Description](StagedMatcher[Description]):
    """A staged matcher whose code holds an embedding, after a prefix that is a hash of it."""

    @abstractmethod
    def cosines(self, probe: Description, templates: Templates) -> Floats:
        """Return each template's cosine with the probe. The nearest people are its rivals."""

    @abstractmethod
    def screen_codes(self, probe: Description, codes: NDArray[np.uint8]) -> tuple[Floats, Floats]:
        """Return each code's cosine with the probe, and an estimate of its `screen` score."""
