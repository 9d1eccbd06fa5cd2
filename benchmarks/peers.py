"""dlib and OpenCV's recognisers. This runs in their own environment, without polarface.

    python peers.py enroll   PEER MODEL [--cropped] [--aligned] [--equalise] < photos.json
    python peers.py identify PEER MODEL ... < photos.json

The input is a JSON list of [person, path]. `identify` prints the names and the seconds it took.
"""

import argparse
import json
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

ALIGNED_POINTS = (150, 50), (112, 52), (18, 50), (56, 52), (84, 114)
"""Where dlib's five landmarks lie in Extended Yale B's crops."""


class Dlib:
    """HOG detection, five landmarks, and the ResNet."""

    def __init__(self, options: argparse.Namespace) -> None:
        import dlib
        import face_recognition_models as models

        self.dlib, self.options = dlib, options
        self.detect = None if options.aligned else dlib.get_frontal_face_detector()
        self.landmarks = dlib.shape_predictor(models.pose_predictor_five_point_model_location())
        self.network = dlib.face_recognition_model_v1(models.face_recognition_model_location())

    def read(self, path: str) -> np.ndarray | None:
        image = Image.open(path)
        if self.options.equalise:
            image = ImageOps.equalize(image.convert("L"))
        pixels = np.array(image.convert("RGB"))
        whole = self.dlib.rectangle(0, 0, *image.size)
        # A crop is upsampled for the detector, and is itself the box if that finds nothing.
        boxes = list(self.detect(pixels, int(self.options.cropped))) if self.detect else []
        boxes = boxes or [whole] * self.options.cropped
        if not boxes:
            return None
        if self.options.aligned:
            scaled = np.multiply(ALIGNED_POINTS, np.divide(image.size, (168, 192))).round()
            points = [self.dlib.point(int(x), int(y)) for x, y in scaled]
            shape = self.dlib.full_object_detection(whole, points)
        else:
            shape = self.landmarks(pixels, max(boxes, key=lambda box: box.area()))
        return np.array(self.network.compute_face_descriptor(pixels, shape))

    def save(self, faces: list[np.ndarray], path: Path) -> None:
        np.save(path.with_suffix(".npy"), faces)

    def load(self, path: Path) -> None:
        self.gallery = np.load(path.with_suffix(".npy"))

    def nearest(self, face: np.ndarray) -> int:
        return int(np.linalg.norm(self.gallery - face, axis=1).argmin())


class OpenCv:
    """The `alt2` cascade, an equalised 84×96 crop, and one of `cv2.face` with its defaults."""

    def __init__(self, options: argparse.Namespace) -> None:
        import cv2

        self.cv2, self.options = cv2, options
        self.model = getattr(cv2.face, f"{options.peer}Recognizer").create()
        if not options.cropped:
            file = cv2.data.haarcascades + "haarcascade_frontalface_alt2.xml"
            self.cascade = cv2.CascadeClassifier(file)

    def read(self, path: str) -> np.ndarray | None:
        cv2, grey = self.cv2, np.array(Image.open(path).convert("L"))
        if not self.options.cropped:
            boxes = self.cascade.detectMultiScale(cv2.equalizeHist(grey), 1.1, 3, minSize=(60, 60))
            if not len(boxes):
                return None
            x, y, width, height = max(boxes, key=lambda box: box[2])
            grey = grey[y : y + height, x : x + width]
        return cv2.equalizeHist(cv2.resize(grey, (84, 96), interpolation=cv2.INTER_AREA))

    def save(self, faces: list[np.ndarray], path: Path) -> None:
        labels = list(range(len(faces)))
        if self.options.peer == "FisherFace":  # it needs two pictures a person
            faces, labels = faces + [face[:, ::-1].copy() for face in faces], labels * 2
        self.model.train(faces, np.array(labels))
        self.model.write(str(path.with_suffix(".yml")))

    def load(self, path: Path) -> None:
        self.model.read(str(path.with_suffix(".yml")))

    def nearest(self, face: np.ndarray) -> int:
        return self.model.predict(face)[0]


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("action", choices=("enroll", "identify"))
    parser.add_argument("peer", choices=("dlib", "LBPHFace", "FisherFace", "EigenFace"))
    parser.add_argument("model", type=Path)
    for flag in "--cropped", "--aligned", "--equalise":
        parser.add_argument(flag, action="store_true")
    options = parser.parse_args()
    photos = json.load(sys.stdin)
    peer = (Dlib if options.peer == "dlib" else OpenCv)(options)
    names_file = options.model.with_suffix(".json")

    if options.action == "enroll":
        faces = [(name, face) for name, path in photos if (face := peer.read(path)) is not None]
        peer.save([face for _, face in faces], options.model)
        names_file.write_text(json.dumps([name for name, _ in faces]))
        return
    names = json.loads(names_file.read_text())
    peer.load(options.model)
    start = time.perf_counter()
    faces = (peer.read(path) for _, path in photos)
    answers = [None if face is None else names[peer.nearest(face)] for face in faces]
    json.dump({"names": answers, "seconds": time.perf_counter() - start}, sys.stdout)


if __name__ == "__main__":
    main()
