"""What every task shares: robots, the ball, cameras, trajectories, the guard and node helpers."""

import eyehand_core.compatibility  # noqa: F401
