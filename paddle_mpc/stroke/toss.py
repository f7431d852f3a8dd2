"""The free arm's part of a serve: hold the cup out, throw the ball up, and get out of the way."""

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.trajectory import Spline
from paddle_mpc.stroke.chain import joints_moving
from paddle_mpc.stroke.player import Player
from paddle_mpc.stroke.refusal import Refusal
from paddle_mpc.stroke.settings import SwingSettings, TossSettings
from paddle_mpc.stroke.swing import Swings

UP = np.array([0.0, 0.0, 1.0])
# From home to where the cup is held out.
RAISING_TIME_S = 1.2
# The weight on the cup's turning during the throw, which would spill the ball.
STEADINESS = 1.0
# The share of the free arm's speed limits to use at the release.
SPEED_SHARE = 0.85


class Toss:
    """Planned once, in the root frame. Raises `ValueError` if this robot cannot toss."""

    def __init__(self, player: Player, settings: TossSettings, swing: SwingSettings) -> None:
        if not player.profile.cup:
            raise ValueError("the profile names no cup")
        free = [joint for joint in player.robot.joints if joint not in player.joints]
        self.joints = joints_moving(player.whole, player.profile.cup, free)
        throw_start = RAISING_TIME_S + settings.wait
        self.release_after = throw_start + settings.throw_time
        """Seconds from the motion's start until the ball leaves the cup."""
        arm = player.arm_to(player.profile.cup, self.joints)
        root_to_world = np.eye(4)
        root_to_world[:3, 3] = player.profile.stance + player.height * UP

        point, velocity = _release(player, settings, root_height=root_to_world[2, 3])
        # The cup faces along the throw, so that the ball is pushed straight out of it.
        facing = velocity / np.linalg.norm(velocity)
        posture = arm.cheapest_posture(point, facing, root_to_world)
        if posture is None:
            raise ValueError("the toss is out of the free arm's reach")
        speeds = arm.speeds(posture, velocity, SPEED_SHARE, STEADINESS)
        if speeds is None:
            raise ValueError("the toss is too fast for the free arm")

        holding = Spline.at_rest(RAISING_TIME_S, posture - settings.throw_time / 2 * speeds)
        throw = Swings(arm, swing.for_serves()).through(
            throw_start,
            holding.at(throw_start),
            self.release_after,
            np.array([posture, speeds]),
            root_to_world,
        )
        if isinstance(throw, Refusal):
            raise ValueError(f"the toss is {throw.text}")
        self._motion = Spline.at_rest(0.0, arm.chain.home).then(holding).then(throw)

    def starting(self, time: float) -> Spline:
        """Return the motion from home to home, beginning at `time`."""
        return Spline(self._motion.times + time, self._motion.knots)


def _release(player: Player, settings: TossSettings, root_height: float) -> tuple[Array, Array]:
    """Return the ball's position and velocity, in the root frame, as it leaves the cup."""
    table_level = (player.table.table_height - root_height) * UP
    chain = player.arm.chain
    paddle_to_root, _ = chain.locate(chain.home)
    is_left_handed = paddle_to_root[1, 3] > 0
    handed = np.array([1.0, -1.0 if is_left_handed else 1.0, 1.0])
    release = table_level + handed * settings.release
    strike = table_level + handed * settings.strike
    against_gravity = player.table.gravity * settings.flight_time / 2 * UP
    return release, (strike - release) / settings.flight_time + against_gravity
