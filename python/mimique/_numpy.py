"""NumPy, imported when it is first used. A script that only names files never waits for it."""

from typing import TYPE_CHECKING, Any

__all__ = ["ArrayLike", "DTypeLike", "NDArray", "np"]

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, DTypeLike, NDArray
else:

    class _NumPy:
        def __getattr__(self, name):
            import numpy

            return getattr(numpy, name)

    class _NDArray:
        def __getitem__(self, dtype):
            return np.ndarray[Any, np.dtype[dtype]]

    # Annotations are only strings, unless a tool asks what they mean.
    np, NDArray, ArrayLike, DTypeLike = _NumPy(), _NDArray(), Any, Any
