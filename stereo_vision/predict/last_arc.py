"""Which of a flight's samples the ball's coming path continues."""

import math
from dataclasses import replace

import numpy as np

from eyehand_core.ball import BallModel
from eyehand_core.ball.physics import X, Z
from stereo_vision.predict.arcs import RESTARTING_TOLERANCES, Arc, ArcFitter
from stereo_vision.predict.flights import Flight
from stereo_vision.predict.net import net_of
from stereo_vision.track.belief import POSITION, VELOCITY

WIDEST_HIT_GAP_M = 0.04  # between an arc and the one that follows a hit
SMALLEST_HIT_M_S = 1.5  # of change in velocity
SMALLEST_NET_TOUCH_M_S = 0.3
NET_REACH_M = 0.15  # from the net's cord to the end of an arc that it has cut short
# Standard deviations, for a bounce on an edge or a seam, or with a spin that the rig seldom sees.
ODD_RESTITUTION = 0.25
ODD_KICK = 0.25
FEWEST_RISING = 2  # samples after an odd bounce, which would explain any single one


def last_arc(arcs: list[Arc], flight: Flight, model: BallModel) -> Arc:
    """Return the arc that the ball is on: a short one counts only if it starts with a hit."""
    current = arcs[0]
    for arc in arcs[1:]:
        if 2 * arc.inliers.sum() > current.inliers.sum() or _follows_hit(current, arc, model):
            current = arc
    return _through_odd_bounce(current, flight, model)


def with_odd_bounces(model: BallModel) -> BallModel:
    """Return the model with so much doubt of the impact law that it follows any bounce."""
    deviations = replace(model.deviations, restitution=ODD_RESTITUTION, bounce=ODD_KICK)
    return replace(model, deviations=deviations)


def _follows_hit(before: Arc, after: Arc, model: BallModel) -> bool:
    """Whether the two arcs meet at an angle. A run of outliers lies beside the path instead."""
    times = before.samples.times
    path = before.samples.positions - before.residuals
    incoming = (path[-1] - path[-2]) / (times[-1] - times[-2])
    change = after.parameters[VELOCITY] - incoming
    speed = math.hypot(*change)
    net = net_of(model)
    from_cord = math.hypot(path[-1, X], path[-1, Z] - net.top)
    is_at_net = net.half_width > 0.0 and from_cord < NET_REACH_M
    if not speed > (SMALLEST_NET_TOUCH_M_S if is_at_net else SMALLEST_HIT_M_S):
        return False
    unseen_for = after.samples.times[0] - times[-1]
    offset = after.parameters[POSITION] - path[-1] - incoming * unseen_for
    closest_approach = math.hypot(*np.cross(offset, change)) / speed
    return closest_approach < WIDEST_HIT_GAP_M


def _through_odd_bounce(arc: Arc, flight: Flight, model: BallModel) -> Arc:
    """Return the arc up to the flight's end, if only an odd bounce has kept it from there."""
    whole = flight[flight.times >= arc.samples.times[0]]
    if len(whole) == len(arc.samples) and arc.inliers[-1]:
        return arc
    longer = ArcFitter(with_odd_bounces(model)).refine(whole, arc.parameters, RESTARTING_TOLERANCES)
    heights = (whole.positions - longer.residuals)[:, Z]
    rises_at_end = (np.diff(heights[-FEWEST_RISING - 1 :]) > 0.0).all()
    is_borne_out = longer.bounces and rises_at_end and longer.inliers[-FEWEST_RISING:].all()
    return longer if is_borne_out and longer.inliers.sum() > arc.inliers.sum() else arc
