"""A humanoid's gait and gains, from its size, its mass and its joints' limits.

Lengths go with the height of the centre of mass, times with its square root, and stiffnesses with
the weight times that height. The robot then moves as a scale model of those that were tuned.
"""

import itertools
import math
from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from balance_control.axes import VELOCITY, Z
from balance_control.biped import Biped
from balance_control.full.law import FullGains
from balance_control.walking.footing import FootingGains
from balance_control.walking.gait import Gait
from balance_control.walking.walker import Walker, unreachable_step
from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.humanoid import LEFT, rolling_share
from eyehand_core.robot import Robot
from eyehand_core.robot.state import TICK

# What suits a robot whose centre of mass is this high.
REFERENCE_HEIGHT_M = 0.88
REFERENCE_GAIT = Gait(
    forward=0.24,
    backward=0.17,
    sideways=0.12,
    turn=0.45,
    lift=0.04,
    swing_time=0.46,
    transfer_time=0.18,
)
RINGING_HZ = 1.5
RINGING_SPREAD = 0.07  # as a share, either way
DAMPING_RATIO = 0.09
ZMP_TOLERANCE_SHARE = 0.15  # of a sole's length
# A drive's inertia over the weight times the height, s^2. The simulated servos' stiffness follows.
LEG_ARMATURE = 2.3e-3
TRUNK_ARMATURE = 1.6e-3
# No drive is given more inertia than its own torque turns at a draft's acceleration limit, rad/s^2.
LEAST_ACCELERATION = 100.0

# The gait may use this share of the joints' speeds. The rest is for its corrections.
SPEED_SHARE = 0.6
# A step that is out of reach, or too fast, is cut by this factor, so many times at most.
SHRINKING = 0.85
MOST_CUTS = 15
LONGEST_STRETCH = 1.5  # of the steps' times
STEP_SIZES = ("forward", "backward", "sideways", "turn")
STEP_TIMES = ("swing_time", "transfer_time")
REHEARSED_STEPS = 3


def suited_settings(robot: Robot) -> dict[str, Any]:
    """Return the parts of a profile that follow from the robot's build, to lay over a draft."""
    biped = Biped(robot)
    size = float(biped.home_centre_of_mass()[Z]) / REFERENCE_HEIGHT_M
    ringing = round(RINGING_HZ / math.sqrt(size), 2)
    biped.body = replace(biped.body, ringing=(ringing, ringing))
    controller = {
        "modifier": "capture",
        "gait": asdict(suited_gait(biped, size)),
        "full": _standing_gains(biped, size),
        "footing": {"stiffness": _sole_stiffness(biped)},
    }
    settings = {
        "body": {"ringing": [ringing] * 2, "damping": [DAMPING_RATIO] * 2},
        "flex": {"ringing": [ringing * (1 - RINGING_SPREAD), ringing * (1 + RINGING_SPREAD)]},
        "simulation": {"armature": _armatures(biped)},
        "parameters": {"balance_controller": controller},
    }
    return dict(_rounded(settings))


def suited_gait(biped: Biped, size: float) -> Gait:
    """Return the reference gait at a scale, cut down to the legs' reach and speed."""
    path = biped.robot.path
    lengths = ("forward", "backward", "sideways", "gap", "lift", "crouch")
    gait = _scaled(_scaled(REFERENCE_GAIT, lengths, size), STEP_TIMES, math.sqrt(size))
    # A crouch lengthens the steps, unless it takes the ankles to the end of their range.
    reachable = [_within_reach(biped, each) for each in (gait, replace(gait, crouch=0.0))]
    if not any(reachable):
        raise InputError(f"{path}: home: the legs cannot step from it; change the knees' bend")
    gait = max(filter(None, reachable), key=lambda each: each.forward)
    usage = _speed_usage(biped, gait, "forward").max()
    gait = _scaled(gait, STEP_TIMES, min(max(float(usage), 1.0), LONGEST_STRETCH))
    for name in STEP_SIZES:
        for _ in range(MOST_CUTS):
            usages = _speed_usage(biped, gait, name)
            if usages.max() <= 1 / SHRINKING:
                break
            gait = _scaled(gait, [name], SHRINKING)
        else:
            joint = biped.robot.joints[int(usages.argmax())]
            raise InputError(f"{path}: limits.velocity: {joint} is too slow for a step {name}")
    return gait


def _within_reach(biped: Biped, gait: Gait) -> Gait | None:
    """Cut each step until the legs could make it a size larger, as its corrections may need."""
    least = _scaled(gait, STEP_SIZES, SHRINKING**MOST_CUTS)
    while name := unreachable_step(biped, _scaled(gait, STEP_SIZES, 1 / SHRINKING)):
        gait = _scaled(gait, [name], SHRINKING)
        if getattr(gait, name) < getattr(least, name):
            return None
    return gait


def _speed_usage(biped: Biped, gait: Gait, name: str) -> Array:
    """Return the share of its allowed speed that each joint needs in the largest such steps."""
    walker = Walker(biped, None, gait, FootingGains(), TICK)
    feet, _ = walker.pattern.bound
    steps = walker.planner.steps(feet, lambda _: gait.largest_moves[name], LEFT)
    walker.pattern.plan(list(itertools.islice(steps, REHEARSED_STEPS)))
    peak = np.zeros(len(biped.robot.joints))
    while walker.pattern.coming:
        speeds = walker.step(TICK * walker.pattern.tick, None, [])[VELOCITY]
        peak = np.maximum(peak, np.abs(speeds))
    return peak / (SPEED_SHARE * biped.robot.limits.velocity)


def _standing_gains(biped: Biped, size: float) -> dict[str, float]:
    usual = FullGains()
    sole_length, _ = biped.feet.size
    return {
        "zmp": ZMP_TOLERANCE_SHARE * sole_length,
        "shift": usual.shift * size,
        "shift_time": usual.shift_time * math.sqrt(size),
    }


def _sole_stiffness(biped: Biped) -> list[float]:
    """Return one sole's in height, roll and pitch, if the body rings by the soles' flex alone."""
    forward, sideways = biped.sway_stiffness().tolist()
    rolling = rolling_share(biped.feet, biped.half_stance)
    return [
        (1 - rolling) * sideways / (2 * biped.half_stance**2),
        rolling * sideways / 2,
        forward / 2,
    ]


def _armatures(biped: Biped) -> dict[str, float]:
    """Return the inertias of the legs' and the waist's drives."""
    robot = biped.robot
    model = biped.model
    chest = model.frames[biped.kinematics.frame(biped.body.chest)].parentJoint
    trunk = [model.names[joint] for joint in model.supports[chest]]
    shares = {joint: TRUNK_ARMATURE for joint in robot.joints if joint in trunk}
    shares |= {robot.joints[joint]: LEG_ARMATURE for joint in biped.legs.flat}
    toppling = biped.weight * float(biped.home_centre_of_mass()[Z])
    most = dict(zip(robot.joints, (robot.limits.effort / LEAST_ACCELERATION).tolist(), strict=True))
    return {joint: min(share * toppling, most[joint]) for joint, share in shares.items()}


def _scaled(gait: Gait, names: Iterable[str], factor: float) -> Gait:
    return replace(gait, **{name: factor * getattr(gait, name) for name in names})


def _rounded(value: Any) -> Any:
    """Return nested settings with each number cut to three digits."""
    if isinstance(value, dict):
        return {name: _rounded(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_rounded(each) for each in value]
    return float(f"{value:.3g}") if isinstance(value, float) else value
