"""dlib's network on aligned faces: pictures on stdin, embeddings on stdout. It runs as a peer."""

import sys

import cv2
import dlib
import face_recognition_models as models
import numpy as np

# dlib's chips are 150 pixels wide, with the eyes 52.6 apart at a height of 47.
ZOOM = 52.6 / 37
TO_CHIP = np.array([[ZOOM, 0, 74 - 55.5 * ZOOM], [0, ZOOM, 47 - 52.7 * ZOOM]])

network = dlib.face_recognition_model_v1(models.face_recognition_model_location())
while content := sys.stdin.buffer.read(112 * 112 * 3):
    picture = np.frombuffer(content, np.uint8).reshape(112, 112, 3)
    chip = cv2.warpAffine(picture, TO_CHIP, (150, 150), borderMode=cv2.BORDER_REPLICATE)
    sys.stdout.buffer.write(np.array(network.compute_face_descriptor(chip), np.float32).tobytes())
    sys.stdout.buffer.flush()
