"""Names in annotated photos and explanations are drawn in their own script."""

import shutil
import subprocess
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from polarface import Recognizer, explain
from polarface.drawing.boxes import Mark, annotated
from polarface.drawing.fonts import runs


def label(name):
    return annotated(np.zeros((200, 400), np.uint8), [Mark((20, 60, 100, 100), name)]).tobytes()


@pytest.fixture
def chinese_font():
    if not (shutil.which("fc-list") and subprocess.check_output(["fc-list", ":lang=zh"])):
        pytest.skip("fontconfig lists no font with Chinese characters")


def test_annotated_names_differ_by_their_characters(chinese_font):
    assert label("Zoë 李") != label("Zoë 王")
    assert [run.text for run in runs("Zoë 李")] == ["Zoë ", "李"]


@pytest.mark.filterwarnings("error:Glyph")
def test_the_explanation_has_every_letter(chinese_font, picture):
    with Recognizer(method="elastic") as recognizer:
        recognizer.enroll(picture(1), "李 ひ 한 \U0010fffd")
        explanation = explain(recognizer, picture(1, 1))

    assert explanation.result.status == "match"
    assert Image.open(BytesIO(explanation.png())).format == "PNG"


def test_a_letter_that_no_font_has_is_written_as_its_code():
    assert [run.text for run in runs("A\U0010fffd")] == ["A[10FFFD]"]
    assert label("\U0010fffd") != label("\U0010fffc")
