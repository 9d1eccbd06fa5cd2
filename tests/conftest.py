from pathlib import Path

import pytest
from hypothesis import settings

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder beside the checkout that holds `data` (real faces) and `tools`."""
    if not (SHARED / "data").is_dir():
        pytest.skip("real faces are not part of the project: ../shared/data is absent")
    return SHARED
