"""Standing balance for humanoids: ZMP estimation, foot impedance, ZMP feedback and preview."""

import eyehand_core.compatibility  # noqa: F401
