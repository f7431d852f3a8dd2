"""How wrong a simulated plant is: the standard conditions, the lab's, and a user's file."""

import dataclasses
import typing
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from eyehand_core.errors import InputError, unknown_name
from eyehand_core.robot.state import TICK
from eyehand_core.settings import parse, read_yaml, within

# Under the standard conditions the ball's coefficients stray this far from the published ones:
# drag, lift and friction by a share, and each restitution by an amount.
COEFFICIENT_ERROR = 0.1
RESTITUTION_ERROR = 0.02
# An industrial arm's controller is slower to answer than the other robots' are.
LAB_ARM_COMMAND_DELAY_S = (0.02, 0.04)

Span = tuple[float, float]
"""The lowest and the highest value."""

_Delay = Annotated[float, within(0, 0.5, "s")]
_Share = Annotated[float, within(0, 1)]
_Bandwidth = Annotated[float, within(0.5, 25, "Hz")]
_Ringing = Annotated[float, within(0.3, 10, "Hz")]
_JointZero = Annotated[float, within(-0.1, 0.1, "rad")]
_ShareError = Annotated[float, within(-0.5, 0.5)]
_AngleError = Annotated[float, within(-20, 20, "deg")]
_AngleNoise = Annotated[float, within(0, 10, "deg")]
_RateNoise = Annotated[float, within(0, 1, "rad/s")]
_NoiseFactor = Annotated[float, within(0, 100)]
_Friction = Annotated[float, within(0.01, 2)]
_StanceError = Annotated[float, within(-0.3, 0.3, "m")]
_FrameRate = Annotated[float, within(1, 1000, "Hz")]
_Latency = Annotated[float, within(0, 0.9, "s")]
_Jitter = Annotated[float, within(0, 0.05, "s")]
_StampError = Annotated[float, within(-0.1, 0.1, "s")]
_PixelNoise = Annotated[float, within(0, 50, "px")]
_FocalError = Annotated[float, within(-0.1, 0.1)]
_Scatter = Annotated[float, within(0, 0.1, "m")]
_AirFactor = Annotated[float, within(0, 3)]
_Softening = Annotated[float, within(0, 0.1, "s/m")]
_MountError = Annotated[float, within(-0.05, 0.05, "m")]


@dataclass(frozen=True)
class Conditions:
    """The span from which each error is drawn. The defaults are the standard conditions.

    None leaves a quantity to the robot's profile, or to the published coefficients with the errors
    above. Noise is one standard deviation.
    """

    command_delay: tuple[_Delay, _Delay] = (TICK, TICK)
    """From a joint sample until the command that answers it arrives."""
    command_loss: tuple[_Share, _Share] = (0.0, 0.0)
    """The share of the commands that never arrives."""
    servo_bandwidth_hz: tuple[_Bandwidth, _Bandwidth] | None = None
    """The natural frequency of each servo outside the legs."""
    ringing_hz: tuple[_Ringing, _Ringing] | None = None
    """The frequency at which a humanoid with flexing soles rings."""
    joint_zero: tuple[_JointZero, _JointZero] = (0.0, 0.0)
    """What each revolute joint's encoder reads beyond the joint's angle."""
    link_mass: tuple[_ShareError, _ShareError] = (-0.05, 0.05)
    """The share by which each link is heavier than the URDF says."""
    imu_bias_deg: tuple[_AngleError, _AngleError] = (0.0, 0.0)
    """The attitude's bias about each axis. It also drifts, with the bound as its deviation."""
    imu_noise_deg: tuple[_AngleNoise, _AngleNoise] = (0.02, 0.02)
    """The attitude's noise."""
    gyro_noise: tuple[_RateNoise, _RateNoise] = (0.003, 0.003)
    """The angular rate's noise."""
    foot_noise: tuple[_NoiseFactor, _NoiseFactor] = (1.0, 1.0)
    """Each foot's noise, as a multiple of the standard noise."""
    foot_offset: tuple[_ShareError, _ShareError] = (0.0, 0.0)
    """Each force's offset as a share of the weight; a torque's is that at 0.1 sole lengths."""
    foot_gain: tuple[_ShareError, _ShareError] = (0.0, 0.0)
    """The share by which each of a foot's channels reads too much."""
    floor_friction: tuple[_Friction, _Friction] = (0.8, 0.8)
    """The coefficient of friction under a humanoid's soles."""
    stance_error: tuple[_StanceError, _StanceError] = (0.0, 0.0)
    """How far a player stands from its profile's stance, in x and in y."""
    stance_error_deg: tuple[_AngleError, _AngleError] = (0.0, 0.0)
    """How far a player is turned from facing the table."""
    camera_rate: tuple[_FrameRate, _FrameRate] = (200.0, 200.0)
    """The frame rate of a robot's ball cameras."""
    camera_latency: tuple[_Latency, _Latency] = (0.01, 0.01)
    """From the middle of each ball camera's exposure until its message is published."""
    camera_jitter: tuple[_Jitter, _Jitter] = (0.0, 0.0)
    """The noise on that latency, from frame to frame."""
    camera_stamp_error: tuple[_StampError, _StampError] = (0.0, 0.0)
    """How much later than their exposures each pair's frames are stamped."""
    pixel_noise: tuple[_PixelNoise, _PixelNoise] = (0.3, 0.3)
    """The noise on each camera's detections, where those are simulated."""
    focal_error: tuple[_FocalError, _FocalError] = (0.0, 0.0)
    """The share by which each camera's focal length exceeds that of its `camera_info`."""
    mounting_error: tuple[_Scatter, _Scatter] = (0.001, 0.001)
    """The standard deviation of each ball camera's position, along each axis."""
    mounting_error_deg: tuple[_AngleNoise, _AngleNoise] = (0.05, 0.05)
    """The standard deviation of each ball camera's orientation, about each axis."""
    drag: tuple[_AirFactor, _AirFactor] | None = None
    """The ball's drag, as a multiple of that of a constant drag coefficient of 0.5."""
    magnus: tuple[_AirFactor, _AirFactor] | None = None
    """The ball's lift, as a multiple of the published one."""
    paddle_restitution: tuple[_Share, _Share] | None = None
    """Each table-tennis paddle's restitution in a very slow impact."""
    paddle_softening: tuple[_Softening, _Softening] = (0.02, 0.02)
    """How much that restitution falls with the speed of approach."""
    paddle_friction: tuple[_Friction, _Friction] | None = None
    """Each table-tennis paddle's coefficient of friction."""
    paddle_grip: tuple[_Share, _Share] = (0.4, 0.4)
    """Each table-tennis paddle's tangential restitution."""
    paddle_mount: tuple[_MountError, _MountError] = (0.0, 0.0)
    """How far each table-tennis paddle is from its place on the hand, along each axis."""
    paddle_mount_deg: tuple[_AngleError, _AngleError] = (0.0, 0.0)
    """How far each table-tennis paddle is turned on the hand, about each axis."""
    marker_latency: tuple[_Latency, _Latency] = (0.005, 0.005)
    """From a frame of motion capture until its message is published."""
    marker_noise: tuple[_Scatter, _Scatter] = (0.0003, 0.0003)
    """The noise on a marker, along each axis."""
    juggling_spin_loss: tuple[_Share, _Share] = (0.1, 0.1)
    """The share of its spin that a juggled ball loses at each impact."""

    def __post_init__(self) -> None:
        for key, span in dataclasses.asdict(self).items():
            low, high = span or (0.0, 0.0)
            if low > high:
                raise ValueError(f"{key} is [{low:g}, {high:g}]: give the lower value first")


STANDARD = Conditions()
LAB = Conditions(
    command_delay=(0.02, 0.03),
    command_loss=(0.002, 0.002),
    servo_bandwidth_hz=(12.0, 25.0),
    ringing_hz=(1.1, 1.6),
    joint_zero=(-0.005, 0.005),
    link_mass=(-0.1, 0.1),
    imu_bias_deg=(-0.2, 0.2),
    imu_noise_deg=(0.1, 0.1),
    gyro_noise=(0.01, 0.01),
    foot_noise=(3.0, 3.0),
    foot_offset=(-0.02, 0.02),
    foot_gain=(-0.03, 0.03),
    floor_friction=(0.6, 0.9),
    stance_error=(-0.03, 0.03),
    stance_error_deg=(-2.0, 2.0),
    camera_rate=(120.0, 120.0),
    camera_latency=(0.02, 0.04),
    camera_jitter=(0.002, 0.002),
    camera_stamp_error=(-0.005, 0.005),
    pixel_noise=(0.8, 0.8),
    focal_error=(-0.003, 0.003),
    mounting_error=(0.005, 0.005),
    mounting_error_deg=(0.2, 0.2),
    drag=(0.7, 1.1),
    magnus=(0.7, 1.3),
    paddle_restitution=(0.72, 0.9),
    paddle_softening=(0.01, 0.03),
    paddle_friction=(0.6, 1.1),
    paddle_grip=(0.1, 0.5),
    paddle_mount=(-0.003, 0.003),
    paddle_mount_deg=(-1.0, 1.0),
    marker_latency=(0.005, 0.015),
    marker_noise=(0.0005, 0.0005),
    juggling_spin_loss=(0.0, 0.3),
)
NAMED = {"standard": STANDARD, "lab": LAB}
# The errors of either sign. For these, one number in a file is the bound.
SIGNED = (
    "joint_zero",
    "link_mass",
    "imu_bias_deg",
    "foot_offset",
    "foot_gain",
    "stance_error",
    "stance_error_deg",
    "camera_stamp_error",
    "focal_error",
    "paddle_mount",
    "paddle_mount_deg",
)


def load_conditions(name: str, *, arm: bool = False) -> Conditions:
    """Return `standard`, `lab` or a file's conditions, for an `arm` or for another robot."""
    if name in NAMED:
        return _named(name, arm=arm)
    path = Path(name)
    if not path.suffix and not path.exists():
        raise InputError(f"{unknown_name('conditions', name, NAMED)}, or give a YAML file")
    content = read_yaml(path)
    if not content:
        raise InputError(f"{path} is empty: give `base: standard` or `base: lab`, or a key")
    base = str(content.pop("base", "standard"))
    if base not in NAMED:
        raise InputError(f"{path}: {unknown_name('base', base, NAMED)}")
    spans = {key: _span(path, key, value) for key, value in content.items()}
    return parse(Conditions, dataclasses.asdict(_named(base, arm=arm)) | spans, path)


def _named(name: str, *, arm: bool) -> Conditions:
    if name == "lab" and arm:
        return dataclasses.replace(LAB, command_delay=LAB_ARM_COMMAND_DELAY_S)
    return NAMED[name]


def _span(path: Path, key: str, value: Any) -> Span:
    """Check a file's value or `[low, high]`, and return the span that it means."""
    hints = typing.get_type_hints(Conditions, include_extras=True)
    if key not in hints:
        raise InputError(f"{path}: {unknown_name('key', str(key), ['base', *hints])}")
    ends = value if isinstance(value, list) else [value, value]
    if len(ends) != 2:
        raise InputError(f"{path}: {key} is {value!r:.60}: expected a value or [low, high]")
    number = hints[key]
    while typing.get_origin(number) is not Annotated:
        number = typing.get_args(number)[0]
    setting = dataclasses.make_dataclass("Setting", [(key, number)])
    low, high = (getattr(parse(setting, {key: end}, path), key) for end in ends)
    if key in SIGNED and not isinstance(value, list):
        return -abs(high), abs(high)
    return low, high
