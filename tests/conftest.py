import os

import pytest

pytest.register_assert_rewrite("client", "oracle")
# Each S3 client is given its endpoint and its keys, and must look for no others.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

from client import Lake  # noqa: E402
from oracle import Pair  # noqa: E402
from postgres import Postgres  # noqa: E402
from s3 import S3  # noqa: E402
from shared import Sharing  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--shared", action="store_true", help="keep the tests' lakes in PostgreSQL and S3")


def pytest_runtest_setup(item):
    if item.config.getoption("shared") and item.get_closest_marker("embedded"):
        pytest.skip("it needs its lake in a folder")


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with S3(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture(scope="session", autouse=True)
def store(request):
    with pytest.MonkeyPatch.context() as patch:
        if request.config.getoption("shared"):
            Sharing(*map(request.getfixturevalue, ("postgres", "s3")), patch).take_over(patch)
        yield


@pytest.fixture
def lake(tmp_path):
    with Lake(tmp_path / "lake") as lake:
        yield lake


@pytest.fixture
def pair(tmp_path):
    with Pair(tmp_path / "lake") as pair:
        yield pair
