"""The gait planner: from a goal or a velocity to footsteps.

Each footprint implies a centre, the pose at which the robot would stand with the other foot beside
it. A step moves the centre. Only the leading foot steps sideways or turns, so the legs never cross.
"""

import cmath
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from balance_control.planar import Pose, wrap
from eyehand_core.humanoid import LEFT, RIGHT
from eyehand_core.settings import within

Length = Annotated[float, within(0.005, 2, "m")]
Duration = Annotated[float, within(0.05, 2, "s")]
Footprints = tuple[Pose, Pose]
Course = Callable[[Pose], Pose]
"""From the present centre to the move that the next step should make, in that centre's frame."""

# The sign of y on each foot's own side.
OUTWARD = (1, -1)
# A move smaller than both of these is not worth a step.
NEGLIGIBLE_MOVE_M = 0.002
NEGLIGIBLE_TURN_RAD = 0.004


@dataclass(frozen=True)
class Gait:
    """The largest step in each direction, and every step's timing."""

    forward: Length = 0.25
    """The largest step forward. One beyond the legs' reach is refused at the start."""
    backward: Length = 0.16
    """The largest step backward."""
    sideways: Length = 0.14
    """The largest step sideways."""
    turn: Annotated[float, within(0.02, 1, "rad")] = 0.55
    """The largest turn in one step."""
    gap: Length = 0.03
    """The least room between the soles."""
    lift: Length = 0.03
    """How high the swing foot rises."""
    crouch: Annotated[float, within(0, 1, "m")] = 0.03
    """How far the pelvis sinks below home."""
    swing_time: Duration = 0.5
    """The time on one foot. Lengthen it if the guard reports joints held back."""
    transfer_time: Duration = 0.2
    """The time on both feet between two swings."""

    @property
    def step_time(self) -> float:
        """Seconds from one lift-off to the next."""
        return self.swing_time + self.transfer_time

    @property
    def largest_moves(self) -> dict[str, Pose]:
        """The largest step of each kind, by the name of the field that sets it."""
        return {
            "forward": Pose(self.forward),
            "backward": Pose(-self.backward),
            "sideways": Pose(1j * self.sideways),
            "turn": Pose(0j, self.turn),
        }


class Footstep(NamedTuple):
    """Where a foot goes: 0 is the left, 1 the right."""

    foot: int
    pose: Pose


class GaitPlanner:
    """For soles of a `size` whose centres stand `spacing` apart at rest."""

    def __init__(self, gait: Gait, size: tuple[float, float], spacing: float) -> None:
        self.gait = gait
        self._size = size
        self._spacing = spacing

    def footprint(self, foot: int, centre: Pose) -> Pose:
        """Return where a foot stands about a centre."""
        return centre.then(Pose(0.5j * OUTWARD[foot] * self._spacing))

    def toward(self, goal: Pose) -> Course:
        """Return the course to a goal. It faces the way, or backs there, if that saves steps."""

        def course(centre: Pose) -> Pose:
            move = centre.to(goal)
            distance = abs(move.point)
            gait = self.gait
            if distance <= gait.forward:
                return move
            least = self._count(move)
            best = move
            for length in (gait.forward, -gait.backward):
                turn = cmath.phase(move.point / length)
                turns = abs(turn) + abs(wrap(move.yaw - turn))
                count = distance / abs(length) + 2 * turns / gait.turn
                if count <= least + 1e-9:
                    least = count
                    best = Pose(length * max(math.cos(turn), 0.0) ** 2, turn)
            return best

        return course

    def along(self, velocity: complex, turning: float) -> Course:
        """Return the course that keeps a velocity in the robot's frame, and a rate of turn."""
        stride = velocity * self.gait.step_time
        # Only every second step goes sideways or turns, so it must go twice as far.
        move = Pose(complex(stride.real, 2 * stride.imag), 2 * turning * self.gait.step_time)
        return lambda _: move

    def steps(
        self, feet: Footprints, course: Course, foot: int | None = None
    ) -> Iterator[Footstep]:
        """Yield steps until the course asks for no move and the feet stand side by side.

        A `foot` that is given steps next, if only on the spot.
        """
        if foot is None:
            centres = self.footprint(RIGHT, feet[LEFT]), self.footprint(LEFT, feet[RIGHT])
            if all(_negligible(course(centre)) for centre in centres):
                return
            foot = self._first_foot(feet, course)
        while True:
            pose, last = self._step(feet, foot, course)
            yield Footstep(foot, pose)
            if last:
                return
            feet = (pose, feet[RIGHT]) if foot == LEFT else (feet[LEFT], pose)
            foot = 1 - foot

    def _first_foot(self, feet: Footprints, course: Course) -> int:
        """Return the foot whose step would go further; in a tie, the left."""

        def gain(foot: int) -> float:
            pose, _ = self._step(feet, foot, course)
            return self._count(feet[foot].to(pose))

        return RIGHT if gain(RIGHT) > gain(LEFT) + 1e-9 else LEFT

    def _step(self, feet: Footprints, foot: int, course: Course) -> tuple[Pose, bool]:
        """Return a foot's next place, and whether that ends the walk."""
        support = feet[1 - foot]
        gait = self.gait
        outward = OUTWARD[foot]
        centre = self.footprint(foot, support)
        move = course(centre)
        if _negligible(move):
            return self.footprint(foot, centre), True
        length = gait.forward if move.point.real > 0 else gait.backward
        ahead = min(max(move.point.real / length, -1.0), 1.0)
        aside = min(max(outward * move.point.imag / gait.sideways, 0.0), 1.0)
        turn = min(max(outward * move.yaw / gait.turn, 0.0), 1.0)
        # The three share the leg's reach.
        scale = 1 / max(math.hypot(ahead, aside, turn), 1.0)
        point = scale * complex(ahead * length, outward * aside * gait.sideways)
        pose = self.footprint(foot, centre.then(Pose(point, outward * scale * turn * gait.turn)))
        return self._clear(support, pose, outward), False

    def _clear(self, support: Pose, pose: Pose, outward: int) -> Pose:
        """Move a footprint outward until each sole lies wholly to its own side of the other.

        Both feet can then swing straight past each other, now and in the next step.
        """
        length, width = self._size
        gap = min(self.gait.gap, self._spacing - width)
        offset = support.to(pose)
        cos = math.cos(offset.yaw)
        sin = abs(math.sin(offset.yaw))
        needed = (width + width * cos + length * sin) / 2 + gap
        seen_from_support = outward * offset.point.imag
        seen_from_foot = -outward * pose.to(support).point.imag
        push = max(needed - seen_from_support, (needed - seen_from_foot) / cos, 0.0)
        return Pose(pose.point + 1j * outward * push * support.forward, pose.yaw)

    def _count(self, move: Pose) -> float:
        """Return about how many steps a move takes without a change of course."""
        gait = self.gait
        x = move.point.real
        y = move.point.imag
        ahead = max(x / gait.forward, -x / gait.backward)
        return ahead + 2 * abs(y) / gait.sideways + 2 * abs(move.yaw) / gait.turn


def stay(centre: Pose) -> Pose:
    """Ask for no move: the course that ends a walk."""
    del centre
    return Pose()


def _negligible(move: Pose) -> bool:
    return abs(move.point) < NEGLIGIBLE_MOVE_M and abs(move.yaw) < NEGLIGIBLE_TURN_RAD
