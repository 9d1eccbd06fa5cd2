"""dlib, YuNet with SFace, and OpenCV's older recognisers. This runs in their own environment.

    python peers.py enroll   PEER MODEL   [FLAGS] < photos.json
    python peers.py identify PEER MODEL   [FLAGS] < photos.json
    python peers.py describe PEER OUT.npy [FLAGS] < photos.json

The input is a JSON list of [person, path]. `identify` prints the names and the seconds it took.
`describe` writes a row for each photo, NaN where it has no face; nearer rows are more alike.
SFace reads its two networks from the folder that POLARFACE_MODELS names.
"""

import argparse
import json
import os
import sys
import time
from pathlib import Path

import numpy as np

FLAGS = {
    "--cropped": "each photo is a crop of one face",
    "--aligned": "the crops are Extended Yale B's, whose landmarks are known",
    "--equalise": "the light is hard: correct it in the way that suits the peer",
    "--middle": "take the face nearest the centre, not the largest",
}
ALIGNED_SIZE = 168, 192


class Embedder:
    """A peer that turns a face into 128 numbers, compared by Euclidean distance."""

    LENGTH = 128

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options

    def save(self, faces: list[np.ndarray], path: Path) -> None:
        np.save(path.with_suffix(".npy"), faces)

    def load(self, path: Path) -> None:
        self.gallery = np.load(path.with_suffix(".npy"))

    def nearest(self, face: np.ndarray) -> int:
        return int(np.linalg.norm(self.gallery - face, axis=1).argmin())


class Dlib(Embedder):
    """HOG detection, five landmarks, and the ResNet."""

    ALIGNED_POINTS = (150, 50), (112, 52), (18, 50), (56, 52), (84, 114)
    """The corners of the eyes and the base of the nose in Extended Yale B's crops."""

    def __init__(self, options: argparse.Namespace) -> None:
        import dlib
        import face_recognition_models as models

        super().__init__(options)
        self.dlib = dlib
        self.detect = None if options.aligned else dlib.get_frontal_face_detector()
        self.landmarks = dlib.shape_predictor(models.pose_predictor_five_point_model_location())
        self.network = dlib.face_recognition_model_v1(models.face_recognition_model_location())

    def read(self, path: str) -> np.ndarray | None:
        from PIL import Image, ImageOps

        image = Image.open(path)
        if self.options.equalise:
            image = ImageOps.equalize(image.convert("L"))
        pixels = np.array(image.convert("RGB"))
        if (shape := self.locate(pixels)) is None:
            return None
        return np.array(self.network.compute_face_descriptor(pixels, shape))

    def locate(self, pixels: np.ndarray) -> object | None:
        """Return the five landmarks of the face meant."""
        size = pixels.shape[1::-1]
        whole = self.dlib.rectangle(0, 0, *size)
        if self.options.aligned:
            scaled = np.multiply(self.ALIGNED_POINTS, np.divide(size, ALIGNED_SIZE)).round()
            points = [self.dlib.point(int(x), int(y)) for x, y in scaled]
            return self.dlib.full_object_detection(whole, points)
        # A crop is upsampled for the detector, and is itself the box if that finds nothing.
        found = list(self.detect(pixels, int(self.options.cropped)))
        if not (found := found or [whole] * self.options.cropped):
            return None
        boxes = np.array([(box.left(), box.top(), box.width(), box.height()) for box in found])
        return self.landmarks(pixels, found[choose(boxes, size, self.options.middle)])


class SFace(Embedder):
    """YuNet at full size, `alignCrop`, and SFace. Embeddings have unit length."""

    ALIGNED_POINTS = (34, 44), (128, 44), (80, 100), (43, 145), (120, 146)
    """The median of YuNet's landmarks on the frontally lit crops of Extended Yale B."""
    CONFIDENCES = 0.6, 0.3
    """The second counts only where no face reaches the first. OpenCV's default is 0.9."""

    def __init__(self, options: argparse.Namespace) -> None:
        import cv2

        super().__init__(options)
        if not (folder := os.environ.get("POLARFACE_MODELS")):
            sys.exit("Run `polarface models --to FOLDER`, and set POLARFACE_MODELS to that folder.")
        yunet = str(Path(folder, "face_detection_yunet_2023mar_int8bq.onnx"))
        sface = str(Path(folder, "face_recognition_sface_2021dec_int8bq.onnx"))
        self.cv2 = cv2
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        self.detector = cv2.FaceDetectorYN.create(yunet, "", (320, 320), min(self.CONFIDENCES))
        self.aligner = cv2.FaceRecognizerSF.create(sface, "")
        # `FaceRecognizerSF.feature` raises on this file, which lists its weights as inputs.
        self.network = cv2.dnn.readNetFromONNX(sface)

    def read(self, path: str) -> np.ndarray | None:
        pixels = self.cv2.imread(path, self.cv2.IMREAD_COLOR | self.cv2.IMREAD_IGNORE_ORIENTATION)
        if (face := self.locate(pixels)) is None:
            return None
        crop = self.aligner.alignCrop(pixels, face)
        if self.options.equalise:
            crop = lifted(crop)
        self.network.setInput(self.cv2.dnn.blobFromImage(crop, swapRB=True), "data")
        embedding = self.network.forward().ravel()
        return embedding / np.linalg.norm(embedding)

    def locate(self, pixels: np.ndarray) -> np.ndarray | None:
        """Return the face meant as a row of YuNet's: a box, five landmarks and a confidence."""
        size = pixels.shape[1::-1]
        faces = [] if self.options.aligned else self.detect(pixels)
        if len(faces):
            return faces[choose(faces, size, self.options.middle)]
        if not self.options.cropped:
            return None
        points = np.multiply(self.ALIGNED_POINTS, np.divide(size, ALIGNED_SIZE))
        return np.float32([0, 0, *size, *points.ravel(), 1])

    def detect(self, pixels: np.ndarray) -> np.ndarray:
        if self.options.equalise:
            pixels = lifted(pixels)
        margin = max(pixels.shape) // 2 if self.options.cropped else 0
        if margin:
            pixels = self.cv2.copyMakeBorder(pixels, *[margin] * 4, self.cv2.BORDER_CONSTANT)
        self.detector.setInputSize(pixels.shape[1::-1])
        _, faces = self.detector.detect(pixels)
        if faces is None:
            return np.empty((0, 15))
        faces[:, np.r_[0:2, 4:14]] -= margin
        sure = faces[:, -1] >= max(self.CONFIDENCES)
        return faces[sure] if sure.any() else faces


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
        from PIL import Image

        cv2, grey = self.cv2, np.array(Image.open(path).convert("L"))
        if not self.options.cropped:
            boxes = self.cascade.detectMultiScale(cv2.equalizeHist(grey), 1.1, 3, minSize=(60, 60))
            if not len(boxes):
                return None
            x, y, width, height = boxes[choose(boxes, grey.shape[::-1], self.options.middle)]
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


PEERS = {
    "dlib": Dlib,
    "SFace": SFace,
    **dict.fromkeys(("LBPHFace", "FisherFace", "EigenFace"), OpenCv),
}


def choose(boxes: np.ndarray, size: tuple[int, int], middle: bool) -> int:
    """Return the index of the largest or the middle face, among rows of x, y, width and height."""
    corners, sides = boxes[:, :2], boxes[:, 2:4]
    if middle:
        return int(np.linalg.norm(2 * corners + sides - size, axis=1).argmin())
    return int(sides.prod(axis=1).argmax())


def lifted(pixels: np.ndarray) -> np.ndarray:
    """Take the brightest value to white, then apply a gamma of 0.5.

    On the hard-light sets of seed 0, YuNet and SFace did better with this than with a gamma fitted
    to the median, and YuNet better than with equalisation.
    """
    return np.uint8(255 * np.sqrt(pixels / max(pixels.max(), 1)))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("action", choices=("enroll", "identify", "describe"))
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("file", type=Path)
    for flag, meaning in FLAGS.items():
        parser.add_argument(flag, action="store_true", help=meaning)
    options = parser.parse_args()
    if options.action == "describe" and not issubclass(PEERS[options.peer], Embedder):
        parser.error(f"{options.peer} has no embedding to describe a face with")
    photos = json.load(sys.stdin)
    peer = PEERS[options.peer](options)
    faces = (peer.read(path) for _, path in photos)
    names_file = options.file.with_suffix(".json")

    if options.action == "describe":
        missing = np.full(Embedder.LENGTH, np.nan)
        np.save(options.file, np.float32([missing if face is None else face for face in faces]))
    elif options.action == "enroll":
        pairs = zip(photos, faces, strict=True)
        found = [(name, face) for (name, _), face in pairs if face is not None]
        peer.save([face for _, face in found], options.file)
        names_file.write_text(json.dumps([name for name, _ in found]))
    else:
        names = json.loads(names_file.read_text())
        peer.load(options.file)
        start = time.perf_counter()
        answers = [None if face is None else names[peer.nearest(face)] for face in faces]
        json.dump({"names": answers, "seconds": time.perf_counter() - start}, sys.stdout)


if __name__ == "__main__":
    main()
