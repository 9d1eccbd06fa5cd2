import json

from PIL import Image

from polarface.cli import main
from polarface.networks import FITTED


def test_the_demo_names_its_people_and_not_its_stranger(tmp_path, capsys, without_models):
    for _ in range(2):  # a second run finds the first one's files
        assert main(["demo", "--out", str(tmp_path), "--format", "json"]) == 0
        rows, messages = capsys.readouterr()
        assert messages.startswith("18 of 18")  # and no warning about the models
        assert messages.count("\n") == 1
    lines = [json.loads(line) for line in rows.splitlines()]

    assert [line["status"] for line in lines] == ["match"] * 15 + ["unknown"] * 3
    assert all(line["name"] in line["path"] for line in lines[:15])
    with Image.open(tmp_path / "contact-sheet.png") as sheet:
        assert sheet.convert("L").entropy() > 4


def test_all_that_is_fitted_takes_at_most_5_mb():
    assert 0 < sum(file.stat().st_size for file in FITTED.iterdir()) <= 5_000_000
