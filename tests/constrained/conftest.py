import pytest

from pecvel.core import storage
from sky import small_map


@pytest.fixture(scope="session")
def map_file(tmp_path_factory):
    storage.write(small_map()[0], path := tmp_path_factory.mktemp("constraining") / "map.nc")
    return path
