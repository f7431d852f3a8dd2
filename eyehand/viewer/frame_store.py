"""A run's frames in a temporary file, so that memory holds only where each one lies."""

import os
import tempfile
from array import array
from bisect import bisect_right

import msgspec
import numpy as np

from eyehand.viewer.layer_cache import Frame
from eyehand_core.errors import RunError

BLENDED = ("joints", "root", "balls", "zmp")
"""How the names of the layers end that are interpolated between frames."""
LONGEST_STEP_S = 0.025  # Frames further apart are not interpolated.
LARGEST_CHANGE = 0.4  # m or rad. A value that changes by more has jumped, as a new ball does.
TIME_ROUNDING_S = 1e-6


class FrameStore:
    """One thread may `add` while others read. Times are seconds from the start, and increase."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(prefix="eyehand-frames-", buffering=0)  # noqa: SIM115
        self._times = array("d")
        self._offsets = array("q", [0])
        """Where each frame starts in the file, and where the last one ends."""

    @property
    def duration(self) -> float:
        """The time of the last frame."""
        return self._times[-1] if self._times else 0.0

    def close(self) -> None:
        """Delete the file."""
        self._file.close()

    def add(self, time: float, frame: Frame) -> None:
        """Append a frame."""
        layers = {name: values.astype(np.float32).tobytes() for name, values in frame.items()}
        unwritten = msgspec.msgpack.encode(layers)
        try:
            while unwritten:
                unwritten = unwritten[self._file.write(unwritten) :]
        except OSError as error:
            place = tempfile.gettempdir()
            raise RunError(f"cannot keep frames in {place}: {error.strerror}; set TMPDIR") from None
        self._offsets.append(self._file.tell())
        self._times.append(time)

    def at(self, time: float) -> Frame:
        """Return the frame at a time. What moves is interpolated, for slow motion."""
        index = bisect_right(self._times, time + TIME_ROUNDING_S) - 1
        if index < 0:
            return {}
        frame = self._read(index)
        if index + 1 < len(self._times):
            since = time - self._times[index]
            step = self._times[index + 1] - self._times[index]
            if since > TIME_ROUNDING_S and step < LONGEST_STEP_S:
                _blend(frame, self._read(index + 1), since / step)
        return frame

    def _read(self, index: int) -> Frame:
        start, end = self._offsets[index : index + 2]
        layers = msgspec.msgpack.decode(os.pread(self._file.fileno(), end - start, start))
        return {
            name: np.frombuffer(data, np.float32).astype(float) for name, data in layers.items()
        }


def _blend(frame: Frame, following: Frame, share: float) -> None:
    """Move a frame's layers a share of the way to the following frame's."""
    for name, values in following.items():
        if name.endswith(BLENDED) and name in frame and frame[name].shape == values.shape:
            change = values - frame[name]
            if (abs(change) < LARGEST_CHANGE).all():
                frame[name] += share * change
