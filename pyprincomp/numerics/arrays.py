"""The array type of the numerical code, and tests of arrays."""

import numpy as np
from numpy.typing import NDArray

type FloatArray = NDArray[np.float64]


def is_all_true(mask: NDArray[np.bool_]) -> bool:
    """Return `mask.all()`, in a fifth of its time if `mask` is small."""
    return bool(np.count_nonzero(mask) == mask.size)


def is_dask_array(array: object) -> bool:
    """Return whether `array` is a Dask array or frame, without importing Dask."""
    if isinstance(array, np.ndarray) or not hasattr(type(array), "__dask_graph__"):
        return False
    # xarray implements Dask's collection protocol too, but not its array or frame API.
    return not type(array).__module__.startswith("xarray.")
