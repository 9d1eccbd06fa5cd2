"""The default method: SFace's embedding and the elastic correlation, weighed together."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polarface import models
from polarface.arrays import Floats
from polarface.detection.face import Face
from polarface.imaging.aligned import FRAME, AlignedFace, Framing
from polarface.methods import sface
from polarface.methods.calibration import Calibration
from polarface.methods.elastic import ElasticMatcher
from polarface.methods.elastic.features import Features
from polarface.methods.elastic.templates import TEMPLATE
from polarface.methods.fused.calibration import FusedCalibration
from polarface.methods.fused.codes import CODE, compare_codes, make_codes
from polarface.methods.matcher import EmbeddingMatcher, Templates
from polarface.networks import fingerprint

_CLEAREST_LENGTH = 0.9
_FULL_COLOUR = 0.04  # the spread of chroma over brightness; everyday faces have more
_SOFT = 0.68, 0.8  # the correlation of neighbouring pixels of texture, when sharp and blurred
_MILD_LIGHT, _HARD_LIGHT = 0.3, 0.6  # the spread of `Features.light`


class FusedFeatures(NamedTuple):
    elastic: Features
    embedding: Floats
    """Of length 1."""
    degradation: float
    """How far the face resembles poor pictures of anyone: about 0.05 for a clear one."""
    greyness: float = 0.0
    """From 0, for a face in colour, to 1, for one without any."""
    softness: float = 0.0
    """From 0, for a sharp face, to 1, for a tiny or blurred one."""


@dataclass
class FusedMatcher(EmbeddingMatcher[FusedFeatures]):
    """Its evidence is the elastic matcher's, then what the faces share, and last their cosine."""

    calibration: Calibration = field(default_factory=FusedCalibration)
    elastic: ElasticMatcher = field(default_factory=ElasticMatcher)
    shape_weight: float = 2.0
    """What the similarity in shape counts for in screening, beside the cosine."""

    id = "fused"
    pretrained = True
    template_type = np.dtype(
        [
            ("elastic", TEMPLATE),
            ("embedding", "<f4", sface.SIZE),
            ("degradation", "<f2"),
            ("greyness", "<f2"),
            ("softness", "<f2"),
        ]
    )
    code_bytes = CODE.itemsize
    leaders = 1
    chance_lead = 0.07

    @cached_property
    def version(self) -> str:  # type: ignore[override]
        hashes = "".join(digest[:8] for digest in models.SHA256.values())
        return f"6-{hashes}-{fingerprint('whitening.npy')}-{self.elastic.version}"

    def preload(self) -> None:
        sface.preload()

    def describe(self, face: AlignedFace) -> FusedFeatures:
        embedding = sface.embed(face)
        length = float(np.linalg.norm(embedding))
        degradation = max(_CLEAREST_LENGTH - length, 0)
        features = self.elastic.describe(face)
        qualities = degradation, _greyness(face), _softness(features.texture)
        return FusedFeatures(features, embedding / length, *qualities)

    def template(self, description: FusedFeatures) -> Templates:
        template = np.zeros(1, self.template_type)
        template["elastic"] = self.elastic.template(description.elastic)
        template["embedding"] = description.embedding
        template["degradation"] = description.degradation
        template["greyness"] = description.greyness
        template["softness"] = description.softness
        return template

    def code(self, description: FusedFeatures) -> NDArray[np.uint8]:
        shape = self.elastic.code(description.elastic)
        return make_codes(description.embedding[None], shape[None])[0]

    def screen_codes(self, probe: FusedFeatures, codes: NDArray[np.uint8]) -> tuple[Floats, Floats]:
        cosines, shape = compare_codes(probe.embedding, self.elastic.code(probe.elastic), codes)
        return cosines, cosines + self.shape_weight * shape

    def is_distinctive(self, description: FusedFeatures) -> bool:
        return bool(description.elastic.light.std() < _HARD_LIGHT)

    def cohort(self) -> Templates:
        return self._cohort

    def screen(self, probe: FusedFeatures, templates: Templates) -> Floats:
        shape = self.elastic.screen(probe.elastic, templates["elastic"])
        return self.cosines(probe, templates) + self.shape_weight * shape

    def cosines(self, probe: FusedFeatures, templates: Templates) -> Floats:
        return templates["embedding"] @ probe.embedding

    def compare(self, probes: Sequence[FusedFeatures], templates: Templates) -> Floats:
        return np.stack([self._evidence(probe, templates) for probe in probes])

    def variants(
        self, face: Face, probe: FusedFeatures, leaders: Templates, like: Framing | None
    ) -> list[FusedFeatures]:
        poses = self.elastic.variants(face, probe.elastic, leaders["elastic"], like)
        if probe.elastic.light.std() > _MILD_LIGHT:  # a second view, with lighter shadows
            view = face.aligned.moved(poses[0].pose.seen_from(FRAME.pose)).mirrored()
            other = sface.embed(replace(view, grey=np.sqrt(view.grey)), sface.CLOSE_VIEW)
            both = probe.embedding + other / np.linalg.norm(other)
            probe = probe._replace(embedding=both / np.linalg.norm(both))
        return [probe._replace(elastic=features) for features in poses]

    def _evidence(self, probe: FusedFeatures, templates: Templates) -> Floats:
        elastic = self.elastic.compare([probe.elastic], templates["elastic"])[0]
        degradation = np.sqrt(probe.degradation * templates["degradation"])
        greyness = np.minimum(probe.greyness, templates["greyness"])
        softness = np.minimum(probe.softness, templates["softness"])
        cosines = self.cosines(probe, templates)
        return np.column_stack([elastic, degradation, greyness, softness, cosines])

    @cached_property
    def _cohort(self) -> Templates:
        """The elastic cohort. Made-up faces say nothing of real strangers' cosines."""
        templates = np.zeros(len(self.elastic.cohort()), self.template_type)
        templates["elastic"] = self.elastic.cohort()
        return templates


def _softness(texture: Floats) -> float:
    """Go by how neighbouring pixels of the finest detail correlate."""
    neighbours = np.vdot(texture[1:], texture[:-1]) + np.vdot(texture[:, 1:], texture[:, :-1])
    return float(np.interp(neighbours / (2 * np.vdot(texture, texture) + 1e-6), _SOFT, (0, 1)))


def _greyness(face: AlignedFace) -> float:
    """Go by how colour varies, so that a tinted print or an infrared frame counts as grey too."""
    if face.chroma is None:
        return 1.0
    colour = face.chroma[::4, ::4].std(axis=(0, 1)).sum() / (face.grey[::8, ::8].mean() + 0.02)
    return float(max(1 - colour / _FULL_COLOUR, 0))
