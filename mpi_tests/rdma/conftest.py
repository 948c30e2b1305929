"""These tests change the machine's network, so they run only inside scripts/rdma-guest."""

import os

import pytest
from softroce import Wire


@pytest.fixture(scope="session")
def cable():
    if "RDMA_GUEST" not in os.environ:
        pytest.skip("needs the emulated machine of ./dev test rdma")
    return Wire()


@pytest.fixture
def wire(cable):
    cable.reset(loss=0)
    return cable


@pytest.fixture(params=[0, 1], ids=["clean", "lossy"])
def any_wire(request, cable):
    """Also with 1% of the packets lost, each way."""
    cable.reset(loss=request.param)
    return cable
