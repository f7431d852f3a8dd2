"""The settings of the steps that catch the robot."""

from dataclasses import dataclass
from typing import Annotated

from balance_control.law import Share, TimeConstant
from eyehand_core.settings import within

StepTime = Annotated[float, within(0.15, 1, "s")]


@dataclass(frozen=True)
class CatchGains:
    """How the robot steps to stay up."""

    time: StepTime = 0.35
    """From lift-off to touch-down, if balance does not ask for another time."""
    shortest: StepTime = 0.22
    """The least such time. Raise it if the feet land hard."""
    reach: Annotated[float, within(0.1, 0.7, "leg lengths")] = 0.42
    """How far from under its hip a foot may land. Lower it if the knees straighten."""
    effort: Annotated[float, within(0.1, 2)] = 0.78
    """The swing foot's top speed, as a share of what the leg's slowest joint gives it alone.

    Lower it if the guard reports joints that are held back.
    """
    depth: Annotated[float, within(0, 1, "lifts")] = 0.15
    """How far under the floor a landing foot aims. Raise it if slow servos make it late."""
    support: Share = 1.0
    """The share of the way to a sole's edge that its centre of pressure is asked to go."""
    gain: Annotated[float, within(1, 10)] = 3.0
    """How far the ZMP moves on both feet, for each metre that the capture point is off its aim."""
    following: Share = 1.0
    """How closely the command follows the measured body on both feet, as a share of that on one.

    Lower it if stiff legs rattle from foot to foot.
    """
    observer_bandwidth: Annotated[float, within(5, 100, "rad/s")] = 45.0
    """How fast the estimate of a push follows at a command delay of 10 ms; at 30 ms it is half.

    Lower it if noisy sensors make the robot step for no reason.
    """
    standing_alarm: Share = 0.75
    """A standing robot is caught once its capture point is this far toward the soles' edge."""
    walking_alarm: Annotated[float, within(0.05, 10, "sole lengths")] = 0.45
    """A walking one is caught once its capture point is this far from the pattern's."""
    unseen_give: Annotated[float, within(0, 1)] = 1.0
    """How much of a leg's give, `footing.stiffness`, is flex that the encoders do not see."""
    give_lag: TimeConstant = 0.02
    """That give's damping over its stiffness."""
    lift: Annotated[float, within(0.1, 3, "lifts")] = 1.0
    """How high the swing foot rises, against `gait.lift`. Raise it if the foot scuffs."""
    torque: Share = 0.42
    """The share of its joints' torques that a swinging leg may spend on its own links.

    The drives' inertia takes much of the rest. Lower it if the guard reports joints that do not
    follow.
    """
