import os

import pytest

pytest.register_assert_rewrite("client", "oracle")

from client import Lake  # noqa: E402
from oracle import Pair  # noqa: E402
from sales import SALES  # noqa: E402


@pytest.fixture
def lake(tmp_path):
    with Lake(tmp_path / "lake") as lake:
        yield lake


@pytest.fixture
def pair(tmp_path):
    with Pair(tmp_path / "lake") as pair:
        yield pair


@pytest.fixture(scope="module")
def shared_pair(tmp_path_factory):
    """For the tests of one file that only read, or that write under names of their own."""
    with Pair(tmp_path_factory.mktemp("shared") / "lake") as pair:
        yield pair


@pytest.fixture
def shop(pair):
    pair.create("sales", SALES)
    return pair


@pytest.fixture
def seed():
    """Of the random tests. Set MIRRORLAKE_SEED to explore further; a failing test shows the seed in its output."""
    seed = int(os.environ.get("MIRRORLAKE_SEED", "1"))
    print(f"MIRRORLAKE_SEED={seed}")
    return seed
