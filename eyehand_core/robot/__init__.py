"""A robot is a URDF and a YAML profile."""

from eyehand_core.robot.description import Limits, Robot, load_robot

__all__ = ["Limits", "Robot", "load_robot"]
