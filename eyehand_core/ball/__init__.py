"""The ball model that estimators and planners share. The simulator has physics of its own."""

from eyehand_core.ball.model import BallModel, Surface, load_ball_model
from eyehand_core.ball.physics import acceleration, advance, impact, step, table_impact

__all__ = [
    "BallModel",
    "Surface",
    "acceleration",
    "advance",
    "impact",
    "load_ball_model",
    "step",
    "table_impact",
]
