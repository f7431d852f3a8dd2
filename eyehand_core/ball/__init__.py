"""The ball model that estimators and planners share. The simulator has physics of its own."""

from eyehand_core.ball.model import BallModel, Surface
from eyehand_core.ball.physics import acceleration, advance, impact, step, table_impact

__all__ = ["BallModel", "Surface", "acceleration", "advance", "impact", "step", "table_impact"]
