"""The hard-light sets, made from the crops of Extended Yale B. docs/data.md has the recipe."""

import re
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

NOSE = 84, 100
"""The point of a crop about which it is turned and scaled."""
SCENE_SIZE = 480, 360
SUBSET_ANGLES = 12.01, 25.01, 51.9, 78.0
"""The angles between lamp and camera, in degrees, that part the five lighting subsets."""

Picture = NDArray[np.uint8]


def hard_light_pictures(crops: Path, seed: int, share: float) -> Iterator[tuple[Path, Picture]]:
    """Yield each picture with its path, SET/PERSON/sSUBSET_LIGHT.png.

    One generator serves all of them, so the order of the draws is part of the recipe.
    """
    rng = np.random.default_rng(seed)
    for source in sorted(crops.glob("*/*A[+-]*E[+-]*.pgm")):
        light = source.stem[source.stem.rindex("A") :]
        direction = np.radians([int(angle) for angle in re.findall(r"[+-]\d+", light)])
        off_axis = np.degrees(np.arccos(np.cos(direction).prod()))
        subset = 1 + sum(off_axis >= limit for limit in SUBSET_ANGLES)
        file = Path(source.parent.name, f"s{subset}_{light}.png")
        crop = cv2.imread(str(source), cv2.IMREAD_GRAYSCALE)
        if off_axis == 0:
            yield "gallery" / file, crop
            yield "scene-gallery" / file, _paste(crop, _wall(rng), _motion(rng, shift=40))
        elif subset > 1 and rng.random() < share:
            yield "crops" / file, crop
            yield "tilted" / file, _tilt(crop, _motion(rng, 8, (20, 0.8, 1.2)))
            yield "scenes" / file, _paste(crop, _wall(rng), _motion(rng, 40, (15, 0.85, 1.2)))


def _motion(
    rng: Generator, shift: float, limits: tuple[float, float, float] | None = None
) -> NDArray[np.float64]:
    """Return a random 2 × 3 similarity. `limits` are the largest tilt and the range of scales."""
    angle, scale = 0.0, 1.0
    if limits:
        angle, scale = rng.uniform((-limits[0], limits[1]), (limits[0], limits[2]))
    return _shifted(cv2.getRotationMatrix2D(NOSE, angle, scale), rng.uniform(-shift, shift, 2))


def _shifted(motion: NDArray[np.float64], offset: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.column_stack([motion[:, :2], motion[:, 2] + offset])


def _tilt(crop: Picture, motion: NDArray[np.float64]) -> Picture:
    height, width = crop.shape
    return cv2.warpAffine(
        crop, motion, (width, height), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE
    )


def _wall(rng: Generator) -> NDArray[np.float32]:
    """Return smooth blotches of mean 0.7 and deviation 0.3, as shares of a face's brightness."""
    noise = cv2.GaussianBlur(rng.random(SCENE_SIZE[::-1], np.float32), None, 12)
    return (0.7 + 0.3 * (noise - noise.mean()) / noise.std()).clip(min=0)


def _paste(crop: Picture, wall: NDArray[np.float32], motion: NDArray[np.float64]) -> Picture:
    """Lay the crop over the middle of the wall, with a soft edge."""
    motion = _shifted(motion, np.multiply(SCENE_SIZE, 0.5) - NOSE)
    face = cv2.warpAffine(np.float32(crop), motion, SCENE_SIZE, borderMode=cv2.BORDER_REPLICATE)
    outline = cv2.warpAffine(np.ones_like(crop, np.float32), motion, SCENE_SIZE)
    behind = wall * crop.mean()
    blend = behind + cv2.GaussianBlur(outline, None, 2) * (face - behind)
    return blend.round().clip(0, 255).astype(np.uint8)
