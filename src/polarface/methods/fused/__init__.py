"""The default method: SFace's embedding and the elastic correlation, weighed together."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polarface import models as models
from polarface.arrays import Floats
from polarface.detection.face import Face
from polarface.imaging.aligned import FRAME, AlignedFace, Framing
from polarface.methods import sface
from polarface.methods.calibration import Calibration as Calibration
from polarface.methods.calibration import evidence_of
from polarface.methods.elastic import ElasticMatcher
from polarface.methods.elastic.features import Features
from polarface.methods.elastic.templates import TEMPLATE as TEMPLATE
from polarface.methods.embedding import EmbeddingMatcher
from polarface.methods.fused.calibration import FusedCalibration, fitted_weights
from polarface.methods.matcher import Details, Templates, VectorMatcher
from polarface.networks import fingerprint as fingerprint

_SHAPE_BYTES = 64  # the start of the elastic code, which covers the middle of the face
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
class FusedMatcher(VectorMatcher[FusedFeatures]):
    """Wraps an embedding matcher and an elastic one."""

    embedding: EmbeddingMatcher = field(default_factory=sface.matcher)
    elastic: ElasticMatcher = field(default_factory=ElasticMatcher)
    weights: dict[str, float] = field(default_factory=fitted_weights)
    shape_weight: float = 2.0
    """What the similarity in shape counts for in screening, beside the cosine."""

    id = "fused"
    needs_models = suits_yunet = knows_other_days = True
    leaders = 1
    chance_lead = 0.07

    def __post_init__(self) -> None:
        self.calibration = FusedCalibration(self.weights, self.elastic.calibration)
        self.code_bytes = self.embedding.code_bytes + _SHAPE_BYTES
        qualities = [(name, "<f2") for name in ("degradation", "greyness", "softness")]
        elastic, embedding = self.elastic.template_type, self.embedding.template_type["embedding"]
        self.template_type = np.dtype([("elastic", elastic), ("embedding", embedding), *qualities])

    @cached_property
    def version(self) -> str:  # type: ignore[override]
        return f"6-{self.embedding.version}-{self.elastic.version}"

    def preload(self) -> None:
        sface.preload()

    def describe(self, face: AlignedFace) -> FusedFeatures:
        embedding = self.embedding.embed(face)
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
        shape = self.elastic.code(description.elastic)[:_SHAPE_BYTES]
        return np.concatenate([self.embedding.code(description.embedding), shape])

    def screen_codes(self, probe: FusedFeatures, codes: NDArray[np.uint8]) -> tuple[Floats, Floats]:
        cosines, _ = self.embedding.screen_codes(probe.embedding, codes)
        own = self.elastic.code(probe.elastic)[:_SHAPE_BYTES].view(np.uint64)
        differing = np.bitwise_count(codes[:, -_SHAPE_BYTES:].view(np.uint64) ^ own)
        shape = 1 - differing.sum(axis=1, dtype=np.float32) / (8 * _SHAPE_BYTES)
        return cosines, cosines + self.shape_weight * shape

    def is_distinctive(self, description: FusedFeatures) -> bool:
        return bool(description.elastic.light.std() < _HARD_LIGHT)

    def cohort(self) -> Templates:
        return self._cohort

    def screen(self, probe: FusedFeatures, templates: Templates) -> Floats:
        shape = self.elastic.screen(probe.elastic, templates["elastic"])
        return self.cosines(probe, templates) + self.shape_weight * shape

    def cosines(self, probe: FusedFeatures, templates: Templates) -> Floats:
        return self.embedding.cosines(probe.embedding, templates)

    def compare(self, probes: Sequence[FusedFeatures], templates: Templates) -> NDArray[np.void]:
        return np.stack([self._evidence(probe, templates) for probe in probes])

    def pose_fits(self, evidence: NDArray[np.void]) -> Floats:
        return self.elastic.pose_fits(evidence)

    def details(self, probe: FusedFeatures, template: Templates) -> Details:
        blocks = self.elastic.details(probe.elastic, template["elastic"])
        return blocks._replace(cosine=self.cosines(probe, template).item())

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

    def _evidence(self, probe: FusedFeatures, templates: Templates) -> NDArray[np.void]:
        return evidence_of(
            **self.elastic.evidence(probe.elastic, templates["elastic"]),
            shared_degradation=np.sqrt(probe.degradation * templates["degradation"]),
            shared_greyness=np.minimum(probe.greyness, templates["greyness"]),
            shared_softness=np.minimum(probe.softness, templates["softness"]),
            cosine=self.cosines(probe, templates),
        )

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
