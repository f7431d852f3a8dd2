"""The free arm's part of a serve: hold the cup out, throw the ball up, and get out of the way."""

from dataclasses import dataclass

import numpy as np

from eyehand_core.settings import Positive, Vector3
from eyehand_core.trajectory import Spline
from paddle_mpc.stroke.chain import joints_moving
from paddle_mpc.stroke.player import Player
from paddle_mpc.stroke.swing import Swings, SwingSettings

UP = np.array([0.0, 0.0, 1.0])
RAISING_TIME = 1.2
# The cup must turn little during the throw, or it would spill the ball.
STEADINESS = 1.0
SPEED_SHARE = 0.85


@dataclass(frozen=True)
class TossSettings:
    """Points are from the table's surface, straight above or below the root link, in metres."""

    release: Vector3 = (0.40, 0.20, 0.37)
    """Where the ball leaves the cup."""
    strike: Vector3 = (0.38, -0.38, 0.45)
    """Where it is to come down for the paddle."""
    flight_time: Positive = 0.55
    throw_time: Positive = 0.2
    wait: Positive = 1.5
    """Seconds for which the cup is held out for someone to lay the ball in."""


class Toss:
    """Planned once, in the root frame. Raises `ValueError` if this robot cannot toss."""

    def __init__(self, player: Player, settings: TossSettings, swing: SwingSettings) -> None:
        if not player.profile.cup:
            raise ValueError("the profile names no cup")
        free = [joint for joint in player.robot.joints if joint not in player.joints]
        self.joints = joints_moving(player.whole, player.profile.cup, free)
        arm = player.arm_to(player.profile.cup, self.joints)
        root_to_world = np.eye(4)
        root_to_world[:3, 3] = player.profile.stance + player.height * UP
        origin = (player.table.table_height - root_to_world[2, 3]) * UP
        release, strike = origin + settings.release, origin + settings.strike
        falling = player.table.gravity * settings.flight_time / 2 * UP
        velocity = (strike - release) / settings.flight_time + falling
        # The cup faces along the throw, so that the ball is pushed straight out of it.
        facing = velocity / np.linalg.norm(velocity)
        letting_go = arm.cheapest_posture(release, facing, root_to_world)
        if letting_go is None:
            raise ValueError("the toss is out of the free arm's reach")
        speeds = arm.speeds(letting_go, velocity, SPEED_SHARE, STEADINESS)
        if speeds is None:
            raise ValueError("the toss is too fast for the free arm")
        holding = np.zeros((3, len(self.joints)))
        holding[0] = letting_go - settings.throw_time / 2 * speeds
        start = RAISING_TIME + settings.wait
        self.release_after = start + settings.throw_time
        hit = np.array([letting_go, speeds])
        swings = Swings(arm, swing.for_serves())
        throw = swings.through(start, holding, self.release_after, hit, root_to_world)
        if isinstance(throw, str):
            raise ValueError(f"the toss is {throw}")
        raising = Spline.at_rest(0.0, arm.chain.home).then(Spline.at_rest(RAISING_TIME, holding[0]))
        self._motion = raising.then(throw)

    def starting(self, time: float) -> Spline:
        """Return the motion from home to home, beginning at `time`."""
        return Spline(self._motion.times + time, self._motion.knots)
