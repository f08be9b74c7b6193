from pathlib import Path

import pytest
from backports import tarfile

SETS = sorted(path for path in Path(__file__).with_name("sets").iterdir() if path.is_dir())


@pytest.fixture(scope="module", params=SETS, ids=lambda path: path.name)
def release(request):
    """The directory of one release's fixtures and lists."""
    return request.param


@pytest.fixture(scope="module")
def unpack(release, tmp_path_factory):
    def copy(name):
        directory = tmp_path_factory.mktemp(name)
        with tarfile.open(release / f"{name}.tar.xz") as tar:
            tar.extractall(directory, filter="tar")  # a home has links to its datasets, which "data" would refuse
        return directory

    return copy
