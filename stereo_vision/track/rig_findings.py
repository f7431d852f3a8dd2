"""What a `RigTracker` has learned, as named findings, and a tracker that goes on from them."""

import math
from collections.abc import Iterator, Sequence

from eyehand_core.findings import Findings, MeasuredValue, Quantity
from stereo_vision.track import motion
from stereo_vision.track.rig import NOISE_GAIN, PIXEL_NOISE_RANGE, RigTracker
from stereo_vision.track.rig_sensing import STANCE_SIZE, camera_start

# Where the noise's estimate settles, it scatters by this share.
NOISE_SCATTER = math.sqrt(NOISE_GAIN / 2)

_REFIT = "fit a ball model with `eyehand fit`"
_REMOUNT = "tighten the camera's mount, and find its pose anew with `eyehand calibrate`"
_STAND = "stand the robot on its mark, facing the table"
_LEVEL = "check the attitude sensor's mounting and the legs' joint zeros"

# In the order of the belief's vector.
_MODEL = (
    Quantity("drag", "1/m", (0.0, 2.0), (0.08, 0.17), f"check the ball's mass, and {_REFIT}"),
    Quantity("magnus", "", (0.0, 0.1), (0.003, 0.008), _REFIT),
    Quantity("table restitution", "", (0.0, 3.0), (0.88, 1.05), _REFIT),
    Quantity("table friction", "", (0.0, 5.0), (0.15, 0.35), _REFIT),
    Quantity("table height", "m", (-100.0, 100.0), (0.75, 0.77), "measure the table's height"),
)
_STANCE = (
    *(Quantity(f"stance {axis}", "m", (-0.5, 0.5), (-0.04, 0.04), _STAND) for axis in "xy"),
    Quantity("stance z", "m", (-0.1, 0.1), (-0.01, 0.01), "check the height of the robot's floor"),
    Quantity("stance roll", "rad", (-0.2, 0.2), (-0.015, 0.015), _LEVEL),
    Quantity("stance pitch", "rad", (-0.2, 0.2), (-0.015, 0.015), _LEVEL),
    Quantity("stance heading", "rad", (-0.3, 0.3), (-0.05, 0.05), _STAND),
)


def rig_quantities(cameras: Sequence[str]) -> list[Quantity]:
    """Return all that is learned of a rig with these cameras."""
    quantities = [*_STANCE, *_MODEL]
    for camera in cameras:
        quantities += [*_camera_errors(camera), _pixel_noise(camera)]
    return quantities


def rig_findings(tracker: RigTracker, cameras: Sequence[str]) -> Findings:
    """Return what a tracker has learned."""
    rig = tracker.rig
    findings = {}
    for index, quantity in _entries(cameras, len(rig.mean)):
        deviation = math.sqrt(rig.covariance[index, index])
        findings[quantity.name] = MeasuredValue(float(rig.mean[index]), deviation, quantity.unit)
    for camera, noise in zip(cameras, tracker.pixel_noises, strict=True):
        quantity = _pixel_noise(camera)
        findings[quantity.name] = MeasuredValue(noise, NOISE_SCATTER * noise, quantity.unit)
    return findings


def restore_rig(tracker: RigTracker, cameras: Sequence[str], findings: Findings) -> None:
    """Give findings to a tracker that has seen no frame.

    The robot may have been moved since, so the stance stays as uncertain as before a calibration.
    """
    rig = tracker.rig
    for index, quantity in _entries(cameras, len(rig.mean)):
        finding = findings[quantity.name]
        rig.mean[index] = finding.value
        if quantity not in _STANCE:
            rig.covariance[index, index] = finding.deviation**2
    tracker.pixel_noises = [findings[_pixel_noise(camera).name].value for camera in cameras]


def _entries(cameras: Sequence[str], size: int) -> Iterator[tuple[int, Quantity]]:
    """Yield each quantity that a belief's vector holds, after its place there."""
    yield from enumerate(_STANCE, size - STANCE_SIZE)
    yield from enumerate(_MODEL, motion.DRAG_INDEX)
    for sensor, camera in enumerate(cameras):
        yield from enumerate(_camera_errors(camera), camera_start(size, sensor))


def _camera_errors(camera: str) -> list[Quantity]:
    shifts = [f"{camera} shift {axis}" for axis in "xyz"]
    turns = [f"{camera} turn {axis}" for axis in "xyz"]
    lens = "calibrate the lens anew, and lock its focus"
    clock = "stamp frames at the middle of the exposure, on the robot's clock"
    return [
        *(Quantity(name, "m", (-0.5, 0.5), (-0.02, 0.02), _REMOUNT) for name in shifts),
        *(Quantity(name, "rad", (-0.2, 0.2), (-0.015, 0.015), _REMOUNT) for name in turns),
        Quantity(f"{camera} focal error", "", (-0.2, 0.2), (-0.006, 0.006), lens),
        Quantity(f"{camera} stamp error", "s", (-0.05, 0.05), (-0.007, 0.007), clock),
    ]


def _pixel_noise(camera: str) -> Quantity:
    advice = "add light or shorten the exposure, and see that the camera does not shake"
    return Quantity(f"{camera} noise", "px", PIXEL_NOISE_RANGE, (0.0, 1.6), advice)
