"""What must be known of a run, besides its messages, to draw it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from eyehand.bags.setting import Setting
from eyehand.drivers.profile import DriverProfile
from eyehand_core.ball import BallModel, load_ball_model
from eyehand_core.errors import InputError
from eyehand_core.hanoi.toy import Toy, load_toy
from eyehand_core.robot import Robot

AT_A_TABLE = ("table-tennis", "rally", "game", "ball-tracking")
FAR = "far/"
"""The robot whose `world` is the other's, turned half round."""


@dataclass(frozen=True)
class SceneSpec:
    """A task, its robot, and the table or the toy that it works with."""

    task: str
    robot: Robot | None
    prefixes: tuple[str, ...] = ("",)
    """Before each robot's topics: nothing, or `near/` and `far/`."""
    driver: DriverProfile = field(default_factory=DriverProfile)
    ball: BallModel = BallModel()
    toy: Toy | None = None
    far_robot: Robot | None = None
    """The robot under `far/`, if it is another."""

    def of_prefix(self, prefix: str) -> "SceneSpec":
        """Return the spec in which `robot` is the one whose topics have a prefix."""
        if self.far_robot and prefix.endswith(FAR):
            return replace(self, robot=self.far_robot, far_robot=None)
        return self


def scene_spec_of(setting: Setting, task: str | None, complain: Callable[[str], None]) -> SceneSpec:
    """Return what a run is drawn with. The files that its parameters name may be absent here."""
    ball = BallModel()
    toy = load_toy("pegs") if task == "hanoi" else None
    try:
        ball = load_ball_model(setting.parameter("trajectory_predictor", "model", ""))
        if toy:
            toy = load_toy(setting.parameter("hanoi_perception", "toy", "pegs"))
    except InputError as error:
        complain(f"{error}; the standard one is drawn")
    prefixes = tuple(f"{name}/".lstrip("/") for name in setting.namespaces)
    return SceneSpec(
        task or "", setting.robot, prefixes, setting.driver, ball, toy, setting.far_robot
    )
