"""The four layers in turn, once a tick, and what changes their course."""

import itertools
import math
from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np
import pinocchio as pin

from balance_control.biped import Biped
from balance_control.full.law import FullLaw
from balance_control.law import PlannedMotion, Stance
from balance_control.planar import Pose, midway
from balance_control.walking.footing import FootingGains
from balance_control.walking.gait import Course, Footprints, Footstep, Gait, GaitPlanner, stay
from balance_control.walking.modifier import Modifier
from balance_control.walking.pattern import BODY, PREVIEW_TIME, YAW, PatternGenerator, Z
from balance_control.walking.trajectory import TrajectoryGenerator
from eyehand_core.arrays import Array
from eyehand_core.errors import InputError

LEAD = 2  # ticks from a stance to the command that answers it
CONFORMING_TIME = 1.5  # s for which the feet yield to the floor after a restart
# A walk that ends this far from its goal, m and rad, is corrected so many times.
MISSED_BY, TURNED_BY, CORRECTIONS = 0.02, 0.035, 2


class Walker:
    """Walks open-loop without a `law`. It plans in a frame of its own; goals are in `world`.

    Until the first walk it is not `engaged`, and the law balances the robot alone.
    """

    def __init__(
        self, biped: Biped, law: FullLaw | None, gait: Gait, gains: FootingGains, period: float
    ) -> None:
        self._biped, self._period = biped, period
        spacing = 2 * float(biped.home_soles[0].translation[1])
        self.planner = GaitPlanner(gait, biped.feet.size, spacing)
        self._trajectory = TrajectoryGenerator(biped, period)
        self._home = self.planner.footprint(0, Pose()), self.planner.footprint(1, Pose())
        self._check_reach()
        leg_moment = self._trajectory.leg_moment(_posture(self._home, gait.crouch))
        height = float(biped.home_centre_of_mass()[2]) - gait.crouch
        self.pattern = PatternGenerator(gait, height, leg_moment, period)
        self.modifier = Modifier(biped, law, gains, gait.lift, period) if law else None
        self._arm = biped.robot.indices(biped.body.free_arm)
        self._arm_at_home = self._trajectory.motion[:, self._arm]
        self._planned = math.ceil(PREVIEW_TIME / gait.step_time) + 1
        self.engaged = False
        self.steps = 0
        """Touch-downs so far."""
        self.revision = 0
        """Counts the changes of `footsteps`."""
        self._stand(self._home, np.zeros((2, 3)))

    def warm_up(self) -> None:
        """Compile the loops with the start of a walk, so that no real tick has to wait for it."""
        stance = Stance(0.0, np.zeros((2, 6)), np.zeros(6), np.zeros(3), np.zeros(3))
        self.go(Pose(1.0))
        self.step(0.0, stance, [])
        self._stand(self._home, np.zeros((2, 3)))
        self.engaged = False

    def _check_reach(self) -> None:
        """Refuse a gait whose largest steps the legs cannot make, with the body over either end."""
        gait = self.planner.gait
        moves = {
            "forward": Pose(gait.forward),
            "backward": Pose(-gait.backward),
            "sideways": Pose(1j * gait.sideways),
            "turn": Pose(0j, gait.turn),
        }
        for name, move in moves.items():
            step = next(self.planner.steps(self._home, lambda _, move=move: move, 0))  # type: ignore[misc]
            for share in (0.3, 0.7):
                feet = step.pose, self._home[1]
                if not self._trajectory.settle(_posture(feet, gait.crouch, share)):
                    raise InputError(
                        f"gait.{name} is {getattr(gait, name):g}, beyond the reach of "
                        f"{self._biped.robot.name}'s legs at a gait.crouch of {gait.crouch:g}"
                    )

    def _stand(self, feet: Footprints, offsets: Array) -> None:
        self.pattern.restart(feet)
        self.revision += 1
        self._moments = deque([self.pattern.advance()] * (LEAD + 1), LEAD + 1)
        self._trajectory.settle(self._moments[0].posture)
        if self.modifier:
            self.modifier.restart(offsets)
        self._goal: Pose | None = None
        self._course: Course = stay
        self._changed, self._conforming, self._corrections = False, 0, 0
        self._time = math.inf
        self._anchor = Pose(), Pose()
        """One place, in `world` and in the pattern's frame."""

    def restart(self, positions: Array) -> None:
        """Stand at rest, with the feet as these joint positions have them."""
        biped, soles = self._biped, np.zeros((2, 6))
        for sole, link in zip(soles, biped.feet.soles, strict=True):
            pose = biped.home_root * pin.SE3(biped.kinematics.pose(positions, link))
            sole[:] = *pose.translation, *pin.rpy.matrixToRpy(pose.rotation)
        soles[:, Z] -= soles[:, Z].mean()
        left, right = (Pose(complex(x, y), yaw) for x, y, *_, yaw in soles.tolist())
        self._stand((left, right), soles[:, Z:YAW])
        self._conforming = round(CONFORMING_TIME / self._period)

    @property
    def moving(self) -> bool:
        """Whether a walk is under way, or about to start."""
        return self._changed or self.pattern.moving

    @property
    def zmp(self) -> complex:
        """The desired ZMP in `world`, at the last stance."""
        return self._to_world(Pose(self._moments[0].zmp)).point

    def footsteps(self, most: int) -> list[Footstep]:
        """Return the coming steps in `world`; to a goal, also those that are not yet scheduled."""
        steps = [step for _, step in self.pattern.coming]
        if self._goal is not None and len(steps) > self._planned:
            steps[1:] = itertools.islice(self._following(), most - 1)
        return [Footstep(foot, self._to_world(pose)) for foot, pose in steps[:most]]

    def go(self, goal: Pose) -> None:
        """Walk to a goal."""
        self._goal, self._changed, self.engaged = goal, True, True
        self._corrections = CORRECTIONS

    def steer(self, velocity: complex, turning: float) -> None:
        """Walk on at a velocity in the robot's frame, or as near to it as the gait allows."""
        self._changed |= self._goal is not None or self._course is stay
        self._goal, self._course, self.engaged = None, self.planner.along(velocity, turning), True

    def stop(self) -> None:
        """Finish the step that is due, and set the other foot beside it."""
        self._goal, self._course, self._changed = None, stay, self.pattern.moving

    def halt(self) -> None:
        """Put down the foot that is in the air, and lift no other."""
        self._goal, self._course, self._changed = None, stay, False
        self.revision += len(self.pattern.coming) > 1
        self.pattern.halt()

    def step(self, time: float, stance: Stance | None, strokes: Sequence[PlannedMotion]) -> Array:
        """Return all joints' positions and velocities for two ticks ahead.

        Without a stance that can be trusted, it follows the pattern blindly.
        """
        pattern = self.pattern
        ticks, self._time = round(max((time - self._time) / self._period, 1)), time
        for _ in range(ticks):
            lifting = bool(pattern.coming) and pattern.coming[0][0] == pattern.tick
            # Once the end is in sight it stays put, or slipping feet would chase it for ever.
            if stance and (self._changed or (lifting and len(pattern.coming) > 2)):
                self._plan(stance)
            before, was_moving = len(pattern.coming), pattern.moving
            self._moments.append(pattern.advance())
            if stance and was_moving and not pattern.moving:
                self._correct(stance)
            landed = before - len(pattern.coming)
            self.steps += landed
            self.revision += landed
        now, ahead = self._moments[0], self._moments[-1]
        posture, motion = ahead.posture, self._trajectory.motion
        if self.modifier:
            self._conforming = max(self._conforming - ticks, 0)
            stepping = pattern.moving or self._conforming > 0
            posture, arm = self.modifier.step(stance, strokes, now, ahead, stepping=stepping)
            motion[:, self._arm] = self._arm_at_home + arm
        return self._trajectory.follow(posture)

    def _plan(self, stance: Stance) -> None:
        now = self._moments[0]
        support = int(now.share > 0.5)
        self._anchor = stance.footprint(support), now.footprint(support)
        if self._goal is not None:
            world, own = self._anchor
            self._course = self.planner.toward(own.then(world.to(self._goal)))
        self.pattern.plan(list(itertools.islice(self._following(), self._planned)))
        self.revision += self._changed
        self._changed = False

    def _correct(self, stance: Stance) -> None:
        """Set off again if the feet have slipped in the last steps, which are not replanned."""
        if self._goal is not None and self._corrections:
            miss = midway(stance.footprint(0), stance.footprint(1)).to(self._goal)
            self._changed |= abs(miss.point) > MISSED_BY or abs(miss.yaw) > TURNED_BY
            self._corrections -= 1

    def _following(self) -> Iterator[Footstep]:
        feet, foot = self.pattern.bound
        return self.planner.steps(feet, self._course, foot)

    def _to_world(self, pose: Pose) -> Pose:
        world, own = self._anchor
        return world.then(own.to(pose))


def _posture(feet: Footprints, crouch: float, share: float = 0.5) -> Array:
    """Return a posture at rest, with the centre of mass a share of the way to the right foot."""
    centre = Pose(feet[0].point + share * (feet[1].point - feet[0].point), midway(*feet).yaw)
    posture = np.zeros((2, 3, 6))
    posture[0] = [[point.real, point.imag, 0, 0, 0, yaw] for point, yaw in (*feet, centre)]
    posture[0, BODY, Z] = -crouch
    return posture
