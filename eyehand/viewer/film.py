"""A run's frames in a temporary file, so that memory holds only where each one lies."""

import os
import tempfile
from array import array
from bisect import bisect_right

import msgspec
import numpy as np

from eyehand.viewer.watcher import Frame
from eyehand_core.errors import RunError

BLENDED = ("joints", "root", "balls", "zmp")
# Between frames further apart in time, or values further apart than this, nothing is blended.
LONGEST_STEP, LARGEST_CHANGE = 0.025, 0.4


class FrameStore:
    """One thread may `add` while others read. Times are seconds from the start, and increase."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(prefix="eyehand-film-", buffering=0)  # noqa: SIM115
        self._times = array("d")
        self._ends = array("q", [0])

    @property
    def duration(self) -> float:
        """The time of the last frame."""
        return self._times[-1] if self._times else 0.0

    def close(self) -> None:
        """Delete the file."""
        self._file.close()

    def add(self, time: float, frame: Frame) -> None:
        """Append a frame."""
        packed = msgspec.msgpack.encode({n: v.astype("f4").tobytes() for n, v in frame.items()})
        try:
            while (done := self._file.tell() - self._ends[-1]) < len(packed):
                self._file.write(packed[done:])
        except OSError as error:
            place = tempfile.gettempdir()
            raise RunError(f"cannot keep frames in {place}: {error.strerror}; set TMPDIR") from None
        self._ends.append(self._ends[-1] + len(packed))
        self._times.append(time)

    def at(self, time: float) -> Frame:
        """Return the frame at a time. What moves is blended with the next, for slow motion."""
        index = bisect_right(self._times, time + 1e-6) - 1
        if index < 0:
            return {}
        frame = self._read(index)
        start, *later = self._times[index : index + 2]
        if later and later[0] - start < LONGEST_STEP and time > start + 1e-6:
            share = (time - start) / (later[0] - start)
            for name, after in self._read(index + 1).items():
                if name.endswith(BLENDED) and name in frame and frame[name].shape == after.shape:
                    change = after - frame[name]
                    if (abs(change) < LARGEST_CHANGE).all():
                        frame[name] += share * change
        return frame

    def _read(self, index: int) -> Frame:
        start, end = self._ends[index : index + 2]
        layers = msgspec.msgpack.decode(os.pread(self._file.fileno(), end - start, start))
        return {name: np.frombuffer(data, "f4").astype(float) for name, data in layers.items()}
