"""The node that juggles: tracked balls and joint states in, a force for the guard out."""

from dataclasses import dataclass, field

import numpy as np
from eyehand_msgs.action import Juggle
from eyehand_msgs.msg import BallTracks

from eyehand_core.robot import load_robot
from eyehand_core.ros.actions import ActiveGoal, serve
from eyehand_core.ros.base import OK, WARN, Node, Wiring
from eyehand_core.ros.convert import seconds
from eyehand_core.ros.process import spin
from paddle_mpc.juggle.bounce import RESTITUTION, RIM_TILT, TILT_X, TILT_Y
from paddle_mpc.juggle.estimator import MarkerSighting
from paddle_mpc.juggle.juggler import REASONS, Ending, Juggler, warm_up
from paddle_mpc.juggle.settings import Play
from paddle_mpc.nodes._calibrator import Calibrator, CalibratorSettings
from paddle_mpc.nodes._paddle import PaddleDrive

# Step times are counted in bins of this width, so that a game without end needs no more memory.
TIME_BIN_S = 1e-5
TIME_BINS = 10_000


@dataclass(frozen=True)
class JuggleSettings:
    """The node's parameters."""

    robot: str = "delta"
    """The name or the path of the robot's profile."""
    play: Play = field(default_factory=Play)
    """How to juggle. A change holds from the next game."""
    calibration: CalibratorSettings = field(default_factory=CalibratorSettings)
    """How the markers' frame is found and kept."""


class JuggleController(Node[JuggleSettings]):
    """Serves `juggle` and `calibrate_markers`, and holds the paddle still in between."""

    Parameters = JuggleSettings
    LIVE = ("play",)

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        self.paddle = PaddleDrive(self, load_robot(self.settings.robot))
        warm_up(self.settings.play, self.paddle.rig, self.paddle.workspace)
        self.calibrator = Calibrator(self, self.paddle, self.settings.calibration)
        self.juggler: Juggler | None = None
        """The game under way, or else the last."""
        self.subscribe(BallTracks, "ball/tracks", self._on_tracks)
        supervised = self.paddle.guard.supervise(self._juggle, Juggle.Result.GUARD_STOPPED)
        serve(self, Juggle, "juggle", supervised)

    def reconfigure(self, settings: JuggleSettings) -> None:
        """Accept a change to `play`, which each game reads as it starts."""

    def _on_tracks(self, tracks: BallTracks) -> None:
        if self.juggler and self.juggler.ending is None:
            stamp = seconds(tracks.header.stamp)
            self.juggler.sightings += [
                MarkerSighting(ball.id, stamp - ball.unseen_for, ball.marker, ball.velocity)
                for ball in tracks.balls
            ]

    async def _juggle(self, goal: ActiveGoal) -> Juggle.Result:
        paddle = self.paddle
        refusal = paddle.refusal(Juggle.Result)
        if refusal:
            return refusal
        if not self.calibrator.current:
            reason = "the markers' frame is not known; run calibrate_markers"
            return Juggle.Result(code=Juggle.Result.NOT_READY, reason=reason)
        juggler = Juggler(self.settings.play, paddle.rig, paddle.workspace, goal.request.bounces)
        self.juggler = juggler
        reported = 0
        step_times = _StepTimes()

        def after_step(duration: float) -> None:
            nonlocal reported
            if juggler.estimator.balls:
                step_times.add(duration)
            if juggler.estimator.hits > reported:
                reported = juggler.estimator.hits
                goal.feedback(_feedback(juggler, duration))

        def ended() -> bool:
            if goal.cancelled:
                juggler.end(Ending.CANCELLED)
            return juggler.ending is not None

        self.report("game", OK, "playing")
        await paddle.perform(juggler, "juggling", ended, after_step)
        ending = juggler.end(Ending.GUARD_STOPPED)
        result = Juggle.Result(
            code=int(ending),
            reason=REASONS[ending],
            bounces=juggler.estimator.hits,
            solve_ms_p99=round(1e3 * step_times.quantile(0.99), 3),
        )
        level = OK if ending in (Ending.DONE, Ending.CANCELLED) else WARN
        self.report(
            "game",
            level,
            result.reason,
            hits=result.bounces,
            p99_ms=result.solve_ms_p99,
            code=result.code,
        )
        return result


class _StepTimes:
    """A histogram of the control steps' processor times, in s."""

    def __init__(self) -> None:
        self._counts = np.zeros(TIME_BINS, dtype=int)

    def add(self, duration: float) -> None:
        self._counts[min(int(duration / TIME_BIN_S), TIME_BINS - 1)] += 1

    def quantile(self, share: float) -> float:
        """Return the upper edge of the bin that holds it, or 0 if no step was counted."""
        if not self._counts.any():
            return 0.0
        index = np.searchsorted(np.cumsum(self._counts), share * self._counts.sum())
        return TIME_BIN_S * (int(index) + 1)


def _feedback(juggler: Juggler, duration: float) -> Juggle.Feedback:
    estimator = juggler.estimator
    return Juggle.Feedback(
        bounces=estimator.hits,
        balls=len(estimator.balls),
        solve_ms=1e3 * duration,
        restitution=float(estimator.learnt[RESTITUTION]),
        tilt=estimator.learnt[[TILT_X, TILT_Y]],
        rim_tilt=float(estimator.learnt[RIM_TILT]),
        spin=estimator.spin_after_hit,
    )


def main() -> None:
    """Run the node."""
    spin(JuggleController)
