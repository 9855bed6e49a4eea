import pytest

pytest.register_assert_rewrite("checks")

from jvm import Jvm  # noqa: E402
from shared import Sharing  # noqa: E402
from spark_server import Spark  # noqa: E402


@pytest.fixture(scope="session")
def jvm(tmp_path_factory):
    with Jvm(tmp_path_factory.mktemp("jvm")) as jvm:
        yield jvm


@pytest.fixture
def sharing(postgres, s3, monkeypatch):
    return Sharing(postgres, s3, monkeypatch)


@pytest.fixture(scope="session")
def spark(tmp_path_factory, s3):
    with Spark(tmp_path_factory.mktemp("spark"), s3) as server:
        yield server
