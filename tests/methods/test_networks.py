"""The networks give in ncnn what OpenCV's own reading of the ONNX files gives."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from polarface import detect, models
from polarface.imaging.light import lift_face
from polarface.methods import sface
from polarface.networks import FITTED, Network, run_fitted
from polarface.networks.layers import read_layers


def run_opencv(model, picture, input_name=""):
    """Return the outputs by name."""
    network = cv2.dnn.readNetFromONNX(np.frombuffer(model, np.uint8))
    network.setInput(np.ascontiguousarray(picture[None]), input_name)
    names = network.getUnconnectedOutLayersNames()
    return {name: output for name, (output,) in zip(names, network.forward(names), strict=True)}


def check_against_opencv(model, shape, white, input_name=""):
    picture = white * np.random.default_rng(0).random(shape, np.float32)
    untouched = picture.copy()
    expected = run_opencv(model, picture, input_name)

    outputs = Network(read_layers(model), list(expected)).run(picture)
    for output, wanted in zip(outputs, expected.values(), strict=True):
        assert output.shape == wanted.shape
        np.testing.assert_allclose(output, wanted, atol=1e-4 * max(np.abs(wanted).max(), 0.1))
    np.testing.assert_array_equal(picture, untouched)


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("aligner", (1, 56, 56)),
        ("features", (1, 80, 64)),
        ("occlusion", (2, 96, 84)),
        *(("detector", (1, *size)) for size in [(15, 15), (15, 401), (107, 161), (240, 320)]),
    ],
)
def test_the_fitted_networks(name, shape):
    check_against_opencv((FITTED / f"{name}.onnx").read_bytes(), shape, 1)


@pytest.mark.parametrize("size", [(96, 96), (96, 352), (224, 160)])
def test_yunet(pretrained, size):
    check_against_opencv(models.load().detector, (3, *size), 255)


def test_sface(pretrained):
    check_against_opencv(models.load().embedder, (3, 112, 112), 255, "data")


def test_rounding_hardly_moves_an_embedding(pretrained, picture):
    face = detect(picture(1))[0].aligned
    view = 255 * lift_face(face.sample_rgb(sface.VIEW), face.grey)
    (exact,) = run_opencv(models.load().embedder, view.transpose(2, 0, 1), "data").values()
    assert sface.run_network(face) @ exact / np.linalg.norm(exact) > 0.9995


def test_threads_share_one_network():
    rng = np.random.default_rng(0)
    pictures = [rng.random(rng.integers(15, 150, 2), np.float32) for _ in range(100)]
    with ThreadPoolExecutor(8) as threads:
        outputs = list(threads.map(run_fitted, ["detector"] * len(pictures), pictures))
    for picture, output in zip(pictures, outputs, strict=True):
        np.testing.assert_array_equal(output, run_fitted("detector", picture))
