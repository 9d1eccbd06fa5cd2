"""Label the eyes and nose base in `yale`, `orl` and `caltech` with dlib's 5-point predictor.

This runs in the peers' environment, as docs/data.md shows.
"""

import argparse
import csv
from collections.abc import Iterator
from pathlib import Path

import dlib
import numpy as np
from face_recognition_models import pose_predictor_five_point_model_location
from PIL import Image

COLUMNS = "file", "left_x", "left_y", "right_x", "right_y", "nose_base_x", "nose_base_y"
SETS = {"yale": ("subject*", 1), "orl": ("*/*.pgm", 1), "caltech": ("*/*.jpg", 0)}
"""Each set's files, and how often its pictures are doubled in size for the detector."""


def rows(folder: Path, pattern: str, upsamplings: int) -> Iterator[list[object]]:
    detector = dlib.get_frontal_face_detector()
    landmarks = dlib.shape_predictor(pose_predictor_five_point_model_location())
    for path in sorted(folder.glob(pattern)):
        grey = np.array(Image.open(path).convert("L"))
        # Every photo has a face, so the best box is taken even well below dlib's threshold of 0.
        boxes, scores, _ = detector.run(grey, upsamplings, -1)
        if not scores:
            raise SystemExit(f"{path}: dlib finds no face. Take the photo out of the set.")
        shape = landmarks(grey, boxes[int(np.argmax(scores))])
        # The points are two corners of the picture's right eye, two of its left, and the nose.
        points = np.array([(point.x, point.y) for point in shape.parts()], float)
        left, right = points[2:4].mean(axis=0), points[:2].mean(axis=0)
        yield [path.relative_to(folder).as_posix(), *left, *right, *points[4]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds the three sets")
    parser.add_argument("out", type=Path, help="a new folder for the three tables")
    arguments = parser.parse_args()
    tables = {name: list(rows(arguments.data / name, *SETS[name])) for name in SETS}
    arguments.out.mkdir(parents=True)
    for name, table in tables.items():
        with (arguments.out / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([COLUMNS, *table])


if __name__ == "__main__":
    main()
