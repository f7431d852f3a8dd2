"""Every use of what Numba keeps private, and so may change in any release."""

from typing import Any

from numba.core.ccallback import CFunc

__all__ = ["NO_REFERENCE_COUNTS", "CFunc", "signature_of"]

NO_REFERENCE_COUNTS = {"_nrt": False}
"""An option of `njit` for a function that allocates nothing: its arrays are not counted."""


def signature_of(function: object) -> Any:
    """Return the signature with which `cfunc` compiled a function, or None for any other object."""
    return function._sig if isinstance(function, CFunc) else None
