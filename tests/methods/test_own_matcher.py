import re
from pathlib import Path

import pytest

from polarface import Recognizer, UsageError

MANUAL = Path(__file__).parents[2] / "docs/method.md"


def test_the_manuals_matcher_names_people_and_not_a_stranger(put, tmp_path, monkeypatch):
    for person in range(12):
        put(tmp_path / f"people/person {person}.png", person)
    put(tmp_path / "door.jpg", 3, seed=1)
    monkeypatch.chdir(tmp_path)
    (example,) = re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    names = {}

    exec(example, names)

    (face,) = names["faces"]
    assert (face.name, face.method) == ("person 3", "edges")
    with Recognizer("staff.gallery", method=names["Edges"]()) as recognizer:
        assert recognizer.identify(put(tmp_path / "stranger.png", 50))[0].status == "unknown"


@pytest.mark.parametrize("method", ["magic", 3, object])
def test_what_is_no_matcher_is_refused(method, picture):
    with pytest.raises(UsageError, match="Choose from: fused, elastic"):
        Recognizer().identify(picture(1), method=method)
