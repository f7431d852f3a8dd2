"""The juggling robot's joints, which a game and a calibration take in turn."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from std_msgs.msg import String

from eyehand_core.guard.effort import Workspace
from eyehand_core.robot import Robot
from eyehand_core.robot.state import JointSample
from eyehand_core.ros.base import LATCHED, Node
from eyehand_core.ros.guard_link import GuardLink
from eyehand_core.ros.joints import JointFeed, ReferenceOutlet
from eyehand_core.trajectory import Spline
from paddle_mpc.juggle.pilot import Activity, Pilot
from paddle_mpc.juggle.settings import JugglingProfile

OWNER = "juggle_controller"
# After a longer gap between joint states, what is known of the paddle is void.
LONGEST_GAP_S = 0.1
# A goal's result waits at most this long for the paddle to rest.
LONGEST_SETTLING_S = 1.0


class PaddleDrive:
    """Sends the guard a force on every tick for which it is armed.

    Attributes:
        pilot: None while the guard is disarmed or stopped.
    """

    def __init__(self, node: Node[Any], robot: Robot) -> None:
        self._node = node
        self._reference = ReferenceOutlet(node, robot, OWNER)
        self.rig = robot.section("juggling", JugglingProfile)
        self.workspace = Workspace.of(robot, self._reference.joints)
        self.pilot: Pilot | None = None
        self._after_step: Callable[[float], None] = lambda _: None
        self._armed = False
        self._activity: Activity | None = None
        self._announcement = node.advertise(String, "~/activity", LATCHED)
        self._announce("idle")
        JointFeed(node, self._reference.joints, self._on_tick)
        self.guard = GuardLink(node, self._on_enabled)

    def refusal(self, result: Any) -> Any:
        """Return the action's `result` that says why nothing can start now, if that is so."""
        if self._activity:
            return result(code=result.BUSY, reason=f"the robot is {self._doing}")
        if not self.pilot:
            reason = self.guard.refusal or "no joint states arrive"
            return result(code=result.NOT_READY, reason=reason)
        return None

    async def perform(
        self,
        activity: Activity,
        name: str,
        ended: Callable[[], bool],
        after_step: Callable[[float], None],
    ) -> bool:
        """Follow an activity until it has ended and the paddle rests. False if the guard stops.

        `after_step` is given each control step's processor time, in seconds.
        """
        node = self._node
        pilot = self.pilot
        assert pilot is not None
        self._activity = activity
        self._after_step = after_step
        self._announce(name)
        await node.until(lambda: ended() or self.pilot is not pilot)
        self._activity = None
        latest = node.now() + LONGEST_SETTLING_S
        await node.until(lambda: pilot.at_rest or self.pilot is not pilot or node.now() > latest)
        if not self._activity:
            self._announce("idle")
        return self.pilot is pilot

    def _announce(self, doing: str) -> None:
        self._doing = doing
        self._announcement.publish(String(data=doing))

    def _on_enabled(self, enabled: bool) -> None:
        self._armed = enabled
        if not enabled:
            self.pilot = None

    def _on_tick(self, sample: JointSample) -> None:
        if not self._armed:
            return
        if not self.pilot or not 0.0 < sample.time - self.pilot.paddle.time <= LONGEST_GAP_S:
            self.pilot = Pilot(self.rig, self.workspace, sample.time, sample.position)
            self._activity = None
        delay_ticks = self.workspace.ticks_until_force_acts(self.guard.command_delay)
        self.pilot.paddle.set_delay(delay_ticks)
        started = time.thread_time()
        force = self.pilot.step(sample.time, sample.position, self._activity)
        seconds = time.thread_time() - started
        measured = Spline(np.array([sample.time]), sample.position.reshape(1, 1, -1))
        self._reference.send(sample.time, measured, force)
        if self._activity:
            self._after_step(seconds)
