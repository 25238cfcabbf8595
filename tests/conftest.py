from pathlib import Path

import pytest

DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of other people's data, which is not part of the project."""
    if not DATA.is_dir():
        pytest.skip("the reference data is not in ../shared/data")
    return DATA
