"""The practice stroke of the balance tests: straight forward at speed, and back."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pinocchio as pin

from balance_control.axes import ACCELERATION, POSITION, VELOCITY, XYZ, X
from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.kinematics import TRANSLATION, damped_least_squares
from eyehand_core.robot import Robot
from eyehand_core.robot.model import RobotModel
from eyehand_core.settings import within
from eyehand_core.trajectory import Spline

KNOTS_OUT = 5
# The follow-through takes this share of the way back's time. In it the joints go this share of
# the distance that they would cover at their top speed.
FOLLOW_THROUGH_SHARE = 0.17
FOLLOW_THROUGH_REACH = 0.6
# The inverse kinematics.
ITERATIONS = 200
LARGEST_STEP_RAD = 0.05
DAMPING_M2 = 1e-3
REACHED_M = 1e-6
# The step of the finite difference that gives the Jacobian's rate.
DIFFERENCE_STEP_S = 1e-4
# The limits are checked at so many instants.
CHECKED_SAMPLES = 200

_Coordinate = Annotated[float, within(-2, 2, "m")]
_Duration = Annotated[float, within(0.01, 30, "s")]


@dataclass(frozen=True)
class PracticeStroke:
    """A straight line along x, a follow-through, and one swing of the joints back to its start."""

    link: str = "paddle"
    """The link that follows the line."""
    joints: tuple[str, ...] = ("right_shoulder_pitch", "right_shoulder_roll", "right_elbow")
    """The joints that swing. The others that carry the link stand at zero."""
    start: tuple[_Coordinate, _Coordinate, _Coordinate] = (-0.22, -0.35, -0.125)
    """Where the link waits, in the root link's frame."""
    length: Annotated[float, within(0.001, 2, "m")] = 0.48
    """The line's length."""
    speed: Annotated[float, within(0.001, 30, "m/s")] = 2.5
    """The speed at the line's end."""
    out_time: _Duration = 0.4
    """The time along the line."""
    back_time: _Duration = 0.7
    """The time of the follow-through and the way back."""


class _SwingingArm:
    """The kinematics of a stroke's link, as the stroke's joints move it."""

    def __init__(self, robot: Robot, stroke: PracticeStroke) -> None:
        self._kinematics = RobotModel(robot)
        self._link = stroke.link
        self._frame = self._kinematics.frame(stroke.link)
        self._joints = robot.indices(stroke.joints)
        model = self._kinematics.model
        _, *chain = model.supports[model.frames[self._frame].parentJoint]  # after the universe
        carrying = robot.indices([model.names[joint] for joint in chain])
        self._positions = robot.home.copy()
        self._positions[np.setdiff1d(carrying, self._joints)] = 0.0

    def knot(self, point: Array, velocity: Array, acceleration: Array) -> Array:
        """Return all joints' state for a state of the link, searching from the last one."""
        joints = self._joints
        self._move_to(point)
        jacobian = self._jacobian(self._positions)
        inverse = np.linalg.pinv(jacobian)
        knot = np.zeros((3, len(self._positions)))
        knot[POSITION] = self._positions
        knot[VELOCITY, joints] = inverse @ velocity
        later = self._jacobian(self._positions + DIFFERENCE_STEP_S * knot[VELOCITY])
        jacobian_rate = (later - jacobian) / DIFFERENCE_STEP_S
        knot[ACCELERATION, joints] = inverse @ (
            acceleration - jacobian_rate @ knot[VELOCITY, joints]
        )
        return knot

    def _move_to(self, point: Array) -> None:
        damping = np.full(3, DAMPING_M2)
        for _ in range(ITERATIONS):
            error = point - self._kinematics.pose(self._positions, self._link)[XYZ, TRANSLATION]
            [step] = damped_least_squares(self._jacobian(self._positions), error[None], damping)
            self._positions[self._joints] += step / max(1.0, np.abs(step).max() / LARGEST_STEP_RAD)
        if np.linalg.norm(error) > REACHED_M:
            raise InputError(f"stroke: {self._link} cannot reach {np.round(point, 2).tolist()}")

    def _jacobian(self, positions: Array) -> Array:
        kinematics = self._kinematics
        q = kinematics.configuration(positions)
        jacobian = pin.computeFrameJacobian(
            kinematics.model, kinematics.data, q, self._frame, pin.LOCAL_WORLD_ALIGNED
        )
        return np.ascontiguousarray(jacobian[XYZ, kinematics.columns[self._joints]])


def plan_stroke(robot: Robot, stroke: PracticeStroke) -> Spline:
    """Return the stroke for all the robot's joints, from time 0."""
    line_start = np.zeros((3, 3))
    line_start[POSITION] = stroke.start
    line_end = line_start.copy()
    line_end[POSITION, X] += stroke.length
    line_end[VELOCITY, X] = stroke.speed
    line = Spline(np.array([0.0, stroke.out_time]), np.array([line_start, line_end]))
    out_times = np.linspace(0.0, stroke.out_time, KNOTS_OUT)
    arm = _SwingingArm(robot, stroke)
    way_out = [arm.knot(*state) for state in line.sample(out_times)]

    # The follow-through ends at rest, and turns straight into the way back.
    follow_through = FOLLOW_THROUGH_SHARE * stroke.back_time
    position, speed, _ = way_out[-1]
    turning_point = np.zeros_like(way_out[-1])
    turning_point[POSITION] = position + FOLLOW_THROUGH_REACH * follow_through * speed
    turning_point[ACCELERATION] = -speed / follow_through
    back_times = stroke.out_time + np.array([follow_through, stroke.back_time])
    motion = Spline(
        np.append(out_times, back_times), np.array([*way_out, turning_point, way_out[0]])
    )
    _check_limits(robot, motion)
    return motion


def _check_limits(robot: Robot, motion: Spline) -> None:
    states = motion.sample(np.linspace(0.0, motion.end, CHECKED_SAMPLES))
    limits = robot.limits
    excesses = {
        "range": np.maximum(limits.lower - states[:, POSITION], states[:, POSITION] - limits.upper),
        "speed limit": np.abs(states[:, VELOCITY]) - limits.velocity,
        "acceleration limit": np.abs(states[:, ACCELERATION]) - limits.acceleration,
    }
    for limit, excess in excesses.items():
        if excess.max() > 0:
            joint = robot.joints[excess.max(axis=0).argmax()]
            raise InputError(f"stroke: {joint} passes its {limit}")
