"""The action that learns the paddle by returning a few shots."""

from collections.abc import Awaitable, Callable

from eyehand_msgs.action import Calibrate, Play
from eyehand_msgs.msg import ShotResult

from eyehand_core.ros.actions import ActiveGoal, serve
from eyehand_core.ros.base import Node
from eyehand_core.ros.findings import KeptFindings
from paddle_mpc.stroke.rubber import QUANTITIES, Rubber
from paddle_mpc.stroke.settings import PlannerSettings

# The middle of the far court, which leaves the first, wild returns the most room.
TARGET = (0.75, 0.0)
# Fewer well-measured returns than this make no calibration.
FEWEST_HITS = 4
# A ball that was launched as play ended has gone by after this long.
LAST_BALL_S = 1.2

PlayShots = Callable[
    [Play.Goal, Callable[[], bool], Callable[[ShotResult], None]], Awaitable[Play.Result]
]
"""Plays a goal until the first callback says to stop, and gives the second each shot's result."""


class PaddleCalibrator:
    """Serves `calibrate_paddle`, and gives `rubber` any saved calibration."""

    def __init__(
        self,
        node: Node[PlannerSettings],
        rubber: Rubber,
        play: PlayShots,
        is_playing: Callable[[], bool],
    ) -> None:
        self._node = node
        self._rubber = rubber
        self._play = play
        self._is_playing = is_playing
        self._kept = KeptFindings(node.settings.calibration_file, QUANTITIES)
        rubber.restore(self._kept.current)
        serve(node, Calibrate, "calibrate_paddle", self._calibrate)

    async def _calibrate(self, goal: ActiveGoal) -> Calibrate.Result:
        if self._is_playing():
            return Calibrate.Result(code=Calibrate.Result.BUSY, reason="the robot is playing")
        settings = self._node.settings
        if not settings.learn:
            reason = "the parameter `learn` is false"
            return Calibrate.Result(code=Calibrate.Result.NOT_READY, reason=reason)
        deadline = self._node.now() + settings.calibration_patience

        def on_result(result: ShotResult) -> None:
            nonlocal deadline
            report = result.report
            deadline = self._node.now() + settings.calibration_patience
            fraction = report.shot / settings.calibration_shots
            goal.feedback(Calibrate.Feedback(fraction=fraction, step=f"shot {report.shot}"))

        self._rubber.forget()
        request = Play.Goal(target=TARGET, shots=settings.calibration_shots)
        played = await self._play(
            request, lambda: goal.cancelled or self._node.now() > deadline, on_result
        )
        await self._node.sleep(LAST_BALL_S)
        result = self._conclude(played, cancelled=goal.cancelled)
        if result.code:
            self._rubber.restore(self._kept.current)
        return result

    def _conclude(self, played: Play.Result, *, cancelled: bool) -> Calibrate.Result:
        if cancelled:
            return Calibrate.Result(code=Calibrate.Result.CANCELLED, reason="cancelled")
        if played.code:
            return Calibrate.Result(code=Calibrate.Result.NOT_READY, reason=played.reason)
        hits = self._rubber.hits
        summary = f"{hits} of {played.shots} shots were hit and seen to leave"
        if hits < FEWEST_HITS:
            reason = f"only {summary}, and {FEWEST_HITS} are needed: send balls within reach"
            return Calibrate.Result(code=Calibrate.Result.FAILED, reason=reason)
        return self._kept.conclude(self._rubber.findings(), summary)
