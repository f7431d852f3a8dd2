"""Reproduce the table of faults in docs/safety.md, with a process for each node.

Usage: python benchmarks/faults.py [--lock-step] [--only PATTERN] [humanoid|delta|arm ...]
Everything is judged in simulated time, which waits for the nodes, so load does not matter.
"""

import argparse
import dataclasses
import math
import re
import sys
import tempfile
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from _drill import Drill, Fault, Verdict

from eyehand.graphs import hanoi, juggle, table_tennis
from eyehand.runtime.graph import MONITOR, NodeSpec
from eyehand.runtime.processes import NodeProcesses
from eyehand.runtime.simulation import Simulation
from hanoi_planner.perception.hand_eye import save_camera_pose

LONGEST_REACTION = 0.03
# A foot's or the IMU's reading is good for this long, so its deadline comes that much later.
GRACE = {"imu": 0.05, "feet/left": 0.05}
GUARD = "safety_guard"
LONGEST_UNGUARDED_FORCE = 0.05


def _nan_joint(message: Any) -> None:
    message.position[1] = math.nan


def _offset_joint(message: Any) -> None:
    message.position[1] += 0.5


def _stuck_joints() -> Any:
    first: list[Any] = []

    def spoil(message: Any) -> None:
        first.append(message)
        message.position = first[0].position
        message.velocity = first[0].velocity

    return spoil


def _nan_imu(message: Any) -> None:
    message.angular_velocity.x = math.nan


def _saturated_foot(message: Any) -> None:
    message.wrench.force.z = 1e6


def _nan_pixels(message: Any) -> None:
    message.u = [math.nan]
    message.v = [math.nan]
    message.score = [1.0]


def _millimetres(message: Any) -> None:
    for pose in message.poses:
        pose.position.z *= 1000.0


def _noise(message: Any) -> None:
    message.data = array("B", np.random.default_rng(0).bytes(len(message.data)))


def node_faults(node: str, brakes: Any = "no", named: str = "") -> list[Fault]:
    """Return a node's faults. One that is killed is then restarted."""
    named = named or f"monitor: {node}: is dead"
    stall = [Fault("stall", node)] if brakes != "no" else []
    return [*stall, Fault("freeze", node, named, brakes), Fault("kill", node, named, brakes)]


def common_faults() -> list[Fault]:
    """Return the stop, and the faults of the joint states."""
    states = "joint_states"
    return [
        Fault("stop", GUARD, "stopped on request", "task"),
        Fault("silence", states, "joint states stopped", "all"),
        Fault("delay", states, "joint states come .* late", "all", delay=0.05),
        Fault("corrupt", states, "no usable position", "all", spoil=_nan_joint, note="(NaN)"),
        Fault("corrupt", states, "states jump", "all", spoil=_offset_joint, note="(offset)"),
        Fault("corrupt", states, "are stuck", "all", spoil=_stuck_joints(), note="(stuck)"),
    ]


def matrix(robot: str) -> list[Fault]:
    """Return a robot's faults. The guard's come last, since the delta then coasts to its stops."""
    own = {
        "humanoid": [
            Fault("silence", "imu", "IMU is silent", "task"),
            Fault("delay", "imu", "IMU is silent", "task", delay=0.1),
            Fault("corrupt", "imu", "IMU reports NaN", "task", spoil=_nan_imu),
            Fault("silence", "feet/left", "left foot sensor is silent", "task"),
            Fault("delay", "feet/left", "left foot sensor is silent", "task", delay=0.1),
            Fault("corrupt", "feet/left", "sensor is saturated", "task", spoil=_saturated_foot),
            Fault("silence", "candidates", "ball_tracker: .*no frames"),
            Fault("delay", "candidates", "ball_tracker: .*late", delay=0.1),
            Fault("corrupt", "candidates", "ball_tracker: .*finite", spoil=_nan_pixels),
            *node_faults("ball_tracker"),
            *node_faults("trajectory_predictor"),
            *node_faults("stroke_planner", "task", "stroke_planner: its reference is stale"),
            *node_faults("zmp_estimator", "all", "zmp_estimator"),
            *node_faults("balance_controller", "all", "balance_controller: its reference is stale"),
        ],
        "delta": [
            Fault("silence", "markers", "markers of every ball were lost|markers: no frames"),
            Fault("delay", "markers", "ball_tracker: .*late", delay=0.1),
            Fault("corrupt", "markers", "marker_scale", spoil=_millimetres),
            *node_faults("ball_tracker"),
            *node_faults("juggle_controller", "task", "juggle_controller: its reference is stale"),
        ],
        "arm": [
            Fault("silence", "image_raw", "no image arrives"),
            Fault("delay", "image_raw", "no image arrives|images are stamped", delay=6.0),
            Fault("corrupt", "image_raw", "look_at_board", spoil=_noise),
            *node_faults("hanoi_perception"),
            *node_faults("hanoi_sequencer"),
            *node_faults("arm_mover", "task", "arm_mover: its reference is stale"),
        ],
    }
    if robot == "delta":
        zeroed = "force_watchdog: .*the force is zero"
        guard = [Fault(kind, GUARD, zeroed, "force") for kind in ("freeze", "kill")]
    else:
        guard = node_faults(GUARD, "all")
    return [*common_faults(), *own[robot], *guard]


@contextmanager
def drilled(robot: str, folder: Path, *, lock_step: bool) -> Iterator[Drill]:
    """Start a robot's graph. Calibrations are kept in `folder`, for the nodes that restart."""
    saved = str(folder / "calibration.yaml")
    graph, moving, settings = {
        "humanoid": (table_tennis.graph(shots=1000), 0.02, {}),
        "delta": (juggle.graph(), 0.01, {"juggle_controller": {"calibration": {"file": saved}}}),
        "arm": (hanoi.graph(), 0.06, {"hanoi_perception": {"calibration_file": saved}}),
    }[robot]
    config = folder / "config.yaml"
    config.write_text(yaml.safe_dump(settings))
    if robot == "arm":  # As if calibrated on an earlier day.
        with Simulation(dataclasses.replace(graph, nodes=(), goals=())) as cell:
            save_camera_pose(Path(saved), cell.simulator.camera_to_world)
        graph = dataclasses.replace(graph, goals=graph.goals[1:])
    if lock_step:
        monitor = NodeSpec(MONITOR, {"nodes": [node.name for node in graph.nodes]})
        graph = dataclasses.replace(graph, nodes=(*graph.nodes, monitor))
    with (Simulation if lock_step else NodeProcesses)(graph, config, autostart=False) as world:
        yield Drill(world, graph.goals, moving)


def shortcomings(fault: Fault, verdict: Verdict) -> list[str]:
    """Return the promises that were not kept."""
    allowed = LONGEST_REACTION + GRACE.get(fault.target, 0.0) + 1e-6
    if fault.brakes == "force":
        allowed = LONGEST_UNGUARDED_FORCE + 1e-6
    late = verdict.braking is None or verdict.braking > allowed
    broken = {
        "braked late or never": fault.brakes != "no" and late,
        "left the limits": verdict.violations > 0 and fault.brakes != "force",
        "fell": verdict.falls > 0,
        "not named": bool(fault.named) and not verdict.diagnostic,
    }
    return [promise for promise, is_broken in broken.items() if is_broken]


def main() -> None:
    """Print a row for each fault. The exit status is the number of those that went wrong."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("robots", nargs="*", default=["humanoid", "delta", "arm"])
    parser.add_argument("--lock-step", action="store_true", help="In one process; no kills.")
    parser.add_argument("--only", default="", help="A pattern of faults, such as 'kill|imu'.")
    arguments = parser.parse_args()
    failures = 0
    print("| Robot | Fault | Brakes, ms | Rests, ms | Diagnostic | Shortcomings |")
    print("|---|---|---|---|---|---|")
    for robot in arguments.robots:
        faults = [fault for fault in matrix(robot) if re.search(arguments.only, str(fault))]
        with (
            tempfile.TemporaryDirectory() as folder,
            drilled(robot, Path(folder), lock_step=arguments.lock_step) as drill,
        ):
            for fault in faults:
                if fault.kind == "kill" and arguments.lock_step:
                    continue
                verdict = drill.run(fault)
                found = shortcomings(fault, verdict)
                failures += bool(found)
                times = (verdict.braking, verdict.resting)
                cells = ["" if time is None else f"{1e3 * time:.0f}" for time in times]
                row = [robot, str(fault), *cells, verdict.diagnostic, ", ".join(found)]
                print(f"| {' | '.join(row)} |", flush=True)
                if robot != "humanoid" and fault is not faults[-1]:
                    drill.cancel()
    sys.exit(failures)


if __name__ == "__main__":
    main()
