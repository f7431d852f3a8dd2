"""The practice stroke of the balance tests: straight forward at speed, and back."""

from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.robot import Robot
from eyehand_core.robot.model import RobotModel
from eyehand_core.settings import Positive, Vector3
from eyehand_core.trajectory import Spline

KNOTS_OUT = 5
FOLLOW_THROUGH_SHARE = 0.17
LARGEST_STEP = 0.05  # rad
DAMPING = 1e-3  # m^2
REACHED = 1e-6  # m
INSTANT = 1e-4  # s


@dataclass(frozen=True)
class PracticeStroke:
    """A straight line along x, a follow-through, and one swing of the joints back to its start."""

    link: str = "paddle"
    joints: tuple[str, ...] = ("right_shoulder_pitch", "right_shoulder_roll", "right_elbow")
    """The joints that swing. The others that carry the link stand at zero."""
    start: Vector3 = (-0.22, -0.35, -0.125)
    """Where the link waits, in the root link's frame."""
    length: Positive = 0.48
    speed: Positive = 2.5
    """At the end of the way out."""
    out_time: Positive = 0.4
    back_time: Positive = 0.7


def plan_stroke(robot: Robot, stroke: PracticeStroke) -> Spline:
    """Return the stroke for all the robot's joints, from time 0."""
    kinematics = RobotModel(robot)
    model = kinematics.model
    data = kinematics.data
    frame = kinematics.frame(stroke.link)
    joints = robot.indices(stroke.joints)

    def linearise(positions: Array) -> tuple[Array, Array]:
        q = kinematics.configuration(positions)
        jacobian = pin.computeFrameJacobian(model, data, q, frame, pin.LOCAL_WORLD_ALIGNED)
        return kinematics.pose(positions, stroke.link)[:3, 3], jacobian[
            :3, kinematics.columns[joints]
        ]

    line = np.zeros((2, 3, 3))
    line[:, 0] = stroke.start
    line[1, :2, 0] += stroke.length, stroke.speed
    times = np.linspace(0.0, stroke.out_time, KNOTS_OUT)
    knots = np.zeros((KNOTS_OUT + 2, 3, len(robot.joints)))
    positions = robot.home.copy()
    damping = DAMPING * np.eye(len(joints))
    chain = [
        model.names[joint] for joint in list(model.supports[model.frames[frame].parentJoint])[1:]
    ]
    positions[np.setdiff1d(robot.indices(chain), joints)] = 0.0
    for knot, (point, velocity, acceleration) in zip(
        knots, Spline(times[[0, -1]], line).sample(times), strict=False
    ):
        for _ in range(200):
            reached, jacobian = linearise(positions)
            step = np.linalg.solve(jacobian.T @ jacobian + damping, jacobian.T @ (point - reached))
            positions[joints] += step / max(1.0, np.abs(step).max() / LARGEST_STEP)
        if np.linalg.norm(point - reached) > REACHED:
            raise InputError(f"stroke: {stroke.link} cannot reach {np.round(point, 2).tolist()}")
        inverse = np.linalg.pinv(jacobian)
        knot[0] = positions
        knot[1, joints] = inverse @ velocity
        bending = (linearise(positions + INSTANT * knot[1])[1] - jacobian) / INSTANT
        knot[2, joints] = inverse @ (acceleration - bending @ knot[1, joints])
    # The follow-through turns straight into the way back.
    follow_through = FOLLOW_THROUGH_SHARE * stroke.back_time
    position, speed, _ = knots[-3]
    knots[-2, 0] = position + 0.6 * follow_through * speed
    knots[-2, 2] = -speed / follow_through
    knots[-1] = knots[0]
    back = stroke.out_time + np.array([follow_through, stroke.back_time])
    motion = Spline(np.append(times, back), knots)
    _check_limits(robot, motion)
    return motion


def _check_limits(robot: Robot, motion: Spline) -> None:
    states = motion.sample(np.linspace(0.0, motion.end, 200))
    limits = robot.limits
    excesses = {
        "range": np.maximum(limits.lower - states[:, 0], states[:, 0] - limits.upper),
        "speed limit": np.abs(states[:, 1]) - limits.velocity,
        "acceleration limit": np.abs(states[:, 2]) - limits.acceleration,
    }
    for limit, excess in excesses.items():
        if excess.max() > 0:
            raise InputError(
                f"stroke: {robot.joints[excess.max(axis=0).argmax()]} passes its {limit}"
            )
