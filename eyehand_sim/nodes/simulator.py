"""The base of every simulator node: time, physics steps, delayed sensors and limit counting."""

import heapq
import itertools
import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Annotated, Any, TypeVar

import mujoco
import numpy as np
from std_msgs.msg import Bool, String

from eyehand_core.motors.profile import has_motors
from eyehand_core.robot import Robot, load_robot
from eyehand_core.robot.state import TICK
from eyehand_core.ros.base import LATCHED, WARN, Node, Outlet, Wiring
from eyehand_core.settings import flatten, within
from eyehand_sim.conditions import Conditions, load_conditions
from eyehand_sim.controllers import TICK_RATE
from eyehand_sim.draws import Draws
from eyehand_sim.gazebo.physics import GazeboPhysics
from eyehand_sim.imitation import Imitation
from eyehand_sim.motors import Motors
from eyehand_sim.nodes._motors import BridgedDriver, MotorDriver, UnitreeDriver
from eyehand_sim.nodes.driver import SimulatedDriver
from eyehand_sim.physics import EngineName, PhysicsEngine
from eyehand_sim.servos import STEPS_PER_TICK, Servos
from eyehand_sim.world import STEP, check_stable, compile_room

# The parameters that take the place of a key of the conditions, once they are set.
OVERRIDING_PARAMETERS = {
    "command_delay": "command_delay",
    "cameras.rate": "camera_rate",
    "cameras.latency": "camera_latency",
    "cameras.pixel_noise": "pixel_noise",
    "cameras.mounting_error": "mounting_error",
    "cameras.mounting_error_deg": "mounting_error_deg",
}


@dataclass(frozen=True)
class SimulatorSettings:
    """The parameters that every simulator has."""

    robot: str = "humanoid"
    """The name of a shipped robot, or a profile."""
    sim: EngineName = "mujoco"
    """The physics engine."""
    seed: Annotated[int, within(0, 2**63 - 1)] = 0
    """The seed of all noise, model errors and shots."""
    command_delay: Annotated[float, within(0, 0.5, "s")] = TICK
    """From a joint sample until the command that answers it takes effect, in place of the
    conditions' delay."""
    interpolate_from_desired_state: bool = True
    """As joint_trajectory_controller's parameter of that name, which the guard's stream needs."""
    real_time_factor: Annotated[float, within(0.001, 1000)] = 1.0
    """The fastest that the clock runs in a process of its own."""
    imitate: Imitation = Imitation()
    """The behaviours of a real driver to imitate."""
    conditions: str = field(default="standard", kw_only=True)
    """`standard`, `lab`, or a file of conditions."""
    explicit: tuple[str, ...] = field(default=(), kw_only=True)
    """The parameters that override the conditions even at their defaults. A graph fills it in."""


@dataclass(frozen=True)
class VideoView:
    """Where a video's camera looks, in MuJoCo's terms for a free camera."""

    target: tuple[float, float, float] = (0.0, 0.0, 0.8)
    distance: float = 3.0
    azimuth_deg: float = 130.0
    elevation_deg: float = -15.0


S = TypeVar("S", bound=SimulatorSettings)


class Simulator(Node[S]):
    """A subclass's constructor calls `build`, and then `drive` for each robot.

    It overrides the hooks `after_step`, `after_tick`, `violation`, `progress` and `result`.
    """

    view = VideoView()
    model: mujoco.MjModel
    data: mujoco.MjData
    physics: PhysicsEngine

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        self.drivers: list[SimulatedDriver | MotorDriver] = []
        self.ticks = 0
        self.limit_violations = 0
        self.first_violation = ""
        """When it was, and what happened."""
        self.finished = False
        """Set by the referee when there is nothing more to see."""
        self._seeds = np.random.SeedSequence(self.settings.seed)
        self._outbox: list[tuple[float, int, Callable[[], None]]] = []
        """A heap of what waits out its latency: when it is due, its number, and what sends it."""
        self._order = itertools.count()
        self.draws = Draws(_conditions_of(self.settings), self.settings.seed)
        self._calibrating: set[str] = set()
        self._true_conditions = self.advertise(String, "truth/conditions", LATCHED)

    @property
    def calibrating(self) -> bool:
        """Whether a robot says that it is being calibrated. Then only faults count."""
        return bool(self._calibrating)

    @property
    def time(self) -> float:
        """The simulated time at the last whole tick."""
        return self.ticks / TICK_RATE

    def generator(self) -> np.random.Generator:
        """Return a new stream of this seed's randomness, independent of those before it."""
        return np.random.default_rng(self._seeds.spawn(1)[0])

    def draws_for(self, prefix: str) -> Draws:
        """Return the draws of the robot whose links' names start with `prefix`."""
        return self.draws.of(prefix.rstrip("_"))

    def drawn(self) -> dict[str, Any]:
        """Return the conditions' name, this seed's values, and any keys that it cannot follow."""
        found = {"conditions": self.settings.conditions, "drawn": self.draws.record}
        return found | ({"not_applied": self.draws.not_applied} if self.draws.not_applied else {})

    def build(self, room: mujoco.MjSpec) -> None:
        """Compile the world."""
        self.model, self.data = compile_room(room, self.settings.robot)
        engine = GazeboPhysics if self.settings.sim == "gazebo" else PhysicsEngine
        self.physics = engine(self.model, self.data)

    def destroy_node(self) -> None:
        if hasattr(self, "physics"):  # A plant may refuse its settings before it builds.
            self.physics.close()
        super().destroy_node()

    def drive(self, robot: Robot, prefix: str = "", topics: str = "") -> Servos:
        """Put a placed robot in its home pose, and give it servos, controllers and topics."""
        draws = self.draws_for(prefix)
        if robot.mends:
            more = f", and {len(robot.mends) - 1} more that `eyehand robot check` lists"
            repairs = robot.mends[0] + (more if robot.mends[1:] else "")
            self.get_logger().warning(f"the robot's description was repaired: {repairs}")
        if has_motors(robot):
            motors = Motors(robot, self.model, self.data, prefix, draws)
            kind = UnitreeDriver if self.settings.imitate.unitree else BridgedDriver
            self.drivers.append(kind(self, motors, self.generator(), topics, draws))
        else:
            from_desired = self.settings.interpolate_from_desired_state
            servos = Servos(
                robot, self.model, self.data, prefix, from_desired=from_desired, draws=draws
            )
            self.drivers.append(SimulatedDriver(self, servos, self.generator(), topics, draws))
        self.subscribe(Bool, f"{topics}calibrating", partial(self._on_calibrating, topics), LATCHED)
        return self.drivers[-1].servos

    def send_at(self, time: float, outlet: Outlet, message: Any) -> None:
        """Publish a sensor's message at the first tick at or after `time`, before joint states."""
        self.call_at(time, partial(outlet.publish, message))

    def call_at(self, time: float, publish: Callable[[], None]) -> None:
        """Do as `send_at`, for a sensor that fills its message only when that is due."""
        heapq.heappush(self._outbox, (time, next(self._order), publish))

    def after_step(self, time: float) -> None:
        """Follow each physics step; `time` is its end. Body poses are those of its start."""

    def after_tick(self) -> None:
        """Publish the plant's own sensors and judge the tick, before the joint states go out."""

    def violation(self) -> str | None:
        """Name what this tick did that the task forbids, beyond the joints' limits."""
        return None

    def progress(self) -> str:
        """Say in a few words how far the task has come."""
        return ""

    def result(self) -> dict[str, Any]:
        """Return the referee's figures."""
        return {}

    def advance(self) -> None:
        """Simulate one tick and publish what the sensors saw."""
        start = self.time
        if self.ticks == 0:
            self._announce_conditions()
        for driver in self.drivers:
            driver.begin_tick(start, driver.command_delay)
        for step in range(STEPS_PER_TICK):
            for driver in self.drivers:
                driver.servos.actuate(step)
            self.physics.step()
            self.after_step(start + (step + 1) * STEP)
        check_stable(self.data)
        self.ticks += 1
        self._count_violations()
        self.after_tick()
        self._publish_what_is_due()
        for driver in self.drivers:
            driver.publish(self.time)

    def _publish_what_is_due(self) -> None:
        now = self.time + 1e-9
        outbox = self._outbox
        while outbox and outbox[0][0] <= now:
            _, _, publish = heapq.heappop(outbox)
            publish()

    def _on_calibrating(self, topics: str, message: Bool) -> None:
        if message.data:
            self._calibrating.add(topics)
        else:
            self._calibrating.discard(topics)

    def _announce_conditions(self) -> None:
        self._true_conditions.publish(String(data=json.dumps(self.drawn())))
        for key, reason in self.draws.not_applied.items():
            if not self.draws.is_standard(key):
                self.get_logger().warning(f"the conditions' {key} is not applied: {reason}")

    def _count_violations(self) -> None:
        found = [driver.servos.violation() for driver in self.drivers] + [self.violation()]
        cause = next(filter(None, found), None)
        if cause:
            self.limit_violations += 1
            violation = f"at {self.time:.2f} s: {cause}"
            self.first_violation = self.first_violation or violation
            message = f"limit violation {violation}"
            self.report("referee", WARN, message, limit_violations=self.limit_violations)


def _conditions_of(settings: SimulatorSettings) -> Conditions:
    """Return the named conditions, with the parameters that have been set laid over them."""
    robot = load_robot(settings.robot)
    by_effort = any(controller.type == "effort" for controller in robot.controllers.values())
    is_arm = not robot.profile.floating_base and not by_effort
    values = flatten(settings)
    defaults = flatten(type(settings)())
    overridden = {
        key: (values[name], values[name])
        for name, key in OVERRIDING_PARAMETERS.items()
        if name in settings.explicit or values.get(name) != defaults.get(name)
    }
    return replace(load_conditions(settings.conditions, arm=is_arm), **overridden)
