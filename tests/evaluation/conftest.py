import pytest


@pytest.fixture
def album(tmp_path, put):
    """Four people with three photos each."""
    for person, name in enumerate(("ann", "bob", "cat", "dan"), start=1):
        for seed in range(3):
            put(tmp_path / "album" / name / f"{seed}.png", person, seed)
    return tmp_path / "album"
