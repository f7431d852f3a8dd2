"""Calibrates cameras with no board: from the table's corners and net, and then the ball's flights.

The marks fix `world` and each camera roughly. The flights fill the space above the table, and so
tell the focal lengths, the distortion and the cameras' poses relative to each other.
"""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import least_squares

from eyehand_core.arrays import Array, Mask
from eyehand_core.ball import BallModel
from eyehand_core.camera import CameraModel
from eyehand_core.errors import InputError, Report
from eyehand_core.registration import invert
from stereo_vision.calibrate.fitting import locate
from stereo_vision.predict.net import net_of
from stereo_vision.videos import reconstruction
from stereo_vision.videos.adjustment import triangulation_deviation
from stereo_vision.videos.camera import CHANGE_SIZE, LENS, POSE, VideoCamera
from stereo_vision.videos.candidates import VideoCandidates
from stereo_vision.videos.rig_check import RigCheck, check_rig, report_doubts
from stereo_vision.videos.sync import ClockMatch, match_clocks

CORNERS = ("corner1", "corner2", "corner3", "corner4")  # in turn around the table
NET_ENDS = ("net1", "net2")  # the top of the net, at each post
FEWEST_MARKS = 5
MARK_DEVIATION = 0.001  # of a click, as a share of the image's longer side
CORNER_DEVIATION_M = (0.002, 0.002, 0.002)
NET_END_DEVIATION_M = (0.01, 0.04, 0.004)  # Posts stand farther out on some tables than on others.
LARGEST_MARK_ERROR = 6.0  # deviations, as a root mean square
FIELDS_OF_VIEW_DEG = (25.0, 40.0, 55.0, 70.0, 85.0, 100.0)  # from which a fit starts
DISTORTION_DEVIATION = 0.1  # of the first radial coefficient
ZOOM_DEVIATION = 0.5  # of the logarithm of the focal length over the image's longer side
HALF_TURN = np.diag([-1.0, -1.0, 1.0, 1.0])
# Where the accuracy is stated: over the table, in m from the middle of its surface.
PLAY_POINTS = np.array([*itertools.product((-1.2, 0.0, 1.2), (-0.6, 0.6), (0.05, 0.4))])


@dataclass(frozen=True, eq=False)
class TableMarks:
    """Points of the table, and where one camera sees them."""

    points: Array
    """(n, 3): in `world`."""
    deviations: Array
    """(n, 3): how far a real table's may lie from them, in m."""
    pixels: Array
    """(n, 2)."""

    def errors(self, camera: VideoCamera) -> Array:
        """Return by how many deviations the camera misses each mark's u and v."""
        pixels, slopes = camera.project_with_slopes(self.points)
        spread = slopes * self.deviations[:, None]
        click = MARK_DEVIATION * max(camera.lens.width, camera.lens.height)
        covariances = spread @ spread.transpose(0, 2, 1) + click**2 * np.eye(2)
        misses = (pixels - self.pixels)[:, :, None]
        return np.linalg.solve(np.linalg.cholesky(covariances), misses).ravel()

    def residual(self, camera: VideoCamera) -> float:
        """Return the root-mean-square distance between the marks and their points, in px."""
        return float(np.sqrt(2.0 * np.mean(np.square(camera.project(self.points) - self.pixels))))


@dataclass(frozen=True, eq=False)
class MarkedCamera:
    """A camera, and the marks that place it."""

    camera: VideoCamera
    marks: TableMarks
    is_lens_known: bool

    @property
    def free(self) -> Mask:
        """Which entries of a change to the camera the marks and the flights are to find."""
        free = np.zeros(CHANGE_SIZE, bool)
        free[POSE] = True
        free[LENS] = not self.is_lens_known
        return free

    def errors(self, camera: VideoCamera) -> Array:
        """Return by how many deviations a camera disagrees with the marks and with usual lenses."""
        if self.is_lens_known:
            return self.marks.errors(camera)
        lens = camera.lens
        zoom = np.log(lens.pinhole.fx / max(lens.width, lens.height))
        unusual = [zoom / ZOOM_DEVIATION, lens.distortion[0] / DISTORTION_DEVIATION]
        return np.append(self.marks.errors(camera), unusual)

    @property
    def misfit(self) -> float:
        """The root mean square of its own errors."""
        return float(np.sqrt(np.mean(np.square(self.errors(self.camera)))))

    def fitted(self) -> "MarkedCamera":
        """Return the nearest camera that fits the marks best."""

        def changed(values: Array) -> VideoCamera:
            change = np.zeros(CHANGE_SIZE)
            change[self.free] = values
            return self.camera.changed(change)

        start = np.zeros(self.free.sum())
        values = least_squares(lambda each: self.errors(changed(each)), start, max_nfev=30).x
        return replace(self, camera=changed(values))

    def turned(self) -> "MarkedCamera":
        """Return the camera at the opposite side of the table, from where it looks the same."""
        camera = replace(self.camera, camera_to_world=HALF_TURN @ self.camera.camera_to_world)
        marks = replace(self.marks, points=self.marks.points @ HALF_TURN[:3, :3])
        return replace(self, camera=camera, marks=marks)


@dataclass(frozen=True, eq=False)
class TableCalibration:
    """Cameras in `world`, and how good they are."""

    cameras: list[MarkedCamera]
    before: RigCheck
    """With the marks alone. Gravity and the table's height are an independent check only here."""
    after: RigCheck
    deviation: float
    """Of a point over the table, from what the marks and the flights leave open, in m."""

    def __str__(self) -> str:
        lines = [str(self.after)]
        for marked in self.cameras:
            camera = marked.camera
            lines.append(
                f"{camera.name:<13} at {camera.position.round(3).tolist()} m, focal length "
                f"{camera.lens.pinhole.fx:.0f} px, marks {marked.marks.residual(camera):.1f} px off"
            )
        lines.append(f"accuracy      about {1e3 * self.deviation:.0f} mm for a ball over the table")
        return "\n".join(lines)


def place_by_marks(
    name: str,
    pixels: Mapping[str, tuple[float, float]],
    lens: CameraModel | tuple[int, int],
    model: BallModel,
) -> MarkedCamera:
    """Return the camera that sees the marks there, with `corner1` at negative x.

    Args:
        name: The camera's.
        pixels: Of the marks that it sees, by the names in `CORNERS` and `NET_ENDS`.
        lens: Its calibration, or else only its images' width and height.
        model: Gives the size of the table and the net.

    Raises:
        InputError: They are too few, or no camera sees a table so.
    """
    if len(pixels) < FEWEST_MARKS:
        raise InputError(f"{name} has {len(pixels)} marks, and needs {FEWEST_MARKS} of the six")
    is_lens_known = isinstance(lens, CameraModel)
    lenses = (
        [lens]
        if isinstance(lens, CameraModel)
        else [CameraModel.from_field_of_view(*lens, each, name=name) for each in FIELDS_OF_VIEW_DEG]
    )
    if np.linalg.matrix_rank(np.diff([*pixels.values()], axis=0), tol=0.01 * lenses[0].width) < 2:
        raise InputError(f"{name}: the marks lie on one line; give them in pixels")
    nothing = VideoCandidates(np.empty(0, np.intp), np.empty(0), np.empty((0, 2)), np.empty(0))
    fits = []
    for marks in _readings(pixels, model):
        guesses = []
        for each in lenses:
            pose = invert(locate(each, marks.points, marks.pixels))
            guesses.append(
                MarkedCamera(VideoCamera(name, each, pose, nothing), marks, is_lens_known)
            )
        fits.append(min(guesses, key=lambda guess: guess.misfit))
    likeliest = [each.fitted() for each in sorted(fits, key=lambda each: each.misfit)[:2]]
    best = min(likeliest, key=lambda each: each.misfit)
    if not best.misfit < LARGEST_MARK_ERROR or best.camera.position[2] < model.table_height:
        raise InputError(
            f"{name}: no camera sees a table so (it is {best.marks.residual(best.camera):.0f}"
            " px off): give the corners in turn around it, and the top of the net at each post"
        )
    return best


def _readings(pixels: Mapping[str, tuple[float, float]], model: BallModel) -> list[TableMarks]:
    """Return what the marks may mean: either way round, and from an end or a side first."""
    deviations = [CORNER_DEVIATION_M if name in CORNERS else NET_END_DEVIATION_M for name in pixels]
    net = net_of(model)
    readings = []
    for side, net_side, is_end_first in itertools.product((-1, 1), (-1, 1), (True, False)):
        x = 0.5 * model.table_length
        y = 0.5 * model.table_width * side
        second, fourth = ((-x, -y), (x, y)) if is_end_first else ((x, y), (-x, -y))
        corners = [(*each, model.table_height) for each in ((-x, y), second, (x, -y), fourth)]
        post = net_side * net.half_width
        places = [*corners, (0.0, post, net.top), (0.0, -post, net.top)]
        by_name = dict(zip(CORNERS + NET_ENDS, places, strict=True))
        points = np.array([by_name[name] for name in pixels])
        readings.append(
            TableMarks(points, np.array(deviations), np.array([*pixels.values()], float))
        )
    return readings


def refine_on_flights(
    marked: Sequence[MarkedCamera],
    model: BallModel,
    report: Report,
    show_progress: Callable[[float], None] = lambda _: None,
) -> TableCalibration:
    """Refine cameras that have their candidates. The first says which end of the table is which.

    Raises:
        InputError: The videos show no flight in common.
    """
    first, *others = marked
    others, matches = map(list, zip(*(_facing(first, other) for other in others), strict=True))
    marked = [first, *others]
    fitter, arcs = reconstruction.first_arcs(
        [each.camera for each in marked], matches, model, report
    )
    timed = reconstruction.adjust_clocks(fitter, arcs)
    before = check_rig(timed.fitter, timed.arcs)
    free = [each.free for each in marked]
    priors = [each.errors for each in marked]
    adjusted = reconstruction.refine_cameras(timed.fitter, timed.arcs, free, priors, show_progress)
    after = check_rig(adjusted.fitter, adjusted.arcs)
    report_doubts(after, adjusted.fitter, report)
    cameras = adjusted.fitter.cameras
    return TableCalibration(
        [replace(each, camera=camera) for each, camera in zip(marked, cameras, strict=True)],
        before,
        after,
        triangulation_deviation(adjusted, np.add(PLAY_POINTS, (0.0, 0.0, model.table_height))),
    )


def _facing(first: MarkedCamera, other: MarkedCamera) -> tuple[MarkedCamera, ClockMatch]:
    """Return the other camera on the side of the table from which it sees the same ball."""
    options = [(each, match_clocks(first.camera, each.camera)) for each in (other, other.turned())]
    return max(options, key=lambda option: option[1].merit)
