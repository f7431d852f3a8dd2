"""Fixtures for every part."""

from pathlib import Path

import pytest

# Before any test imports NumPy or MuJoCo, these two choose their threads and their renderer.
import eyehand  # noqa: F401
import eyehand_sim  # noqa: F401
from eyehand_core.errors import RunError
from eyehand_core.robot import load_robot

REAL_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def pytest_runtest_setup(item):
    """Skip what needs Gazebo where there is none, unless it has been asked for by name."""
    if item.get_closest_marker("gazebo") and item.config.option.markexpr != "gazebo":
        from eyehand_sim.gazebo.process import find_gazebo

        try:
            find_gazebo()
        except RunError as error:
            pytest.skip(str(error))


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
    from eyehand.runtime.lockstep import LockStep

    with LockStep() as runner:
        yield runner
