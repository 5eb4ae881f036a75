"""Names for the numpy array types."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Colours = NDArray[np.uint8]  # red, green and blue along the last axis
if TYPE_CHECKING:
    Floats = NDArray[np.floating[Any]]
    Ints = NDArray[np.integer[Any]]
else:  # Humble's numpy 1.21 cannot subscript those.
    Floats, Ints = NDArray[np.floating], NDArray[np.integer]
