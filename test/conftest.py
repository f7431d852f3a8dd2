"""Fixtures for every part."""

from pathlib import Path

import pytest

# Before any test imports NumPy or MuJoCo, these two choose their threads and their renderer.
import eyehand  # noqa: F401
import eyehand_sim  # noqa: F401
from eyehand_core.robot import load_robot

REAL_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real measurements, which is not part of the repository."""
    if not REAL_DATA.is_dir():
        pytest.skip("the real measurements are not beside this checkout")
    return REAL_DATA


@pytest.fixture(scope="session")
def humanoid():
    return load_robot("humanoid")


@pytest.fixture
def lockstep():
    """A runner to which a test adds the nodes that it wants."""
    from eyehand.lockstep import LockStep

    with LockStep() as runner:
        yield runner
