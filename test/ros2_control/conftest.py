"""These tests need an installed ros2_control, and run on the wall clock: docs/ros2_control.md."""

import runpy
from pathlib import Path

import pytest
from ament_index_python import get_resources

NEEDED_PACKAGES = {
    "controller_manager",
    "forward_command_controller",
    "joint_state_broadcaster",
    "joint_trajectory_controller",
    "ros2launch",
    "ros2topic",
}


@pytest.fixture
def mock_robots(tmp_path, monkeypatch):
    """The names in mock_robots.py, which can be imported only beside ros2_control."""
    # The index refuses to be read without this variable, which only a sourced ROS 2 sets.
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path), prepend=":")
    if missing := NEEDED_PACKAGES - get_resources("packages").keys():
        pytest.skip(f"ros2_control is not installed: there is no {', '.join(sorted(missing))}")
    return runpy.run_path(str(Path(__file__).with_name("mock_robots.py")))


@pytest.fixture
def mock_arm(mock_robots, tmp_path):
    """A function that takes the controllers' rate, and gives a `MockArm` that is yet to start."""
    return lambda rate=100, **options: mock_robots["MockArm"](tmp_path, rate, **options)


@pytest.fixture
def mock_delta(mock_robots, tmp_path):
    return mock_robots["MockDelta"](tmp_path, rate=1000)
