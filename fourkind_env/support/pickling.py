"""Making unpickled objects whole and apart."""

from typing import Any

import numpy as np


class OwnsArrays:
    """A mixin that copies an object's arrays when it is unpickled, so that it may write to them.

    Pickle's protocol 5, joblib and Ray hand over memory that is shared or read-only, and compiled
    code writes to the fields of a record without looking.
    """

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            vars(self)[name] = np.array(value) if isinstance(value, np.ndarray) else value
