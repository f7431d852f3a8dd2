"""Between the stroke planner's types and its messages."""

import math
from dataclasses import asdict

import numpy as np
from eyehand_msgs.msg import BallPrediction, ShotReport, ShotRequest, ShotResult, Strike
from geometry_msgs.msg import TransformStamped

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel
from eyehand_core.geometry import WORLD
from eyehand_core.ros.convert import placed, seconds, set_seconds, set_vector
from eyehand_core.ros.goal_log import to_plain
from eyehand_core.ros.odometry import BodyMotion
from eyehand_core.rotations import pose_between
from eyehand_core.settings import parse
from eyehand_core.trajectory import is_below
from paddle_mpc.stroke.drill import ShotSpec
from paddle_mpc.stroke.flight import BaseState, PredictedFlight
from paddle_mpc.stroke.protocol import Stroke
from paddle_mpc.stroke.refusal import RefusalReason
from paddle_mpc.stroke.repertoire import BACKHAND
from paddle_mpc.stroke.shot import Shot
from paddle_mpc.stroke.verdict import Verdict

# A larger number than this in a message is corrupt.
LARGEST_VALUE = 1e4
# Position, velocity and spin.
STATE_SIZE = 9


def flight(message: BallPrediction, model: BallModel) -> PredictedFlight | None:
    """Return a prediction, or nothing if it is malformed or holds NaN."""
    ball = message.ball
    start = seconds(message.header.stamp)
    states = np.array(message.states)
    bounce_times = np.array(message.bounce_times)
    whole_states = len(states) > 0 and len(states) % STATE_SIZE == 0
    whole = whole_states and len(message.bounce_points) == 2 * len(bounce_times)
    others = math.hypot(*ball.coefficients.tolist(), *message.bounce_times, message.step)
    if not (
        whole and message.step > 0 and others < LARGEST_VALUE and is_below(states, LARGEST_VALUE)
    ):
        return None
    return PredictedFlight(
        identity=ball.id,
        hits=ball.hits,
        bounces=ball.bounces,
        carried=ball.carried,
        seen_for=ball.seen_for,
        unseen_for=ball.unseen_for,
        times=start + message.step * np.arange(len(states) // STATE_SIZE),
        states=states.reshape(-1, STATE_SIZE),
        covariance=ball.covariance.reshape(STATE_SIZE, STATE_SIZE),
        bounce_times=start + bounce_times,
        bounce_points=np.array(message.bounce_points).reshape(-1, 2),
        coefficients=model.with_learned(ball.coefficients),
    )


def body(motion: BodyMotion) -> BaseState | None:
    """Return the root link's pose and twist, or nothing if they hold NaN."""
    root_to_world = pose_between(motion.pose, motion.pose, 0.0)
    if not sum(map(abs, root_to_world.ravel().tolist() + motion.twist)) < LARGEST_VALUE:
        return None
    return BaseState(motion.time, root_to_world, np.array(motion.twist))


def correction(message: TransformStamped) -> Array | None:
    """Return a correction of the body's pose as a 4 x 4 transform, or nothing if it holds NaN."""
    transform = placed(message.transform.translation, message.transform.rotation)
    return transform if np.abs(transform).max() < LARGEST_VALUE else None


def strike(time: float, shot: Shot, stroke: Stroke, table: BallModel) -> Strike:
    """Return the intended hit."""
    message = Strike(shot=shot.number, backhand=stroke.face == BACKHAND)
    message.header.frame_id = WORLD
    set_seconds(message.header.stamp, time)
    set_seconds(message.time, stroke.time)
    set_vector(message.ball, stroke.ball[:3])
    set_vector(message.paddle, stroke.paddle)
    set_vector(message.paddle_velocity, stroke.contact.velocity)
    set_vector(message.paddle_normal, stroke.contact.normal)
    set_vector(message.target, np.append(shot.target, table.table_height))
    return message


def shot_spec(message: ShotRequest, source: str) -> ShotSpec:
    """Return what is asked for, or raise an `InputError` that begins with `source`."""
    return parse(ShotSpec, to_plain(message), source)


def shot_request(shot: ShotSpec) -> ShotRequest:
    """Return the message that asks for a shot."""
    return ShotRequest(**asdict(shot))


def shot_result(report: ShotReport, verdict: Verdict) -> ShotResult:
    """Return a report with the shot as it was asked for, planned and seen."""
    seen = verdict.seen
    return ShotResult(
        report=report,
        asked=shot_request(verdict.asked),
        planned=shot_request(verdict.planned or verdict.asked),
        shortfall=verdict.shortfall,
        pace=seen.pace if seen else math.nan,
        topspin=seen.topspin if seen else math.nan,
        sidespin=seen.sidespin if seen else math.nan,
    )


def refused(time: float, request: ShotRequest, why: str) -> ShotResult:
    """Return the answer to a request that cannot be taken. Its shot number is zero."""
    report = ShotReport(outcome=ShotReport.LET_GO, reason=str(RefusalReason.NOT_ACCEPTED))
    report.header.frame_id = WORLD
    set_seconds(report.header.stamp, time)
    set_vector(report.landing, np.full(3, np.nan))
    unseen = dict.fromkeys(("pace", "topspin", "sidespin"), math.nan)
    return ShotResult(report=report, asked=request, planned=request, shortfall=why, **unseen)


def shot_report(time: float, verdict: Verdict, table: BallModel) -> ShotReport:
    """Return what became of a shot."""
    message = ShotReport(shot=verdict.number, outcome=int(verdict.outcome), reason=verdict.reason)
    message.header.frame_id = WORLD
    set_seconds(message.header.stamp, time)
    set_vector(message.target, np.append(verdict.target, table.table_height))
    landing = np.full(2, np.nan) if verdict.landing is None else verdict.landing
    set_vector(message.landing, np.append(landing, table.table_height))
    return message
