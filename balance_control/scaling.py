"""A humanoid's gait and gains, from its size, its mass and its joints' limits.

Lengths go with the height of the centre of mass, times with its square root, and stiffnesses with
the weight times that height. The robot then moves as a scale model of those that were tuned.
"""

import math
from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from balance_control.axes import VELOCITY, Z
from balance_control.biped import Biped
from balance_control.full.law import FullGains
from balance_control.planar import Pose
from balance_control.walking.footing import FootingGains
from balance_control.walking.gait import Gait
from balance_control.walking.walker import Walker, unreachable_step
from eyehand_core.errors import InputError
from eyehand_core.humanoid import LEFT, RIGHT, rolling_share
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
OTHER_ARMATURE = 3e-4
# No drive is given more inertia than its own torque turns at this rate, rad/s^2.
LEAST_ACCELERATION = 30.0

# The gait may use this share of the joints' speeds. The rest is for its corrections.
SPEED_SHARE = 0.6
# A step that is out of reach, or too fast, is cut by this factor, so many times at most.
SHRINKING = 0.85
MOST_CUTS = 12
LONGEST_STRETCH = 1.5  # of the steps' times
STEP_SIZES = ("forward", "backward", "sideways", "turn")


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
    lengths = ("forward", "backward", "sideways", "gap", "lift", "crouch")
    gait = _scaled(REFERENCE_GAIT, lengths, size)
    gait = _scaled(gait, ("swing_time", "transfer_time"), math.sqrt(size))
    for _ in range(len(STEP_SIZES) * MOST_CUTS):
        name = unreachable_step(biped, gait)
        if not name:
            break
        gait = _scaled(gait, (name,), SHRINKING)
    else:
        raise InputError(
            f"{biped.robot.path}: home: the legs reach no step from this pose; bend the knees more"
        )
    # One more cut leaves room for the corrections, also where a joint's range sets the bound.
    gait = _scaled(gait, [n for n in STEP_SIZES if _is_near_reach(biped, gait, n)], SHRINKING)
    usage, joint = _speed_usage(biped, gait)
    stretch = min(max(usage, 1.0), LONGEST_STRETCH)
    gait = _scaled(gait, ("swing_time", "transfer_time"), stretch)
    if usage > LONGEST_STRETCH / SHRINKING**MOST_CUTS:
        raise InputError(f"{biped.robot.path}: limits.velocity: {joint} is too slow for a step")
    return _scaled(gait, STEP_SIZES, min(stretch / usage, 1.0))


def _is_near_reach(biped: Biped, gait: Gait, name: str) -> bool:
    return bool(unreachable_step(biped, _scaled(gait, (name,), 1 / SHRINKING)))


def _speed_usage(biped: Biped, gait: Gait) -> tuple[float, str]:
    """Return the largest share of its allowed speed that a joint needs in a walk, and the joint."""
    walker = Walker(biped, None, gait, FootingGains(), TICK)
    feet = walker.planner.footprint(LEFT, Pose()), walker.planner.footprint(RIGHT, Pose())
    strides = [Pose(gait.forward)] * 3 + [Pose(1j * gait.sideways), Pose(0j, gait.turn)] * 2
    moves = iter([*strides, Pose(0j, gait.turn), Pose()])
    walker.pattern.plan(list(walker.planner.steps(feet, lambda _: next(moves), LEFT)))
    peak = np.zeros(len(biped.robot.joints))
    while walker.moving:
        speeds = walker.step(TICK * walker.pattern.tick, None, [])[VELOCITY]
        peak = np.maximum(peak, np.abs(speeds))
    usage = peak / (SPEED_SHARE * biped.robot.limits.velocity)
    return float(usage.max()), biped.robot.joints[int(usage.argmax())]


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
    robot = biped.robot
    model = biped.model
    chest = model.frames[biped.kinematics.frame(biped.body.chest)].parentJoint
    trunk = [model.names[joint] for joint in model.supports[chest]]
    shares = np.where(np.isin(robot.joints, trunk), TRUNK_ARMATURE, OTHER_ARMATURE)
    shares[biped.legs] = LEG_ARMATURE
    inertias = shares * biped.weight * biped.home_centre_of_mass()[Z]
    inertias = np.minimum(inertias, robot.limits.effort / LEAST_ACCELERATION)
    return dict(zip(robot.joints, inertias.tolist(), strict=True))


def _scaled(gait: Gait, names: Iterable[str], factor: float) -> Gait:
    return replace(gait, **{name: factor * getattr(gait, name) for name in names})


def _rounded(value: Any) -> Any:
    """Return nested settings with each number cut to three digits."""
    if isinstance(value, dict):
        return {name: _rounded(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_rounded(each) for each in value]
    return float(f"{value:.3g}") if isinstance(value, float) else value
