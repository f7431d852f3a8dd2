"""Hitting a ball with a paddle: table-tennis strokes, and juggling by iLQG."""

import eyehand_core.compatibility  # noqa: F401
