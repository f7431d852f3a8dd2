"""Reads the calibration files of other tools into the keys of ROS's camera YAML.

They are OpenCV's `FileStorage` (YAML, XML or JSON), Kalibr's camera chain, and the `ost.txt` of
ROS's `camera_calibration`.
"""

import re
from pathlib import Path
from typing import Any

from eyehand_core.errors import InputError
from eyehand_core.files import MEGABYTE, open_text
from eyehand_core.settings import read_yaml

# What OpenCV's samples and tutorials call each entry.
_OPENCV_NAMES = {
    "image_width": ("image_width", "image_Width", "width"),
    "image_height": ("image_height", "image_Height", "height"),
    "camera_matrix": ("camera_matrix", "Camera_Matrix", "cameraMatrix", "K"),
    "distortion_coefficients": (
        "distortion_coefficients",
        "Distortion_Coefficients",
        "distCoeffs",
        "dist_coeffs",
        "D",
    ),
    "rectification_matrix": ("rectification_matrix",),
    "projection_matrix": ("projection_matrix",),
    "distortion_model": ("distortion_model",),
    "fisheye_model": ("fisheye_model",),
}
_OST_NAMES = {
    "width": "image_width",
    "height": "image_height",
    "camera matrix": "camera_matrix",
    "distortion": "distortion_coefficients",
    "rectification": "rectification_matrix",
    "projection": "projection_matrix",
}
_KALIBR_MODELS = {"radtan": "plumb_bob", "none": "plumb_bob", "equi": "equidistant"}


def read_calibration_file(path: Path) -> dict[str, Any]:
    """Return a YAML file's content, or that of an OpenCV or `ost.txt` file in ROS's keys."""
    with open_text(path, MEGABYTE) as file:
        text = file.read()
    if text.startswith("%YAML:") or "opencv-matrix" in text:
        return _from_opencv(text, path)
    if re.search(r"^\[image\]\s*$", text, re.MULTILINE):
        return _from_ost(text, path)
    return read_yaml(path)


def camera_document(path: Path) -> dict[str, Any]:
    """Return one camera's calibration in the keys of ROS's camera YAML, whichever tool wrote it."""
    document = read_calibration_file(path)
    return _from_kalibr(document, path) if "cam0" in document else document


def _from_opencv(text: str, path: Path) -> dict[str, Any]:
    import cv2

    document = {}
    try:
        storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        for key, names in _OPENCV_NAMES.items():
            for node in map(storage.getNode, names):
                if node.isMap():
                    document[key] = node.mat().ravel().tolist()
                elif node.isString():
                    document[key] = node.string()
                elif not node.empty():
                    document[key] = node.real()
    except (cv2.error, SystemError, AttributeError):  # OpenCV's bindings raise each of these.
        raise InputError(f"{path}: OpenCV cannot read this file; it is cut or damaged") from None
    if document.pop("fisheye_model", False):
        document["distortion_model"] = "equidistant"
    return document


def _from_ost(text: str, path: Path) -> dict[str, Any]:
    """Read headings, each followed by lines of numbers."""
    document: dict[str, Any] = {}
    numbers: list[str] = []
    for line in text.splitlines():
        key = _OST_NAMES.get(line.strip())
        if key in document:
            raise InputError(
                f"{path}: it holds two cameras; give left.yaml or right.yaml, which "
                "camera_calibration saves beside it"
            )
        if key:
            numbers = document.setdefault(key, [])
        elif not line.lstrip().startswith(("#", "[")):
            numbers.extend(line.split())
    return document


def _from_kalibr(chain: dict[str, Any], path: Path) -> dict[str, Any]:
    if "cam1" in chain:
        raise InputError(
            f"{path}: this Kalibr chain holds several cameras; save the one that you mean in a "
            "file of its own, as cam0"
        )
    camera = chain["cam0"]
    try:
        projection = camera["camera_model"]
        if projection != "pinhole":
            raise InputError(
                f"{path}: Kalibr's {projection!r} model is not supported; calibrate with "
                "pinhole-radtan or pinhole-equi"
            )
        fx, fy, cx, cy = camera["intrinsics"]
        width, height = camera["resolution"]
        distortion = camera["distortion_model"]
        return {
            "image_width": width,
            "image_height": height,
            "camera_matrix": [fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0],
            "distortion_model": _KALIBR_MODELS.get(distortion, distortion),
            "distortion_coefficients": camera["distortion_coeffs"],
        }
    except InputError:
        raise
    except (KeyError, TypeError, ValueError):
        raise InputError(
            f"{path}: cam0 needs camera_model, intrinsics (fx, fy, cx, cy), resolution, "
            "distortion_model and distortion_coeffs, as Kalibr writes them"
        ) from None
