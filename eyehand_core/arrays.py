"""Names for the NumPy arrays that algorithms pass around."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Frame = NDArray[np.uint8]
"""A camera's picture: (height, width) grey, or (height, width, 3) in OpenCV's BGR."""
