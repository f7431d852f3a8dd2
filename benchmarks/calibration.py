"""Calibrate the simulated hung pair from rendered views, and compare with the true rig.

python benchmarks/calibration.py [FIRST_SEED [SEEDS]]
"""

import sys

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.camera import CameraModel, stereo_baseline
from eyehand_core.registration import invert, transform_points
from eyehand_sim.cameras.calibration_images import SheetCamera, waved_poses
from eyehand_sim.cameras.rig import CameraSettings, load_rig
from stereo_vision.calibrate.board import CalibrationBoard
from stereo_vision.calibrate.fitting import to_matrix
from stereo_vision.calibrate.placement import place_on_robot, place_over_table
from stereo_vision.calibrate.stereo import calibrate_stereo
from stereo_vision.calibrate.views import Views

TABLE_HEIGHT = 0.76
PLACES = [(-0.95, 0.4, 0.0), (-0.95, -0.4, 0.0), (-0.4, 0.0, 0.0)]
PLAYING_SPACE = ((-1.5, -0.5, 0.8), (0.5, 0.5, 1.2))


def triangulate(lenses: list[CameraModel], poses: list[Array], pixels: list[Array]) -> Array:
    """Return the points nearest to each pair of rays."""
    normal = np.zeros((len(pixels[0]), 3, 3))
    known = np.zeros((len(pixels[0]), 3))
    for lens, pose, seen in zip(lenses, poses, pixels, strict=True):
        rays = np.column_stack([lens.undistort(seen), np.ones(len(seen))]) @ pose[:3, :3].T
        rays /= np.linalg.norm(rays, axis=1, keepdims=True)
        across = np.eye(3) - rays[:, :, None] * rays[:, None, :]
        normal += across
        known += across @ pose[:3, 3]
    return np.asarray(np.linalg.solve(normal, known[..., None])[..., 0], dtype=float)


def errors(board: CalibrationBoard, seed: int) -> dict[str, float]:
    """Return one calibration's errors."""
    random = np.random.default_rng(seed)
    settings = CameraSettings(pairs=("hung",))
    rig = [camera.mismounted(settings, random) for camera in load_rig(settings)]
    lens = rig[0].model
    poses = [camera.camera_to_parent for camera in rig]
    photographer = SheetCamera(board.sheet("a1"), lens, random)

    def views(pose: Array, boards_to_world: list[Array]) -> Views:
        frames = (photographer.photograph(invert(pose) @ b) for b in boards_to_world)
        return Views(640, 480, {f"{n}.png": board.find(frame) for n, frame in enumerate(frames)})

    waved = [pose @ held for pose in poses for held in waved_poses(lens, (1.4, 2.2), 18, random)]
    pair = calibrate_stereo(views(poses[0], waved), views(poses[1], waved), board, print)
    laid = [to_matrix(np.array([0, 0, yaw, x, y, TABLE_HEIGHT])) for x, y, yaw in PLACES]
    table = place_over_table(pair.left, views(poses[0], laid), board, PLACES, TABLE_HEIGHT)
    grip = to_matrix(np.array([0.1, -0.2, 0.3, 0.05, 0.0, 0.2]))
    links = {str(n): held @ invert(grip) for n, held in enumerate(waved[:15])}
    robot = place_on_robot(pair.left, views(poses[0], waved[:15]), board, links, False, print)

    balls = random.uniform(*PLAYING_SPACE, (500, 3))
    pixels = [lens.project(transform_points(invert(pose), balls)) for pose in poses]
    seen = (np.abs(np.hstack(pixels) - (320, 240, 320, 240)) < (320, 240, 320, 240)).all(axis=1)
    baseline = np.linalg.norm(poses[0][:3, 3] - poses[1][:3, 3])
    result = {
        "residual, px": pair.residuals.rms,
        "focal length, %": 100 * abs(pair.left.pinhole[0] / lens.pinhole[0] - 1),
        "baseline, mm": 1e3 * abs(stereo_baseline(pair.left, pair.right) - baseline),
    }
    for name, placement in (("table", table), ("robot", robot)):
        left = placement.camera_to_parent
        found = triangulate([pair.left, pair.right], [left, left @ pair.right_to_left], pixels)
        result[f"{name}: camera position, mm"] = 1e3 * np.linalg.norm((left - poses[0])[:3, 3])
        misses = np.linalg.norm(found - balls, axis=1)[seen]
        result[f"{name}: triangulated point, mm"] = 1e3 * np.median(misses)
    return {name: float(value) for name, value in result.items()}


def main(first_seed: int = 100, seeds: int = 5) -> None:
    """Print the median and the worst of each error."""
    for board in (CalibrationBoard(7, 5, 0.11), CalibrationBoard(8, 5, 0.10, None)):
        runs = [errors(board, seed) for seed in range(first_seed, first_seed + seeds)]
        print(board)
        for name in runs[0]:
            values = [run[name] for run in runs]
            print(f"  {name:32} median {np.median(values):6.2f}  worst {max(values):6.2f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
