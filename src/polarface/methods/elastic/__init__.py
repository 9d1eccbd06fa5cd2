"""Elastic local correlation: the built-in method, which needs no download."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from polarface.arrays import Floats
from polarface.detection.aligner import align
from polarface.detection.face import Face
from polarface.imaging.aligned import FRAME, AlignedFace, Framing
from polarface.methods.calibration import evidence_of
from polarface.methods.elastic.bands import Band, against_chance, similarity
from polarface.methods.elastic.calibration import ElasticCalibration, light_weights
from polarface.methods.elastic.features import SHAPE, TEXTURE, Features, extract_features
from polarface.methods.elastic.registration import refine
from polarface.methods.elastic.sensor import is_fixed_pattern
from polarface.methods.elastic.templates import (
    CODE_BYTES,
    LEVELS,
    TEMPLATE,
    load_cohort,
    make_code,
    make_template,
)
from polarface.methods.matcher import Details, StagedMatcher, Templates
from polarface.networks import fingerprint

_TEXTURE_CHANCE, _SHAPE_CHANCE = 1.2, 0.25
"""How well a block fits the nearest of the cohort."""
_ABOVE_CHANCE, _SAME_SHAPE = 1.4, 0.68
"""A texture that fits better is checked for a sensor's pattern, but not with such a shape."""
_SETTLED = 1.0
"""Registration stops after a step that moves the blocks by fewer pixels than this."""
_MIDDLE = np.pad(np.ones((5, 5), bool), ((1, 2), (1, 1))).ravel()
"""The texture blocks from the eyes to the mouth. The others may lie beyond a tight crop."""
_MOST_HIDDEN = 0.1
"""Two faces that both have more of their middle hidden are not registered."""
_UNDER = np.ravel_multi_index(
    np.ix_([0, 0, 1, 2, 3, 4, 5, 6, 7, 7], [0, 1, 2, 3, 3, 4, 5, 6]), TEXTURE.grid
).ravel()
"""The texture block that is nearest to each shape block."""


@dataclass
class ElasticMatcher(StagedMatcher[Features]):
    """Correlates two bands block by block. The probe's blocks shift, so scores are directional."""

    calibration: ElasticCalibration = field(default_factory=ElasticCalibration)
    texture: Band = TEXTURE
    texture_weight: float = 0.25
    shape_weight: float = 0.1
    """With `texture_weight`, it puts a photo's score with itself near 1."""
    occlusion_range: tuple[float, float] = 0.2, 0.3
    """A block counts in full below this much occlusion in both faces, and not at all above."""
    registration_steps: int = 2
    """The most times that a pose is corrected towards an enrolled face."""
    mirror_from_yaw: float = 12
    """A head that is turned further is also tried mirrored: its near half fills in for the far."""
    try_framing: bool = True
    """Whether a cropped photo is also tried framed just as the leader's was."""

    id = "elastic"
    template_type = TEMPLATE
    code_bytes = CODE_BYTES

    @cached_property
    def version(self) -> str:  # type: ignore[override]
        return "3-" + fingerprint("aligner.onnx", "features.onnx", "occlusion.onnx", "patterns.npy")

    def describe(self, face: AlignedFace) -> Features:
        yaw = align(face.grey, FRAME.pose)[0].yaw if face.yaw is None else face.yaw
        return extract_features(face.grey, replace(FRAME.pose, yaw=yaw))

    def template(self, description: Features) -> Templates:
        return make_template(description)

    def code(self, description: Features) -> NDArray[np.uint8]:
        return make_code(description)

    def compact(self, description: Features) -> Features:
        shape, texture = description.shape.astype("f2"), description.texture.astype("f2")
        return description._replace(shape=shape, texture=texture, view=np.empty(0, np.float32))

    def cohort(self) -> Templates:
        return load_cohort()

    def screen(self, probe: Features, templates: Templates) -> Floats:
        """Return the similarity in shape, from 0 to 1."""
        return similarity(_shape_fits(probe, templates))

    def compare(self, probes: Sequence[Features], templates: Templates) -> NDArray[np.void]:
        return np.stack([evidence_of(**self.evidence(probe, templates)) for probe in probes])

    def pose_fits(self, evidence: NDArray[np.void]) -> Floats:
        return evidence["similarity"]

    def variants(
        self, face: Face, probe: Features, leaders: Templates, like: Framing | None
    ) -> list[Features]:
        registered = (self.registered(face, probe, leader) for leader in leaders[:, None])
        others = [*(each for each in registered if each is not probe), probe]
        if self.try_framing and (framed := face.framed_as(like)):
            others.append(self.describe(framed))
        if abs(face.pose.yaw) > self.mirror_from_yaw:
            others.append(self.describe(face.aligned.mirrored()))
        return [other._replace(light=probe.light) for other in others]

    def details(self, probe: Features, template: Templates) -> Details:
        cosines = self.texture.cosines(probe.texture, template["texture"] / np.float32(LEVELS))
        blocks, margin = self.texture.fits(cosines).reshape(self.texture.grid), self.texture.reach
        return Details(None, blocks, probe.view[margin:-margin, margin:-margin])

    def registered(self, face: Face, probe: Features, template: Templates) -> Features:
        """Return the features at the pose at which the face best fits this enrolled one."""
        if self._shared_occlusion(probe, template)[_MIDDLE].mean() > _MOST_HIDDEN:
            return probe  # lining up a shared pattern would help a stranger
        blocks = template["texture"].astype(np.float32)
        for _ in range(self.registration_steps):
            cosines = against_chance(self.texture.cosines(probe.texture, blocks))
            trust = 1 - self._shared_occlusion(probe, template)[:, 0]
            pose, moved = refine(probe.pose, self.texture.smoothed(cosines[..., 0]).T, trust)
            probe = extract_features(face.aligned.grey, pose)
            if moved < _SETTLED:
                break
        return probe

    def evidence(self, probe: Features, templates: Templates) -> dict[str, Floats]:
        cosines = self.texture.cosines(probe.texture, templates["texture"].astype(np.float32))
        cosines = against_chance(cosines)
        shared, shape_fits = self._shared_occlusion(probe, templates), _shape_fits(probe, templates)
        fits = self.texture.fits(cosines)
        texture = similarity(fits, shared, _TEXTURE_CHANCE)
        shape = similarity(shape_fits, shared[_UNDER], _SHAPE_CHANCE)
        for face in np.flatnonzero((texture > _ABOVE_CHANCE) & (shape < _SAME_SHAPE)):
            blocks = self.texture.at_best_shifts(probe.texture, cosines[..., face])
            weights = np.maximum(fits[:, face] ** 2 - _TEXTURE_CHANCE**2, 0)
            if is_fixed_pattern(probe, blocks, templates[face], weights):
                texture[face] = _TEXTURE_CHANCE
        return {
            "similarity": self.texture_weight * texture + self.shape_weight * shape,
            "light_weight": light_weights(probe.light, templates["light"]),
            "shape_similarity": similarity(shape_fits),
            "shared_occlusion": shared.mean(axis=0),
        }

    def _shared_occlusion(self, probe: Features, templates: Templates) -> Floats:
        """Return (blocks, faces): from 0, where a block counts in full, to 1, where it does not."""
        both = self.texture.smoothed(np.sqrt(probe.occlusion * templates["occlusion"]).T)
        low, high = self.occlusion_range
        return np.clip((both - low) / (high - low), 0, 1)


def _shape_fits(probe: Features, templates: Templates) -> Floats:
    cosines = SHAPE.cosines(probe.shape, templates["shape"].astype(np.float32))
    return SHAPE.fits(cosines) / np.float32(LEVELS)
