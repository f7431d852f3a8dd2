"""Finding where a bolted arm truly stands, from where the cameras see a ball on its paddle."""

import math

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.findings import Findings, MeasuredValue, Quantity
from eyehand_core.geometry import pose_of_rpy
from eyehand_core.registration import invert, transform_points
from paddle_mpc.stroke.arm import STEPS_FROM_AFAR
from paddle_mpc.stroke.player import Player

# The ball is shown at each combination of these: beyond our end line, aside from the table's
# centre line, and above the table.
BEYOND_END_LINE_M = (-0.05, 0.2)
ASIDE_M = (-0.45, -0.15, 0.15, 0.45)
ABOVE_TABLE_M = 0.3
UP = np.array([0.0, 0.0, 1.0])
# The base may be this far from where it is thought to be, so each posture has as much room.
DOUBT_M = 0.05
# A fit needs this many sightings, spread this far (rms), and leaves no more than this (rms).
FEWEST_SIGHTINGS = 4
LEAST_SPREAD_M = 0.1
MOST_RESIDUAL_M = 0.02

_MOVED = "correct table_tennis.stance in the profile"
QUANTITIES = (
    *(Quantity(f"base {axis}", "m", (-0.3, 0.3), (-0.05, 0.05), _MOVED) for axis in "xyz"),
    Quantity("base heading", "rad", (-0.3, 0.3), (-0.05, 0.05), "correct table_tennis.attitude"),
)


def showing_postures(player: Player) -> list[Array]:
    """Return postures that hold the forehand face level over the table's end, in a loop."""
    arm = player.arm
    table = player.table
    world_to_root = invert(player.root_to_world)
    up = world_to_root[:3, :3] @ UP
    near, far = (beyond - table.table_length / 2 for beyond in BEYOND_END_LINE_M)
    places = [(near, y) for y in ASIDE_M] + [(far, y) for y in reversed(ASIDE_M)]
    postures: list[Array] = []
    for x, y in places:
        point = transform_points(world_to_root, [x, y, table.table_height + ABOVE_TABLE_M])
        start = postures[-1] if postures else arm.chain.home
        posture = arm.posture(start, point, up, player.root_to_world, STEPS_FROM_AFAR)
        if posture is not None:
            gaps = arm.clearance.gaps(posture[None], player.root_to_world, to_itself=False)
            postures += [posture] if gaps.min() > DOUBT_M - arm.clearance.margin else []
    return postures


def ball_on_paddle(player: Player, posture: Array) -> Array:
    """Return where the profile puts a ball at the centre of the forehand face, in `world`."""
    paddle = player.root_to_world @ player.arm.chain.locate(posture)[0]
    return np.asarray(paddle[:3, 3] + player.standoff * paddle[:3, 2])


def fit_base(expected: Array, seen: Array, pivot: Array) -> Findings:
    """Return the shift, and the turn about the vertical through `pivot`, that match the points.

    Raises `ValueError` if they do not support a fit.
    """
    count = len(seen)
    if count < FEWEST_SIGHTINGS:
        raise ValueError(f"the ball was seen in {count} poses, and {FEWEST_SIGHTINGS} are needed")
    before = (expected - expected.mean(axis=0)) @ [1, 1j, 0]
    after = (seen - seen.mean(axis=0)) @ [1, 1j, 0]
    spread = math.sqrt(np.mean(np.abs(before) ** 2))
    if spread < LEAST_SPREAD_M:
        raise ValueError(f"the poses in which the ball was seen spread over only {spread:.2f} m")
    heading = float(np.angle(np.vdot(before, after)))
    turned = transform_points(pose_of_rpy(pivot, (0.0, 0.0, heading)), expected - pivot)
    shift = (seen - turned).mean(axis=0)
    residual = math.sqrt(np.mean(np.sum((seen - turned - shift) ** 2, axis=1)))
    if residual > MOST_RESIDUAL_M:
        raise ValueError(
            f"the sightings are {residual:.3f} m from any one pose of the base: check that the "
            "ball is at the centre of the forehand face, and the base's roll and pitch"
        )
    of_mean = residual / math.sqrt(3 * count - len(QUANTITIES))
    of_heading = of_mean / spread
    of_place = math.hypot(of_mean, of_heading * math.dist(expected.mean(axis=0)[:2], pivot[:2]))
    values = zip([*shift.tolist(), heading], [of_place, of_place, of_mean, of_heading], strict=True)
    return {
        quantity.name: MeasuredValue(value, deviation, quantity.unit)
        for quantity, (value, deviation) in zip(QUANTITIES, values, strict=True)
    }


def base_correction(findings: Findings, pivot: Array) -> Array:
    """Return the 4 x 4 transform from where the profile has the base to where it was found."""
    *shift, heading = (findings[quantity.name].value for quantity in QUANTITIES)
    correction = pose_of_rpy(pivot + shift, (0.0, 0.0, heading))
    correction[:3, 3] -= correction[:3, :3] @ pivot
    return correction
