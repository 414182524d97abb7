"""Array types used in annotations."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

# The names document the dtype. They do not enforce it, since widths vary with the size of the table.
Floats: TypeAlias = NDArray[Any]
Ints: TypeAlias = NDArray[Any]
Mask: TypeAlias = NDArray[Any]
Names: TypeAlias = NDArray[Any]  # dtype object, holding str
