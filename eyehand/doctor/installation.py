"""Checks of what is installed. They need no ROS, since its absence is one of their findings."""

import ctypes.util
import importlib
import importlib.util
import os
import shutil
from collections.abc import Iterator

from eyehand.doctor.findings import Finding, error, note, ok
from eyehand.doctor.real_time import check_real_time
from eyehand.runtime.graph import executable_nodes
from eyehand_core.errors import InputError, RunError
from eyehand_core.paths import package_share

REBUILD = "build eyehand again, without EYEHAND_INTERFACES=off; see docs/install.md"
# A module, a name that tells it from an unrelated module of that name, and its package on PyPI.
LIBRARIES = (
    ("numpy", "ndarray", "numpy"),
    ("scipy.optimize", "least_squares", "scipy"),
    ("numba", "njit", "numba"),
    ("cv2", "aruco", "opencv-python-headless"),
    ("pinocchio", "buildModelFromXML", "pin"),
    ("coal", "distance", "coal"),
    ("daqp", "solve", "daqp"),
    ("xacro", "process_file", "xacro"),
    ("rosbags.typesys", "get_typestore", "rosbags"),
)
# A module, such a name, what needs the module, and how to get it.
OPTIONAL = (
    ("mujoco", "MjSpec", "a simulation", "pip install mujoco"),
    ("launch_ros.actions", "Node", "ros2 launch", "install ROS 2 Jazzy or Kilted"),
    ("control_msgs.action", "ParallelGripperCommand", "a gripper action", "install control_msgs"),
    (
        "controller_manager_msgs.msg",
        "ControllerManagerActivity",
        "a robot on ros2_control",
        "install or update controller_manager_msgs",
    ),
)
LONGEST_CAUSE = 200  # Characters.


def check_installation() -> Iterator[Finding]:
    """Yield a finding for each thing that eyehand needs or can use."""
    yield from _check_libraries()
    yield from _check_ros()
    yield from _check_optional()


def has_ros() -> bool:
    """Return whether nodes can run."""
    fault = _import_fault("rclpy", "init") or _import_fault("eyehand_msgs.msg", "BallTracks")
    return not fault


def _check_libraries() -> list[Finding]:
    advice = "beside Jazzy, keep to requirements/ros.txt and to its NumPy 1.26"
    errors = []
    for module, name, package in LIBRARIES:
        if fault := _import_fault(module, name):
            errors.append(error(package, fault, f"pip install {package}; {advice}"))
    return errors or [ok("libraries", f"all {len(LIBRARIES)} load")]


def _check_optional() -> Iterator[Finding]:
    for module, name, use, fix in OPTIONAL:
        package = module.partition(".")[0]
        if fault := _import_fault(module, name):
            yield note(package, f"{fault}; only {use} needs it", fix)
        else:
            yield ok(package, "loads")
    if not _import_fault("mujoco", "MjSpec"):  # Gazebo's worlds are made from its models.
        yield _check_gazebo()
    if not ctypes.util.find_library("OSMesa"):
        yield note("OSMesa", "missing; simulated cameras need it", "apt-get install libosmesa6")
    if not shutil.which("rviz2"):
        yield note("rviz2", "missing; rviz:=true needs it", "install ROS 2's rviz2")


def _check_ros() -> Iterator[Finding]:
    if fault := _import_fault("rclpy", "init"):
        fix = "source ROS 2's setup.bash, or without ROS 2: pip install 'eyehand[standalone]'"
        yield error("rclpy", fault, fix)
        return
    if fault := _import_fault("rclpy.experimental", "EventsExecutor"):
        yield error("rclpy", f"too old: {fault}", "update to rclpy 7.1.4 (Jazzy) or later")
    else:
        from rclpy.utilities import get_rmw_implementation_identifier

        yield ok("rclpy", f"on {get_rmw_implementation_identifier()}")
    sourced = "/opt/ros/" in os.environ.get("AMENT_PREFIX_PATH", "")
    if sourced and importlib.util.find_spec("ros_wheels_bootstrapper"):
        fix = "use a shell that has not sourced ROS 2, or an environment without the wheels"
        yield error("rclpy", "the ROS wheels and an installed ROS 2 are mixed", fix)
    yield _check_interfaces()
    yield _check_executables()
    yield from check_real_time()
    discovery_range = os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET").upper()
    if (
        discovery_range not in ("LOCALHOST", "OFF")
        and os.environ.get("ROS_SECURITY_ENABLE") != "true"
    ):
        yield note(
            "network",
            "DDS is open: any host on this network can command the robot",
            "export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST, or see docs/safety.md",
        )


def _check_interfaces() -> Finding:
    for module, name in (("eyehand_msgs.msg", "BallTracks"), ("tf2_msgs.msg", "TFMessage")):
        if fault := _import_fault(module, name):
            return error("interfaces", fault, REBUILD)
    return ok("interfaces", "load")


def _check_gazebo() -> Finding:
    from eyehand_sim.gazebo.process import find_gazebo

    try:
        return ok("Gazebo", f"in {find_gazebo()}")
    except RunError as fault:
        return note("Gazebo", "missing; only --sim gazebo needs it", str(fault))


def _check_executables() -> Finding:
    try:
        folder = package_share("eyehand").parents[1] / "lib" / "eyehand"
    except InputError as fault:
        return error("executables", str(fault), "source the workspace's setup.bash, or " + REBUILD)
    nodes = sorted(executable_nodes())
    if missing := [name for name in nodes if not (folder / name).exists()]:
        return error("executables", f"{folder} lacks {', '.join(missing)}", REBUILD)
    return ok("executables", f"all {len(nodes)} are in {folder}")


def _import_fault(module: str, name: str) -> str:
    """Return why a name cannot be imported from a module, or nothing."""
    try:
        loaded = importlib.import_module(module)
    except Exception as cause:  # noqa: BLE001 - a library built for another NumPy raises anything
        one_line = " ".join(str(cause).split())
        return f"{module} does not load: {one_line[:LONGEST_CAUSE]}"
    return "" if hasattr(loaded, name) else f"{module} has no {name}: it is old, or another package"
