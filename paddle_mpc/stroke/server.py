"""When to toss for a serve, and when to toss again."""

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.humanoid import GRAVITY
from eyehand_core.trajectory import Spline
from paddle_mpc.stroke.flight import BaseState
from paddle_mpc.stroke.player import Player
from paddle_mpc.stroke.protocol import Stroke
from paddle_mpc.stroke.refusal import Refusal, RefusalReason
from paddle_mpc.stroke.settings import PlannerSettings
from paddle_mpc.stroke.toss import Toss

# A ball that is first seen to rise later than this after the release is not the toss.
TOSS_SEEN_WITHIN_S = 0.4
# The pelvis takes up this share of the arm's momentum about the floor, and the free arm the rest.
RECOIL_SHARE = 0.7
NO_BALL = Refusal(RefusalReason.NO_TOSS, "no ball was seen to leave the cup")


class Server:
    """The tosses of one serve. The free arm is to follow `motion`, on `joints`."""

    def __init__(self, player: Player, settings: PlannerSettings) -> None:
        self.fault = ""
        """Why this robot cannot serve; empty if it can."""
        self.joints: tuple[str, ...] = ()
        self.motion: Spline | None = None
        """Of the toss under way."""
        self.refusal = NO_BALL
        """Why the last toss was left."""
        self._player = player
        self._resting_pose: Array | None = None
        """Of the root link, just before the throw."""
        self._throw_time = settings.toss.throw_time
        self._attempts = settings.toss.attempts
        self._tosses = 0
        try:
            self._toss = Toss(player, settings.toss, settings.swing)
            self.joints = self._toss.joints
        except ValueError as error:
            self.fault = str(error)

    @property
    def has_given_up(self) -> bool:
        """Whether every toss that one serve may take has been made."""
        return self._tosses >= self._attempts

    def advance(self, now: float, body: BaseState | None) -> None:
        """Note the body until the throw begins, and forget a toss that has ended."""
        if body and self.motion and self._since_release(now, self.motion) < -self._throw_time:
            self._resting_pose = body.root_to_world
        if self.motion and now >= self.motion.end:
            self.motion = None

    def body_at_hit(self, body: BaseState, stroke: Stroke | None) -> BaseState:
        """Return the body that a serve is planned against, given the last plan.

        The swing moves the body to and fro too quickly for its sway to be carried on. At the hit
        it is back where it rested, and recoils from the arm as the legs keep the ZMP in place.
        """
        if self._resting_pose is None:
            return body
        twist = np.zeros(6)
        if stroke is None:
            return BaseState(body.time, self._resting_pose, twist)
        posture, speeds, _ = stroke.motion.at(stroke.time)
        roll, pitch, _ = self._player.arm.effects(posture).tilting @ speeds
        twist[:2] = RECOIL_SHARE * GRAVITY / self._player.height * np.array([-pitch, roll])
        return BaseState(stroke.time, self._resting_pose, twist)

    def toss(self, now: float) -> None:
        """Hold the cup out, and throw."""
        self.motion = self._toss.starting(now)
        self.refusal = NO_BALL
        self._tosses += 1

    def has_just_released(self, now: float) -> bool:
        """Return whether a ball that rises now is the toss."""
        motion = self.motion
        return motion is not None and 0 < self._since_release(now, motion) < TOSS_SEEN_WITHIN_S

    def end_serve(self) -> None:
        """Count the tosses anew."""
        self._tosses = 0

    def _since_release(self, now: float, motion: Spline) -> float:
        return now - float(motion.times[0]) - self._toss.release_after
