"""From what is known of a missed ball to its cause. docs/bags.md sums the rules up."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from eyehand.analysis.shots.flight import PAST_THE_NET_X_M, Fault, ReturnLanding
from eyehand.analysis.shots.paddle import Error

LONGEST_BLIND_S = 0.12
"""A ball that goes unseen for longer before the strike is missed for that."""
SHORTEST_WARNING_S = 0.36
"""A stroke needs this long from the ball's first track to the strike."""
LONGEST_LATENCY_S = 0.1
"""From the camera's frames to the planner."""
LEAST_SEEN_SHARE = 0.5
"""Of the flight's time, for the prediction to be fair."""
EARLY_LEAD_S = 0.25
"""About this long before the strike, the planner commits to a stroke or gives the ball up."""
LARGEST_EARLY_ERROR_M = 0.15
"""A prediction that is further off at that time makes the planner give the ball up."""
LARGEST_BODY_SHIFT_M = 0.08
"""So does a shoulder that the body carries further while the ball comes."""
WAIST_REACH_SHARE = 0.25
"""What the waist adds to the arm's reach, as a share of it."""
HARMFUL_SEVERITY = 1.0
"""An error that is more severe loses the ball by itself."""
CONTRIBUTING_SEVERITY = 0.5
"""An error that is more severe names a miss that nothing else explains."""
# A `ShotReport` has no code for the planner's reason, only a text. These are two of them.
PLANNER_TOO_LATE = "too late"
PLANNER_LOST_SIGHT = "lost from sight"


class Cause(StrEnum):
    """Why a ball was not returned."""

    NONE = ""
    NOT_SEEN = "not seen"
    MISPREDICTED = "mispredicted"
    OUT_OF_REACH = "out of reach"
    LATE = "late"
    TRACKING = "tracking error"
    SWAY = "sway"
    NET = Fault.NET.value
    LONG = Fault.LONG.value
    WIDE = Fault.WIDE.value


CAUSES = tuple(cause.value for cause in Cause if cause)


class Diagnosis(NamedTuple):
    """A cause, and a sentence with the figure behind it."""

    cause: Cause
    explanation: str


UNEXPLAINED = Diagnosis(
    Cause.MISPREDICTED, "no error shows in the bag: check the cameras' and the paddle's calibration"
)


@dataclass
class Evidence:
    """What is known of one ball, at the time of its strike or of its pass. NaN is unknown."""

    swung: bool = False
    """Whether the robot made a stroke at it."""
    landing: ReturnLanding | None = None
    """None unless the ball came back from the robot."""
    reason: str = ""
    """The planner's, for letting the ball go."""
    first_seen_x: float = np.nan
    """Where along the table it was first tracked, m."""
    warning: float = np.nan
    """Seconds since the robot first had its track."""
    blind: float = np.inf
    """Seconds since it was last seen."""
    seen_share: float = 0.0
    """The share of its flight's time in which it was tracked."""
    latency: float = np.nan
    """The median time from the frames to its track, s."""
    beyond_reach: float = np.nan
    """How far it stayed outside the robot's reach, m; negative if it came within."""
    early_error: float = np.nan
    """The error of the prediction made `EARLY_LEAD_S` ahead, m."""
    body_shift: float = np.nan
    """How far the body carried the shoulder while the ball came, m."""
    prediction: Error = Error()
    """The ball, against the point at which the hit was planned."""
    tracking: Error = Error()
    """The paddle by the encoders, against the paddle by the joints' commands."""
    sway: Error = Error()
    """The commanded paddle on the body as it stood, against the planned hit."""
    planned: bool = False
    """Whether the planner had a stroke for it at any time."""

    @property
    def let_go(self) -> bool:
        """Whether the planner says that it made no stroke."""
        return bool(self.reason) and not self.swung


def cause_of(ball: Evidence) -> Diagnosis:
    """Return the first thing that failed, on the way from the cameras to the landing."""
    if ball.landing and not ball.let_go:
        return (
            _sight(ball)
            or _error_at_strike(ball, HARMFUL_SEVERITY)
            or _bad_return(ball.landing, stroke_is_known=ball.tracking.metres >= 0)
        )
    if ball.swung:
        return (
            _sight(ball)
            or _error_at_strike(ball, HARMFUL_SEVERITY)
            or _short_notice(ball)
            or _error_at_strike(ball, CONTRIBUTING_SEVERITY)
            or UNEXPLAINED
        )
    cause, explanation = _reach(ball) or _sight(ball) or _short_notice(ball) or _given_up(ball)
    if ball.landing:
        explanation += "; with no stroke, it rebounded off the robot"
    return Diagnosis(cause, explanation)


def _reach(ball: Evidence) -> Diagnosis | None:
    if ball.beyond_reach > 0:
        text = f"it stayed {_cm(ball.beyond_reach)} beyond the robot's reach"
        return Diagnosis(Cause.OUT_OF_REACH, text)
    return None


def _sight(ball: Evidence) -> Diagnosis | None:
    if not ball.seen_share:
        return Diagnosis(Cause.NOT_SEEN, "it was never tracked")
    if ball.latency > LONGEST_LATENCY_S:
        text = f"its track reached the planner {_ms(ball.latency)} after the frames"
        return Diagnosis(Cause.LATE, text)
    if ball.blind > LONGEST_BLIND_S and not _refused_in_plain_sight(ball):
        text = f"it was lost from sight {_ms(ball.blind)} before it arrived"
        return Diagnosis(Cause.NOT_SEEN, text)
    if ball.warning < SHORTEST_WARNING_S and ball.first_seen_x < PAST_THE_NET_X_M:
        return Diagnosis(Cause.NOT_SEEN, f"it was first seen {_ms(ball.warning)} before it arrived")
    return None


def _refused_in_plain_sight(ball: Evidence) -> bool:
    """Return whether the planner had long enough to find a stroke before the ball was hidden.

    Such a ball often vanishes because it flies into the robot, which is the effect of the miss.
    """
    refused = ball.let_go and not ball.planned and ball.reason != PLANNER_LOST_SIGHT
    return refused and ball.warning - ball.blind > SHORTEST_WARNING_S


def _short_notice(ball: Evidence) -> Diagnosis | None:
    if ball.warning < SHORTEST_WARNING_S:
        return Diagnosis(Cause.LATE, f"it arrived {_ms(ball.warning)} after it was first tracked")
    if ball.seen_share < LEAST_SEEN_SHARE:
        return Diagnosis(Cause.NOT_SEEN, f"it was seen for {ball.seen_share:.0%} of its flight")
    return None


def _given_up(ball: Evidence) -> Diagnosis:
    """Explain a ball that was seen well, and still got no stroke."""
    if ball.body_shift > LARGEST_BODY_SHIFT_M:
        text = f"the body carried the shoulder {_cm(ball.body_shift)} as the ball came"
        return Diagnosis(Cause.SWAY, text)
    if ball.early_error > LARGEST_EARLY_ERROR_M:
        text = f"{EARLY_LEAD_S:g} s ahead, the prediction was {_cm(ball.early_error)} off"
        return Diagnosis(Cause.MISPREDICTED, text)
    cause = Cause.LATE if ball.reason == PLANNER_TOO_LATE else Cause.OUT_OF_REACH
    return Diagnosis(cause, f"the planner found no stroke: {ball.reason or 'it gave no reason'}")


def _error_at_strike(ball: Evidence, least_severity: float) -> Diagnosis | None:
    """Name the most severe of the errors at the strike, if it exceeds `least_severity`."""
    errors = {
        Cause.SWAY: ball.sway,
        Cause.TRACKING: ball.tracking,
        Cause.MISPREDICTED: ball.prediction,
    }
    wording = {
        Cause.SWAY: "the body's motion put the paddle off by",
        Cause.TRACKING: "the joints left the paddle off their command by",
        Cause.MISPREDICTED: "the ball passed the planned point by",
    }
    worst = max(errors, key=lambda cause: errors[cause].severity)
    # A body that is thrown about drags the joints off their command, so harmful sway goes first.
    if worst is Cause.TRACKING and ball.sway.severity > HARMFUL_SEVERITY:
        worst = Cause.SWAY
    if errors[worst].severity > least_severity:
        return Diagnosis(worst, f"{wording[worst]} {errors[worst]}")
    return None


def _bad_return(landing: ReturnLanding, *, stroke_is_known: bool) -> Diagnosis:
    x, y = landing.point
    stroke = "a sound stroke" if stroke_is_known else "a stroke that the bag does not show"
    if landing.fault in (Fault.LONG, Fault.WIDE):
        return Diagnosis(Cause(landing.fault), f"{stroke} sent it to x = {x:.2f} m, y = {y:.2f} m")
    if x < 0:
        return Diagnosis(Cause.NET, f"{stroke} left it {_cm(-x)} short of the net")
    if landing.net_clearance < 0:
        return Diagnosis(Cause.NET, f"{stroke} left it {_cm(-landing.net_clearance)} too low")
    return Diagnosis(Cause.NET, f"{stroke} gave it only {_cm(landing.net_clearance)} over the net")


def _cm(metres: float) -> str:
    return f"{100 * metres:.0f} cm"


def _ms(seconds: float) -> str:
    return f"{1e3 * seconds:.0f} ms"
