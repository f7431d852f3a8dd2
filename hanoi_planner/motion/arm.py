"""Forward and inverse kinematics of the arm that carries the gripper."""

import numpy as np
import pinocchio as pin

from eyehand_core.arrays import Array
from eyehand_core.hanoi.profile import ArmProfile, Gripper
from eyehand_core.kinematics import damped_least_squares
from eyehand_core.robot import Robot
from eyehand_core.robot.model import RobotModel
from hanoi_planner.outcome import Reason, TaskError

OWNER = "arm_mover"
# KUKA's driver cuts the connection within 1 degree of a limit.
LIMIT_MARGIN_RAD = np.radians(2.0)
# Newton's method has converged at this pose error, in m and rad.
TOLERANCE = 2e-6
MOST_ITERATIONS = 10
# A joint that turns this much for a metre of the tool's path is near a singularity.
SINGULAR_RAD_PER_M = 30.0
# The share of the way to the home posture that a redundant arm goes in a metre of path.
RELAXATION_PER_M = 1.5
# What is added to `J J'`, in m^2 and rad^2.
DAMPING = 1e-6 * np.eye(6)


class GraspingArm:
    """Joint vectors hold the arm's joints alone; the world is the root link's frame."""

    def __init__(self, robot: Robot) -> None:
        self.profile = robot.section("arm", ArmProfile)
        self.gripper = robot.section("gripper", Gripper)
        self.joints = tuple(name for name in robot.owned_by(OWNER) if name != self.gripper.joint)
        self.kinematics = RobotModel(robot)
        self.tool_frame = self.kinematics.frame(self.profile.tool)
        self._indices = robot.indices(self.joints)
        self._columns = self.kinematics.columns[self._indices]
        self._finger = robot.indices([self.gripper.joint])
        self._robot_home = robot.home
        self.limits = robot.limits[self._indices]
        self.finger_limits = robot.limits[self._finger]
        self.home = robot.home[self._indices]
        self._damping = DAMPING.diagonal().copy()
        # Compile now, and not while the arm is being held.
        self._newton_step(*self._linearise(np.eye(4), self.home))

    def configuration(self, positions: Array, opening: float = 0.0) -> Array:
        """Return Pinocchio's `q`, with the fingers `opening` metres apart."""
        return self.kinematics.configuration(self._with_fingers(positions, opening))

    def pose(self, positions: Array, link: str | None = None) -> Array:
        """Return the 4 x 4 pose of the tool, or of another link."""
        return self.kinematics.pose(self._with_fingers(positions, 0.0), link or self.profile.tool)

    def limit_margins(self, positions: Array) -> Array:
        """Return each joint's distance from its nearer limit."""
        return np.minimum(positions - self.limits.lower, self.limits.upper - positions)

    def reach(self, tool_to_world: Array, near: Array, step: float) -> Array:
        """Return the joint positions for a tool pose that is `step` metres of path from `near`.

        Newton's method on the pose error. A redundant arm also moves a little toward its home
        posture, as far as that leaves the tool where it is.
        """
        positions = near + RELAXATION_PER_M * step * (self.home - near)
        for _ in range(MOST_ITERATIONS):
            error, jacobian = self._linearise(tool_to_world, positions)
            if error @ error < TOLERANCE**2:
                self._check(tool_to_world, positions, np.abs(positions - near) / step)
                return positions
            positions = positions + self._newton_step(error, jacobian)
        raise _out_of_reach(tool_to_world, f"no posture puts {self.profile.tool} there")

    def _linearise(self, tool_to_world: Array, positions: Array) -> tuple[Array, Array]:
        """Return the tool's way to a pose and its Jacobian, both along the world's axes."""
        model = self.kinematics.model
        data = self.kinematics.data
        jacobian = pin.computeFrameJacobian(
            model, data, self.configuration(positions), self.tool_frame, pin.LOCAL_WORLD_ALIGNED
        )
        tool = data.oMf[self.tool_frame]
        turn = pin.log3(tool_to_world[:3, :3] @ tool.rotation.T)
        error = np.concatenate([tool_to_world[:3, 3] - tool.translation, turn])
        return error, jacobian[:, self._columns]

    def _newton_step(self, error: Array, jacobian: Array) -> Array:
        return damped_least_squares(jacobian, error[None], self._damping)[0]

    def _check(self, tool_to_world: Array, positions: Array, rad_per_m: Array) -> None:
        margins = self.limit_margins(positions)
        if margins.min() < LIMIT_MARGIN_RAD:
            joint = self.joints[int(margins.argmin())]
            margin = f"{np.degrees(margins.min()):.1f} deg, of {np.degrees(LIMIT_MARGIN_RAD):.0f}"
            raise _out_of_reach(tool_to_world, f"{joint} would meet its limit (margin {margin})")
        if rad_per_m.max() > SINGULAR_RAD_PER_M:
            joint = self.joints[int(rad_per_m.argmax())]
            rate = f"{rad_per_m.max():.0f} rad/m, where {SINGULAR_RAD_PER_M:.0f} is allowed"
            raise _out_of_reach(tool_to_world, f"at a singularity, {joint} would turn {rate}")

    def _with_fingers(self, positions: Array, opening: float) -> Array:
        everything = self._robot_home.copy()
        everything[self._indices] = positions
        everything[self._finger] = self.gripper.position(opening)
        return everything


def _out_of_reach(tool_to_world: Array, cause: str) -> TaskError:
    place = ", ".join(f"{value:.3f}" for value in tool_to_world[:3, 3])
    return TaskError(Reason.OUT_OF_REACH, f"the tool cannot reach ({place}) m: {cause}")
