"""From what is known of a missed ball to its cause. docs/bags.md states the same rules."""

from dataclasses import dataclass

import numpy as np

from eyehand.analysis.shots.flight import PAST_THE_NET, ReturnLanding
from eyehand.analysis.shots.paddle import Error

NOT_SEEN, MISPREDICTED, OUT_OF_REACH, LATE = "not seen", "mispredicted", "out of reach", "late"
TRACKING, SWAY = "tracking error", "sway"
CAUSES = (NOT_SEEN, MISPREDICTED, OUT_OF_REACH, LATE, TRACKING, SWAY, "net", "long", "wide")

# Seconds: unseen before the strike; from first sight to the strike; from camera to planner.
LONGEST_BLIND, SHORTEST_WARNING, LONGEST_LATENCY = 0.12, 0.36, 0.1
# Metres that give a stroke up: of a prediction made `EARLY` seconds ahead, and of the body.
EARLY, EARLY_ERROR, BODY_SHIFT = 0.25, 0.15, 0.08
# What the waist adds to the arm's reach, as a share of it.
WAIST_SHARE = 0.25
# Errors this severe name a miss that nothing larger explains.
CONTRIBUTING = 0.5


@dataclass
class Evidence:
    """Of one ball, at the time of its strike or of its pass. NaN is unknown."""

    swung: bool = False
    landing: ReturnLanding | None = None
    """Nothing unless the ball was hit."""
    reason: str = ""
    """The planner's, for letting the ball go."""
    first_seen_x: float = np.nan
    warning: float = np.nan
    blind: float = np.inf
    seen_share: float = 0.0
    latency: float = np.nan
    beyond_reach: float = np.nan
    early_error: float = np.nan
    body_shift: float = np.nan
    prediction: Error = Error()
    tracking: Error = Error()
    sway: Error = Error()


def cause_of(ball: Evidence) -> tuple[str, str]:
    """Return the first link of the chain that failed, and a sentence with the figure behind it."""
    if ball.landing:
        return _sight(ball) or _error(ball, 1.0) or _fault(ball.landing)
    if not ball.swung and ball.beyond_reach > 0:
        return OUT_OF_REACH, f"it stayed {100 * ball.beyond_reach:.0f} cm beyond the robot's reach"
    if found := _sight(ball):
        return found
    if ball.swung:
        unexplained = "no error shows in the bag: check the cameras' and the paddle's calibration"
        return (
            _error(ball, 1.0)
            or _hurry(ball)
            or _error(ball, CONTRIBUTING)
            or (MISPREDICTED, unexplained)
        )
    return _hurry(ball) or _given_up(ball)


def _sight(ball: Evidence) -> tuple[str, str] | None:
    if not ball.seen_share:
        return NOT_SEEN, "it was never tracked"
    if ball.latency > LONGEST_LATENCY:
        return LATE, f"its track reached the planner {1e3 * ball.latency:.0f} ms after the frames"
    if ball.blind > LONGEST_BLIND:
        return NOT_SEEN, f"it was lost from sight {1e3 * ball.blind:.0f} ms before it arrived"
    if ball.warning < SHORTEST_WARNING and ball.first_seen_x < PAST_THE_NET:
        return NOT_SEEN, f"it was first seen {1e3 * ball.warning:.0f} ms before it arrived"
    return None


def _hurry(ball: Evidence) -> tuple[str, str] | None:
    if ball.warning < SHORTEST_WARNING:
        return LATE, f"it arrived {1e3 * ball.warning:.0f} ms after it was first tracked"
    if ball.seen_share < 0.5:
        return NOT_SEEN, f"it was seen for {ball.seen_share:.0%} of its flight"
    return None


def _given_up(ball: Evidence) -> tuple[str, str]:
    if ball.body_shift > BODY_SHIFT:
        return (
            SWAY,
            f"the body carried the shoulder {100 * ball.body_shift:.0f} cm as the ball came",
        )
    if ball.early_error > EARLY_ERROR:
        return (
            MISPREDICTED,
            f"{EARLY:g} s ahead, the prediction was {100 * ball.early_error:.0f} cm off",
        )
    cause = LATE if ball.reason == "too late" else OUT_OF_REACH
    return cause, f"the planner found no stroke: {ball.reason or 'it gave no reason'}"


def _error(ball: Evidence, least: float) -> tuple[str, str] | None:
    """Name the most severe of the errors at the strike, if it is more so than `least`.

    A body that is thrown about drags the joints off their command, so harmful sway goes first.
    """
    errors = (
        (SWAY, ball.sway, "the body's motion put the paddle off by"),
        (TRACKING, ball.tracking, "the joints left the paddle off their command by"),
        (MISPREDICTED, ball.prediction, "the ball passed the planned point by"),
    )
    cause, error, words = max(errors, key=lambda entry: entry[1].severity)
    if cause == TRACKING and ball.sway.severity > 1:
        cause, error, words = errors[0]
    return (cause, f"{words} {error}") if error.severity > least else None


def _fault(landing: ReturnLanding) -> tuple[str, str]:
    x, y = landing.point
    if landing.fault in ("long", "wide"):
        return landing.fault, f"a sound stroke sent it to x = {x:.2f} m, y = {y:.2f} m"
    if x < 0:
        return "net", f"a sound stroke left it {-100 * x:.0f} cm short of the net"
    return "net", f"a sound stroke gave it {100 * landing.net_clearance:.0f} cm over the net"
