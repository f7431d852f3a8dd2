"""The legs' side of footwork: paths for the trunk go out, and the planner's choice comes in."""

from typing import Any

import numpy as np
from eyehand_msgs.msg import TrunkChoice, TrunkPaths
from geometry_msgs.msg import TransformStamped
from std_msgs.msg import Bool

from balance_control.controller import StandingController
from balance_control.footwork.moves import MOVES
from balance_control.planar import Pose, footprint_of
from eyehand_core.registration import invert
from eyehand_core.robot import Robot
from eyehand_core.robot.player import PlayerProfile
from eyehand_core.ros.base import LATCHED, OK, WARN, Node
from eyehand_core.ros.convert import doubles, placed, seconds, set_seconds

# A choice holds for this long.
CHOICE_TIMEOUT_S = 0.1
# Paths are offered at this period, and at once after a change.
OFFER_PERIOD_S = 0.035
# The robot does not follow a correction that moves its stance further, or turns it more.
LARGEST_CORRECTION_M = 1.0
LARGEST_CORRECTION_RAD = 1.0


class TrunkServer:
    """On each tick call `steer` before the controller's step, and `publish` after it."""

    def __init__(self, node: Node[Any], robot: Robot) -> None:
        self._node = node
        self._stance = np.eye(4)
        self._stance[:3, 3] = robot.section("table_tennis", PlayerProfile).stance
        self._centre: Pose | None = footprint_of(self._stance)
        """Where the odometry will put the robot when it truly is at its stance."""
        self._move = TrunkChoice.NO_BALL
        self._chosen_at = -np.inf
        self._offered_at = -np.inf
        self._news = True, TrunkChoice.STAY, False
        """Whether the last offer was for no ball, the move then, and whether in mid-step."""
        self._stepping = False
        self._paths = node.advertise(TrunkPaths, "trunk/paths")
        self._stepping_outlet = node.advertise(Bool, "stepping", LATCHED)
        self._stepping_outlet.publish(Bool(data=False))
        node.subscribe(TrunkChoice, "trunk/choice", self._on_choice)
        node.subscribe(TransformStamped, "body/correction", self._on_correction, LATCHED)

    def steer(self, controller: StandingController, time: float) -> None:
        """Give the legs the latest choice. The first one engages them."""
        legs = controller.legs
        assert legs is not None
        fresh = abs(time - self._chosen_at) < CHOICE_TIMEOUT_S
        legs.choice = self._move if fresh and 0 <= self._move < len(MOVES) else None
        legs.centre = self._centre if controller.settled else None
        legs.engaged |= fresh

    def publish(self, controller: StandingController, time: float) -> None:
        """Offer the paths from the stance at `time`, and tell the estimator of steps."""
        legs = controller.legs
        assert legs is not None
        if legs.moving != self._stepping:
            self._stepping = legs.moving
            self._stepping_outlet.publish(Bool(data=self._stepping))
        news = legs.choice is None, legs.move, legs.stepping
        if news == self._news and 0 <= time - self._offered_at < OFFER_PERIOD_S:
            return
        self._news = news
        self._offered_at = time
        message = TrunkPaths(ready=legs.ready and controller.balancing)
        set_seconds(message.header.stamp, time)
        if message.ready and (offer := legs.offer()):
            message.moves = offer.moves
            message.costs = doubles(offer.costs)
            message.landings = doubles(offer.landings)
            message.times = doubles(offer.times)
            message.displacements = doubles(offer.displacements.ravel())
        self._paths.publish(message)

    def _on_choice(self, message: TrunkChoice) -> None:
        self._move = message.move
        self._chosen_at = seconds(message.header.stamp)

    def _on_correction(self, message: TransformStamped) -> None:
        correction = placed(message.transform.translation, message.transform.rotation)
        centre = footprint_of(invert(correction) @ self._stance)
        away, turn = footprint_of(self._stance).to(centre)
        plausible = abs(away) < LARGEST_CORRECTION_M and abs(turn) < LARGEST_CORRECTION_RAD
        if plausible and self._centre is None:
            self._node.report("stance", OK, "known")
        elif not plausible and self._centre is not None:
            problem = f"body/correction is {abs(away):.2f} m and {turn:.2f} rad: no steps go back"
            self._node.report("stance", WARN, problem)
        self._centre = centre if plausible else None
