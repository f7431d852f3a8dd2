"""The action that finds a bolted arm's base, by showing the cameras a ball on its paddle."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
from eyehand_msgs.action import Calibrate
from eyehand_msgs.msg import BallTracks
from std_msgs.msg import Bool

from eyehand_core.arrays import Array
from eyehand_core.ros.actions import ActiveGoal, serve
from eyehand_core.ros.base import LATCHED, Node
from eyehand_core.ros.findings import KeptFindings
from paddle_mpc.stroke import survey
from paddle_mpc.stroke.planner import Planner
from paddle_mpc.stroke.settings import PlannerSettings

# At each pose the arm settles for this long, and the ball is then watched for this long.
SETTLING_S = 0.5
WATCHING_S = 0.3
# A ball counts if it is this near to where it is expected, this slow, and was seen this recently.
NEAR_M = 0.25
STILL_M_S = 0.1
SEEN_WITHIN_S = 0.05


class BaseCalibrator:
    """Serves `calibrate_base`. `hindrance` says why the arm may not move for it, if it may not."""

    def __init__(
        self, node: Node[PlannerSettings], planner: Planner, hindrance: Callable[[], str]
    ) -> None:
        self.active = False
        self._node = node
        self._planner = planner
        self._hindrance = hindrance
        self._pivot = np.array(planner.player.profile.stance)
        self._still_balls: list[Array] = []
        file = node.settings.calibration_file
        own_file = file and str(Path(file).with_stem(f"{Path(file).stem}_base"))
        self._kept = KeptFindings(own_file, survey.QUANTITIES)
        self.correction = np.eye(4)
        """From where the profile has the base to where it was found."""
        self._adopt()
        self._on_paddle = node.advertise(Bool, "ball/on_paddle", LATCHED)
        node.subscribe(BallTracks, "ball/tracks", self._on_tracks)
        serve(node, Calibrate, "calibrate_base", self._calibrate)

    async def _calibrate(self, goal: ActiveGoal) -> Calibrate.Result:
        if self._hindrance():
            return Calibrate.Result(code=Calibrate.Result.NOT_READY, reason=self._hindrance())
        self.active = True
        self._on_paddle.publish(Bool(data=True))
        expected, seen = await self._show_ball(goal)
        await self._visit(self._planner.player.arm.chain.home)
        self._on_paddle.publish(Bool(data=False))
        self.active = False
        if goal.cancelled:
            return Calibrate.Result(code=Calibrate.Result.CANCELLED, reason="cancelled")
        if self._hindrance():
            return Calibrate.Result(code=Calibrate.Result.NOT_READY, reason=self._hindrance())
        try:
            findings = survey.fit_base(np.array(expected), np.array(seen), self._pivot)
        except ValueError as error:
            return Calibrate.Result(code=Calibrate.Result.FAILED, reason=str(error))
        result = self._kept.conclude(findings, f"the ball was seen in {len(seen)} poses")
        self._adopt()
        return result

    async def _show_ball(self, goal: ActiveGoal) -> tuple[list[Array], list[Array]]:
        """Return where the ball was expected and where it was, for each pose that showed it."""
        player = self._planner.player
        postures = survey.showing_postures(player)
        expected = []
        seen = []
        for index, posture in enumerate(postures):
            if goal.cancelled or self._hindrance():
                break
            goal.feedback(Calibrate.Feedback(fraction=index / len(postures), step=f"pose {index}"))
            if not await self._visit(posture):
                continue
            await self._node.sleep(SETTLING_S)
            self._still_balls.clear()
            await self._node.sleep(WATCHING_S)
            point = survey.ball_on_paddle(player, posture)
            near = [ball for ball in self._still_balls if math.dist(ball, point) < NEAR_M]
            if near:
                expected.append(point)
                seen.append(np.median(near, axis=0))
        return expected, seen

    async def _visit(self, posture: Array) -> bool:
        """Move to a posture, and return whether the arm got there."""
        planner = self._planner
        await self._node.until(lambda: bool(self._hindrance()) or planner.is_at_rest)
        root_to_world = self.correction @ planner.player.root_to_world
        if self._hindrance() or not planner.move_to(posture, root_to_world):
            return False
        await self._node.until(lambda: bool(self._hindrance()) or planner.is_at_rest)
        return not self._hindrance() and planner.rests_in(posture)

    def _on_tracks(self, tracks: BallTracks) -> None:
        if self.active:
            self._still_balls += [
                ball.position.copy()
                for ball in tracks.balls
                if ball.unseen_for < SEEN_WITHIN_S and math.hypot(*ball.velocity) < STILL_M_S
            ]

    def _adopt(self) -> None:
        if self._kept.current:
            self.correction = survey.base_correction(self._kept.current, self._pivot)
