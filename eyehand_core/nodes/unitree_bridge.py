"""The node between the guard and a Unitree humanoid's `lowcmd` and `lowstate`."""

import math
import time
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import numpy as np
from sensor_msgs.msg import Imu
from std_srvs.srv import Trigger

from eyehand_core.humanoid import BodyProfile
from eyehand_core.motors.clock import CounterClock
from eyehand_core.motors.loop import MotorMode
from eyehand_core.motors.profile import MOTOR_PERIOD_S, MotorSample
from eyehand_core.motors.unitree import SECONDS_PER_COUNT, MotorSlots, unitree_messages
from eyehand_core.robot import load_robot
from eyehand_core.robot.state import TICK
from eyehand_core.ros.base import ERROR, OK, Node, Wiring
from eyehand_core.ros.convert import set_seconds, set_vector
from eyehand_core.ros.motors import MotorController
from eyehand_core.ros.process import spin
from eyehand_core.settings import within

# After this long without a usable state, the commands go on by the node's own clock.
LONGEST_SILENCE_S = 0.025
# Of a robot that sends its states faster, some are passed over.
SHORTEST_GAP_S = 0.75 * MOTOR_PERIOD_S
# After a signal it serves the guard until that has been quiet for the first of these times, which
# lets a step end, and for the second at most.
QUIET_TIME_S = 0.3
LONGEST_STOP_S = 4.0


@dataclass(frozen=True)
class UnitreeBridgeSettings:
    """The node's parameters."""

    robot: str = "g1_stock"
    """A shipped robot, or a profile's path. It needs a `motors` section."""
    motors: tuple[str, ...] = ()
    """The joint of each motor in the messages, or "" for none. By default, the URDF's order."""
    fallen_tilt: Annotated[float, within(0.3, 1.6, "rad")] = 0.9
    """The IMU's tilt at which the robot has fallen, and its motors are damped."""
    simulated: bool = False
    """Whether the robot is the simulator's, which starts at home and counts simulated time."""


class UnitreeBridge(Node[UnitreeBridgeSettings]):
    """Answers each `lowstate` with a `lowcmd`. It sends none until `~/home` is called."""

    Parameters = UnitreeBridgeSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        messages = unitree_messages()
        robot = load_robot(self.settings.robot)
        self._joints = robot.joints
        self._slots = MotorSlots(robot, self.settings.motors or robot.joints)
        self._controller = MotorController(self, robot, on_trajectory=self._note_trajectory)
        self._loop = self._controller.loop
        if self.settings.simulated:
            self._loop.hold_home()
        self._counter = CounterClock()
        self._sample: MotorSample | None = None
        self._heard_at = -math.inf
        self._commanded_at = -math.inf
        """When the last trajectory came, on the wall clock."""
        self._mode_machine = 0
        self._command = messages.LowCmd()
        self._commands = self.advertise(messages.LowCmd, "lowcmd")
        self._attitude = Imu()
        self._attitude.header.frame_id = robot.section("body", BodyProfile).imu
        self._imu = self.advertise(Imu, "imu")
        self.subscribe(messages.LowState, "lowstate", self._on_state)
        self.create_service(Trigger, "~/home", self._on_home)
        self.create_service(Trigger, "~/damp", self._on_damp)
        self.every(TICK, self._bridge_silence)

    def stop(self) -> None:
        """Leave the motors holding a pose at rest. Damping them would drop a standing robot."""
        deadline = time.monotonic() + LONGEST_STOP_S
        while not self.in_lock_step:
            if time.monotonic() > min(deadline, self._commanded_at + QUIET_TIME_S):
                break
            self.serve_callbacks(TICK)

    def _note_trajectory(self) -> None:
        self._commanded_at = time.monotonic()

    def _on_state(self, state: Any) -> None:
        counted = state.tick * SECONDS_PER_COUNT
        stamp = counted if self.settings.simulated else self._counter.time_of(counted, self.now())
        if self._sample and abs(stamp - self._sample.time) < SHORTEST_GAP_S:
            return
        sample = self._slots.read_state(state, stamp)
        if not np.isfinite(np.sum(sample[1:])):
            return
        self._sample = sample
        self._heard_at = self.now()
        self._mode_machine = state.mode_machine
        self._answer(sample)
        self._controller.publish(sample, partial(self._on_tick, state, stamp))

    def _answer(self, sample: MotorSample) -> None:
        command = self._loop.command(sample)
        if command:
            self._slots.write_command(self._command, command, self._mode_machine)
            self._commands.publish(self._command)

    def _on_tick(self, state: Any, stamp: float) -> None:
        """Publish the IMU, and look for a fall and for a motor's error."""
        imu = state.imu_state
        turn = self._attitude.orientation
        turn.w, turn.x, turn.y, turn.z = imu.quaternion.tolist()
        set_seconds(self._attitude.header.stamp, stamp)
        set_vector(self._attitude.angular_velocity, imu.gyroscope)
        set_vector(self._attitude.linear_acceleration, imu.accelerometer)
        self._imu.publish(self._attitude)
        upright = 1 - 2 * (turn.x**2 + turn.y**2)
        is_stiff = self._loop.mode not in (MotorMode.SILENT, MotorMode.DAMPED)
        if is_stiff and upright < math.cos(self.settings.fallen_tilt):
            self._loop.damp("the robot has fallen")
        motors = zip(self._joints, self._slots.of(state.motor_state), strict=True)
        errors = [f"{joint} reports error {m.motorstate:#x}" for joint, m in motors if m.motorstate]
        self.report("lowstate", ERROR if errors else OK, "; ".join(errors) or "arriving")

    def _bridge_silence(self) -> None:
        """Play the guard's last trajectory to its rest, in case the commands still get through."""
        silence = self.now() - self._heard_at
        if silence <= LONGEST_SILENCE_S:
            return
        self.report("lowstate", ERROR, "silent, or NaN")
        if self._sample and self._loop.mode is MotorMode.FOLLOWING:
            self._answer(self._sample._replace(time=self._sample.time + silence))

    def _on_home(self, _request: Any, response: Any) -> Any:
        if self._sample is None or self.now() - self._heard_at > LONGEST_SILENCE_S:
            response.message = "no state arrives on lowstate"
        elif self._loop.mode not in (MotorMode.SILENT, MotorMode.DAMPED):
            response.message = f"the bridge is {self._loop.mode}; hoist the robot and call damp"
        elif self.count_publishers(self._commands.topic) > 1:
            response.message = "another node publishes on lowcmd: release the maker's controller"
        else:
            self._loop.go_home(self._sample)
            response.success = True
            response.message = str(self._loop.mode)
        return response

    def _on_damp(self, _request: Any, response: Any) -> Any:
        self._loop.damp()
        if self._sample:
            self._answer(self._sample)
        self._controller.show_mode()
        response.success = True
        response.message = str(self._loop.mode)
        return response


def main() -> None:
    """Run the node."""
    spin(UnitreeBridge)
