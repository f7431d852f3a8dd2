"""Writing frames as H.264 in an MP4 file, which browsers and slides play."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av

from eyehand_core.arrays import Frame
from eyehand_core.errors import InputError
from eyehand_core.files import atomic_write

# x264's own scale: 18 is visually lossless, and each 6 more halve the file.
ENCODING = {"crf": "20", "preset": "veryfast"}
# With the index first, a browser plays the file before all of it has come.
CONTAINER = {"movflags": "faststart"}
# Such as that of 30000/1001 frames a second.
LARGEST_RATE_DENOMINATOR = 1001


def check_mp4_name(path: Path) -> None:
    """Refuse a name under which a player would not take the file for what it is."""
    if path.suffix.lower() != ".mp4":
        raise InputError(f"{path}: a video's name must end in .mp4")


@contextmanager
def writing_mp4(
    path: Path, rate: float, size: tuple[int, int]
) -> Iterator[Callable[[Frame], None]]:
    """Yield a function that appends a BGR frame. `path` gets the video only if it is whole.

    `size` is the width and the height. H.264 needs both even, so an odd one loses a pixel.
    """
    check_mp4_name(path)
    width, height = (side - side % 2 for side in size)
    with atomic_write(path) as draft, av.open(str(draft), "w", "mp4", CONTAINER) as file:
        exact_rate = Fraction(rate).limit_denominator(LARGEST_RATE_DENOMINATOR)
        stream = file.add_stream("libx264", exact_rate, ENCODING)
        stream.width = width
        stream.height = height
        stream.pix_fmt = "yuv420p"

        def append(frame: Frame) -> None:
            picture = av.VideoFrame.from_ndarray(frame[:height, :width], "bgr24")
            file.mux(stream.encode(picture))

        yield append
        file.mux(stream.encode())
