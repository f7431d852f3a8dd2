"""A ball predictor of your own, in plain Python, with which the robot returns balls.

eyehand run table-tennis --shots 20 --use trajectory_predictor=examples/own_predictor.py
"""

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel
from stereo_vision.predict.path import Path
from stereo_vision.predict.predictor import BallEstimate

UP = np.array([0.0, 0.0, 1.0])
ERROR_GROWTH_M_S = 0.1  # how fast this predictor's error is taken to grow


class TextbookPredictor:
    """Quadratic drag, Magnus lift, and a bounce that slides or ends in rolling."""

    def __init__(self, model: BallModel) -> None:
        self.model = model

    def predict(self, ball: BallEstimate, horizon: float, step: float, floor: float) -> Path:
        model = self.model
        position, velocity, spin = np.split(ball.state, 3)
        states = [ball.state]
        bounces = []
        while len(states) * step <= horizon and position[2] > floor:
            height = position[2] - model.table_height - model.radius
            over_table = all(2 * abs(position[:2]) < (model.table_length, model.table_width))
            flown = 0.0
            if over_table and -model.radius < height < -velocity[2] * step and velocity[2] < 0.0:
                flown = max(height, 0.0) / -velocity[2]
                position, velocity = self.fly(position, velocity, spin, flown)
                velocity, spin = self.bounce(velocity, spin)
                time = (len(states) - 1) * step + flown
                bounces.append([time, *position[:2], *2 * [ERROR_GROWTH_M_S * time]])
            position, velocity = self.fly(position, velocity, spin, step - flown)
            states.append(np.concatenate([position, velocity, spin]))
        deviations = np.outer(step * np.arange(len(states)), 3 * [ERROR_GROWTH_M_S])
        return Path(step, np.array(states), deviations, np.array(bounces))

    def fly(self, position: Array, velocity: Array, spin: Array, time: float) -> list[Array]:
        """Return the position and the velocity after a short free flight."""
        lift = self.model.magnus * max(0.25, 1.0 - self.model.magnus_fade * np.linalg.norm(spin))
        drag = self.model.drag * np.linalg.norm(velocity) * velocity
        change = time * (lift * np.cross(spin, velocity) - drag - self.model.gravity * UP)
        return [position + time * (velocity + change / 2), velocity + change]

    def bounce(self, velocity: Array, spin: Array) -> list[Array]:
        """Return the velocity and the spin of a hollow ball after it meets the table."""
        table = self.model.table
        rebound = -velocity[2] * (1.0 + table.restitution + table.restitution_slope * velocity[2])
        slip = velocity * (1.0 - UP) - self.model.radius * np.cross(spin, UP)
        grip = slip * min(0.4, table.friction * rebound / (np.linalg.norm(slip) + 1e-9))
        return [velocity + rebound * UP - grip, spin + 1.5 * np.cross(UP, grip) / self.model.radius]
