"""Every use of what Numba keeps private, and so may change in any release."""

from typing import Any

from numba.core.ccallback import CFunc

from eyehand_core.numba_private import NO_REFERENCE_COUNTS

__all__ = ["NO_REFERENCE_COUNTS", "CFunc", "signature_of"]


def signature_of(function: object) -> Any:
    """Return the signature with which `cfunc` compiled a function, or None for any other object."""
    return function._sig if isinstance(function, CFunc) else None
