"""Runs the four layers of walking once a tick, and takes goals, velocities and stops."""

import itertools
import math
from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np
import pinocchio as pin

from balance_control.axes import BODY, POSITION, YAW, Z
from balance_control.biped import Biped
from balance_control.full.law import FullLaw
from balance_control.law import LEAD_TICKS, PlannedMotion, Stance
from balance_control.planar import Pose, midway
from balance_control.walking.capture import CaptureModifier
from balance_control.walking.footing import FootingGains
from balance_control.walking.gait import Course, Footprints, Footstep, Gait, GaitPlanner, stay
from balance_control.walking.modifier import Modifier
from balance_control.walking.pattern import PREVIEW_TIME_S, PatternGenerator
from balance_control.walking.trajectory import TrajectoryGenerator
from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.humanoid import LEFT, RIGHT
from eyehand_core.robot.state import TICK

# After a restart the feet yield to the floor for this long.
CONFORMING_TIME_S = 1.5
# A walk that ends further than this from its goal sets off again, so many times at most.
GOAL_TOLERANCE_M = 0.02
GOAL_TOLERANCE_RAD = 0.035
CORRECTIONS = 2
# The legs must reach each step with the centre of mass these shares of the way between the feet.
_CHECKED_SHARES = (0.3, 0.7)
# The last steps of a walk are not replanned, or slipping feet would chase the goal for ever.
_FINAL_STEPS = 2


class Walker:
    """Walks by `law`, or `by_capture`, or else open-loop. Goals are in `world`, and plans are not.

    Until the first walk it is not `engaged`, and the law balances the robot alone.
    """

    def __init__(
        self,
        biped: Biped,
        law: FullLaw | None,
        gait: Gait,
        gains: FootingGains,
        period: float,
        lead: int = LEAD_TICKS,
        *,
        by_capture: bool = False,
    ) -> None:
        self._lead = lead
        self._biped = biped
        self._period = period
        self.planner = GaitPlanner(gait, biped.feet.size, 2 * biped.half_stance)
        self._trajectory = TrajectoryGenerator(biped, period)
        self._home = self.planner.footprint(LEFT, Pose()), self.planner.footprint(RIGHT, Pose())
        if name := unreachable_step(biped, gait):
            raise InputError(
                f"gait.{name} is {getattr(gait, name):g}, beyond the reach of "
                f"{biped.robot.name}'s legs at a gait.crouch of {gait.crouch:g}"
            )
        self.leg_moment = self._trajectory.leg_moment(_posture(self._home, gait.crouch))
        """`b` in `pattern.py`."""
        height = float(biped.home_centre_of_mass()[Z]) - gait.crouch
        self.pattern = PatternGenerator(gait, height, self.leg_moment, period)
        self.modifier: Modifier | None = None
        self.capture: CaptureModifier | None = None
        if by_capture:
            self.capture = CaptureModifier(biped, self._trajectory, gait, period, lead)
        elif law:
            self.modifier = Modifier(biped, law, gains, gait.lift, period)
        self._arm = biped.robot.indices(biped.body.free_arm)
        self._arm_at_home = self._trajectory.motion[:, self._arm]
        self._steps_in_preview = math.ceil(PREVIEW_TIME_S / gait.step_time) + 1
        self.engaged = False
        self.steps = 0
        """Touch-downs so far."""
        self.revision = 0
        """Counts the changes of `footsteps`."""
        self._stand(self._home, np.zeros((2, 3)))

    def warm_up(self) -> None:
        """Compile the loops with the start of a walk, so that no real tick has to wait for it."""
        self.go(Pose(1.0))
        self._advance_pattern(Stance.blank())
        self.step(0.0, None if self.capture else Stance.blank(), [])
        self._stand(self._home, np.zeros((2, 3)))
        self.engaged = False

    def _stand(self, feet: Footprints, offsets: Array) -> None:
        self.pattern.restart(feet)
        self.revision += 1
        self._samples = deque([self.pattern.advance()] * (self._lead + 1), self._lead + 1)
        """The pattern from the time of the last stance to that of the last command."""
        self._trajectory.settle(self._samples[0].posture)
        if self.modifier:
            self.modifier.restart(offsets)
        if self.capture:
            self.capture.restart()
        self._goal: Pose | None = None
        self._course: Course = stay
        self._needs_plan = False
        self._conforming_ticks = 0
        self._corrections_left = 0
        self._time = math.inf
        self._anchor = Pose(), Pose()
        """One place, in `world` and in the pattern's frame."""

    def restart(self, positions: Array) -> None:
        """Stand at rest, with the feet as these joint positions have them."""
        biped = self._biped
        soles = np.zeros((2, 6))
        for sole, link in zip(soles, biped.feet.soles, strict=True):
            pose = biped.home_root * pin.SE3(biped.kinematics.pose(positions, link))
            sole[:] = *pose.translation, *pin.rpy.matrixToRpy(pose.rotation)
        soles[:, Z] -= soles[:, Z].mean()
        left, right = (Pose(complex(x, y), yaw) for x, y, *_, yaw in soles.tolist())
        self._stand((left, right), soles[:, Z:YAW])
        self._conforming_ticks = round(CONFORMING_TIME_S / self._period)

    @property
    def moving(self) -> bool:
        """Whether a walk is under way, or about to start."""
        return self._needs_plan or self.pattern.moving

    @property
    def zmp(self) -> complex:
        """The desired ZMP in `world`, at the last stance."""
        return self._to_world(Pose(self._samples[0].zmp)).point

    def footsteps(self, most: int) -> list[Footstep]:
        """Return the coming steps in `world`; to a goal, also those that are not yet scheduled."""
        steps = [step for _, step in self.pattern.coming]
        if self._goal is not None and len(steps) > self._steps_in_preview:
            steps[1:] = itertools.islice(self._following(), most - 1)
        return [Footstep(foot, self._to_world(pose)) for foot, pose in steps[:most]]

    def go(self, goal: Pose) -> None:
        """Walk to a goal."""
        self._head_for(stay, goal)
        self._needs_plan = True
        self.engaged = True
        self._corrections_left = CORRECTIONS

    def steer(self, velocity: complex, turning: float) -> None:
        """Walk on at a velocity in the robot's frame, or as near to it as the gait allows."""
        # A change of velocity waits for the next lift-off; anything else is planned at once.
        if self._goal is not None or self._course is stay:
            self._needs_plan = True
        self._head_for(self.planner.along(velocity, turning))
        self.engaged = True

    def stop(self) -> None:
        """Finish the step that is due, and set the other foot beside it."""
        self._head_for(stay)
        self._needs_plan = self.pattern.moving

    def halt(self) -> None:
        """Put down the foot that is in the air, and lift no other."""
        self._head_for(stay)
        self._needs_plan = False
        if len(self.pattern.coming) > 1:
            self.revision += 1
        self.pattern.halt()

    def _head_for(self, course: Course, goal: Pose | None = None) -> None:
        self._course = course
        self._goal = goal

    def step(self, time: float, stance: Stance | None, strokes: Sequence[PlannedMotion]) -> Array:
        """Return all joints' positions and velocities for the lead's end.

        Without a stance that can be trusted, it follows the pattern without feedback.
        """
        ticks = self._ticks_until(time)
        for _ in range(ticks):
            self._advance_pattern(stance)
        now = self._samples[0]
        ahead = self._samples[-1]
        if self.capture:
            return self.capture.step(stance, now, ahead, self.pattern.time_to_landing)
        posture = ahead.posture
        if self.modifier:
            self._conforming_ticks = max(self._conforming_ticks - ticks, 0)
            stepping = self.pattern.moving or self._conforming_ticks > 0
            posture, arm = self.modifier.step(stance, strokes, now, ahead, stepping=stepping)
            self._trajectory.motion[:, self._arm] = self._arm_at_home + arm
        return self._trajectory.follow(posture)

    def _ticks_until(self, time: float) -> int:
        """Move on to a time, and return by how many ticks."""
        ticks = round(max((time - self._time) / self._period, 1))
        self._time = time
        return ticks

    def _advance_pattern(self, stance: Stance | None) -> None:
        pattern = self.pattern
        if stance and (self._needs_plan or self._lifts_off_mid_walk()):
            self._plan(stance)
        steps_before = len(pattern.coming)
        was_moving = pattern.moving
        self._samples.append(pattern.advance())
        if stance and was_moving and not pattern.moving:
            self._correct(stance)
        landed = steps_before - len(pattern.coming)
        self.steps += landed
        self.revision += landed

    def _lifts_off_mid_walk(self) -> bool:
        if len(self.pattern.coming) <= _FINAL_STEPS:
            return False
        lift_off, _ = self.pattern.coming[0]
        return lift_off == self.pattern.tick

    def _plan(self, stance: Stance) -> None:
        now = self._samples[0]
        support = RIGHT if now.share > 0.5 else LEFT
        self._anchor = stance.footprint(support), now.footprint(support)
        if self._goal is not None:
            self._course = self.planner.toward(self._from_world(self._goal))
        self.pattern.plan(list(itertools.islice(self._following(), self._steps_in_preview)))
        if self._needs_plan:
            self.revision += 1
        self._needs_plan = False

    def _correct(self, stance: Stance) -> None:
        """Set off again if the feet have slipped in the last steps, which are not replanned."""
        if self._goal is not None and self._corrections_left:
            miss = midway(stance.footprint(LEFT), stance.footprint(RIGHT)).to(self._goal)
            self._needs_plan |= (
                abs(miss.point) > GOAL_TOLERANCE_M or abs(miss.yaw) > GOAL_TOLERANCE_RAD
            )
            self._corrections_left -= 1

    def _following(self) -> Iterator[Footstep]:
        feet, foot = self.pattern.bound
        return self.planner.steps(feet, self._course, foot)

    def _to_world(self, pose: Pose) -> Pose:
        world, own = self._anchor
        return world.then(own.to(pose))

    def _from_world(self, pose: Pose) -> Pose:
        world, own = self._anchor
        return own.then(world.to(pose))


def unreachable_step(biped: Biped, gait: Gait) -> str:
    """Name a step size of the gait that the legs cannot make with the body over either end."""
    planner = GaitPlanner(gait, biped.feet.size, 2 * biped.half_stance)
    trajectory = TrajectoryGenerator(biped, TICK)
    home = planner.footprint(LEFT, Pose()), planner.footprint(RIGHT, Pose())
    for name, move in gait.largest_moves.items():
        step = next(planner.steps(home, lambda _, move=move: move, LEFT))  # type: ignore[misc]
        feet = step.pose, home[RIGHT]
        if not all(trajectory.settle(_posture(feet, gait.crouch, s)) for s in _CHECKED_SHARES):
            return name
    return ""


def _posture(feet: Footprints, crouch: float, share: float = 0.5) -> Array:
    """Return a posture at rest, with the centre of mass a share of the way to the right foot."""
    left, right = feet
    centre = Pose(left.point + share * (right.point - left.point), midway(left, right).yaw)
    posture = np.zeros((2, 3, 6))
    posture[POSITION] = [[point.real, point.imag, 0, 0, 0, yaw] for point, yaw in (*feet, centre)]
    posture[POSITION, BODY, Z] = -crouch
    return posture
