"""Names for the numpy array types."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
if TYPE_CHECKING:
    Floats = NDArray[np.floating[Any]]
    Ints = NDArray[np.integer[Any]]
else:  # Humble's numpy 1.21 cannot subscript those.
    Floats, Ints = NDArray[np.floating], NDArray[np.integer]
