"""Ways to make the simulated robot miss one ball, each for one known cause.

An injection is a context in which the simulation is changed. The robot's nodes are told nothing.
"""

import dataclasses
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
from scipy.spatial.transform import Rotation

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel
from eyehand_core.robot.state import TICK
from eyehand_sim.table_tennis import court, launchers
from stereo_vision.predict.predictor import ModelPredictor

Random = np.random.Generator
Context = AbstractContextManager[Any]
Injection = Callable[[Any, Random], Context]
"""Takes the simulation, just before a ball is launched."""
Aim = tuple[list[float], float, float, float]
"""A shot's start, its speed, x of its bounce, and y where it passes the robot."""

PADDLE_X = -1.45


@contextmanager
def changed(array: Array, index: Any, value: Any) -> Iterator[None]:
    """Set a part of an array for a while."""
    usual = np.copy(array[index])
    array[index] = value
    yield
    array[index] = usual


def each_tick(plant: Any, act: Callable[[Array | None], None]) -> Context:
    """Call `act` with the ball after every tick."""
    usual = plant.after_tick
    return patch.object(plant, "after_tick", lambda: (act(plant.ball), usual()))


def arrives_within(ball: Array | None, seconds: float) -> bool:
    """Return whether a ball is about to come to the paddle."""
    return ball is not None and ball[3] < 0 and ball[0] + seconds * ball[3] < PADDLE_X


def hidden(where: Callable[[float], bool], but_for: str = "") -> Injection:
    """Hide the incoming ball from the cameras while its x is somewhere."""

    def inject(simulation: Any, _: Random) -> Context:
        cameras = simulation.simulator.ends[0].cameras.cameras
        usual = cameras.capture

        def capture(time: float, data: Any, ball: Any) -> Any:
            if not (ball and ball[1][0] < 0 and where(ball[0][0])):
                return usual(time, data, ball)
            seen = {
                name: frame for name, frame in usual(time, data, ball).items() if name == but_for
            }
            return usual(time, data, None) | seen

        return patch.object(cameras, "capture", capture)

    return inject


def slow_cameras(simulation: Any, random: Random) -> Context:
    """Deliver the frames 0.3 to 0.45 s late."""
    timings = simulation.simulator.ends[0].cameras._timings
    latency = random.uniform(0.3, 0.45)
    slow = {name: dataclasses.replace(each, latency=latency) for name, each in timings.items()}
    return patch.dict(timings, slow)


def shot(draw: Callable[[Random], Aim]) -> Injection:
    """Send a legal ball without spin."""

    def inject(simulation: Any, random: Random) -> Context:
        plant = simulation.simulator
        ball = None
        while ball is None:
            start, speed, *aim = draw(random)
            ball = launchers._aimed(plant.court, np.array(start), speed, np.zeros(3), *aim)
        return patch.object(plant.referee, "_source", iter([ball] * 100))

    return inject


def wide_ball(random: Random) -> Aim:
    """Across the table, and past the robot at more than an arm's length."""
    side = random.choice([-1, 1])
    return [1.3, -0.6 * side, 1.15], random.uniform(5, 6), -0.5, side * random.uniform(1.1, 1.3)


def drop_shot(random: Random) -> Aim:
    """Just over the net, to bounce twice."""
    return [0.3, 0.0, 1.0], random.uniform(1.6, 2.0), -0.25, random.uniform(-0.3, 0.3)


def smash(random: Random) -> Aim:
    """Within reach, and there in a fifth of a second."""
    return [0.9, 0.0, 1.25], random.uniform(13, 17), -0.95, random.uniform(-0.3, 0.0)


def gust(simulation: Any, random: Random) -> Context:
    """Knock the ball sideways by 1.5 to 2 m/s, 0.12 s before it comes to the paddle."""
    knocks = [random.choice([-1, 1]) * random.uniform(1.5, 2.0)]

    def act(ball: Any) -> None:
        if knocks and arrives_within(ball, 0.12):
            ball[4] += knocks.pop()

    return each_tick(simulation.simulator, act)


def wrong_gravity(simulation: Any, random: Random) -> Context:
    """Give the predictor a ball model that hardly falls."""
    predictor = ModelPredictor(BallModel(gravity=random.uniform(1.0, 3.0)))
    return patch.object(simulation.nodes["trajectory_predictor"], "_predictor", predictor)


def weak_motors(simulation: Any, random: Random) -> Context:
    """Leave the playing shoulder and elbow 3 to 6% of their torque."""
    model = simulation.simulator.model
    names = ("shoulder_pitch", "shoulder_roll", "elbow")
    motors = [model.actuator(f"right_{name}").id for name in names]
    ranges = model.actuator_forcerange
    return changed(ranges, motors, random.uniform(0.03, 0.06) * ranges[motors])


def slow_drives(simulation: Any, random: Random) -> Context:
    """Let the waist and the arm reach only 0.8 to 1.3 rad/s."""
    servos = simulation.simulator.ends[0].standing.servos
    joints = [name for name in servos.robot.owned_by("stroke_planner") if "neck" not in name]
    return changed(servos._top_speed, servos.robot.indices(joints), random.uniform(0.8, 1.3))


def shove(force: float) -> Injection:
    """Push the pelvis along x for 60 ms as the ball arrives, then back, and then to rest."""

    def inject(simulation: Any, random: Random) -> Context:
        plant = simulation.simulator
        size = force * random.uniform(0.9, 1.2)
        pelvis = plant.data.body(plant.ends[0].robot.root_link)
        pushes = iter([1] * 6 + [-1] * 12 + [1] * 6)
        begun = False

        def act(ball: Any) -> None:
            nonlocal begun
            begun = begun or arrives_within(ball, 0.06)
            if begun:
                pelvis.xfrc_applied[0] = size * next(pushes, 0)

        return each_tick(plant, act)

    return inject


def rubber(least: float, most: float) -> Injection:
    """Glue on a rubber of another restitution."""
    return lambda simulation, random: changed(
        simulation.simulator.court._surfaces,
        (court.FIXED_OBSTACLES, 0),
        random.uniform(least, most),
    )


def bent_blade(degrees: list[float]) -> Injection:
    """Turn the blade about the world's axes, unseen by the encoders."""

    def inject(simulation: Any, random: Random) -> Context:
        plant = simulation.simulator
        angles = random.uniform(0.9, 1.2) * np.array(degrees)
        turn = Rotation.from_rotvec(angles, degrees=True).as_matrix()
        usual = plant.move_ball
        frame = plant.ends[0].paddle.xmat

        def move_ball(ball: Array) -> None:
            with changed(frame, slice(None), (turn @ frame.reshape(3, 3)).ravel()):
                usual(ball)

        return patch.object(plant, "move_ball", move_ball)

    return inject


def wind(axis: int, acceleration: float) -> Injection:
    """Blow the return along an axis, in m/s^2."""

    def act(ball: Any) -> None:
        if ball is not None and ball[3] > 0:
            ball[3 + axis] += TICK * acceleration

    return lambda simulation, _: each_tick(simulation.simulator, act)


class KnownMiss(NamedTuple):
    """The cause that the analysis should name, and how it is brought about."""

    cause: str
    inject: Injection


INJECTIONS = {
    "nothing": KnownMiss("none", lambda *_: nullcontext()),
    "hidden from the net on": KnownMiss("not seen", hidden(lambda x: x < 0.3)),
    "hidden until the bounce": KnownMiss("not seen", hidden(lambda x: x > -1.0)),
    "one camera left": KnownMiss("not seen", hidden(lambda _: True, but_for="hung/left")),
    "gust": KnownMiss("mispredicted", gust),
    "wrong gravity": KnownMiss("mispredicted", wrong_gravity),
    "wide ball": KnownMiss("out of reach", shot(wide_ball)),
    "drop shot": KnownMiss("out of reach", shot(drop_shot)),
    "smash": KnownMiss("late", shot(smash)),
    "slow cameras": KnownMiss("late", slow_cameras),
    "weak motors": KnownMiss("tracking error", weak_motors),
    "slow drives": KnownMiss("tracking error", slow_drives),
    "shove forward": KnownMiss("sway", shove(1400)),
    "shove backward": KnownMiss("sway", shove(-1400)),
    "dead rubber": KnownMiss("net", rubber(0.35, 0.55)),
    "closed blade": KnownMiss("net", bent_blade([0, 14, 0])),
    "lively rubber": KnownMiss("long", rubber(1.2, 1.35)),
    "tailwind": KnownMiss("long", wind(0, 6.0)),
    "turned blade": KnownMiss("wide", bent_blade([0, 0, 20])),
    "crosswind": KnownMiss("wide", wind(1, 8.0)),
}
