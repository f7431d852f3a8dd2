"""A standing humanoid as a part of any simulator: its drives, sensor topics and referee."""

from typing import Any

from geometry_msgs.msg import WrenchStamped
from sensor_msgs.msg import Imu
from std_msgs.msg import Float64MultiArray

from eyehand_core.arrays import Array
from eyehand_core.humanoid import FORCE, IMU_RATE, IMU_XYZW, SIDES, TORQUE, BodyProfile
from eyehand_core.robot import Robot
from eyehand_core.ros.convert import doubles, set_seconds, set_vector
from eyehand_sim.humanoid.flex import tune_flex
from eyehand_sim.humanoid.referee import BalanceReferee
from eyehand_sim.humanoid.sensors import ATTITUDE_NOISE_RAD, GYRO_NOISE, Sensors
from eyehand_sim.humanoid.soles import ORIGIN, Stand, set_floor_friction
from eyehand_sim.humanoid.truth import TruthReader
from eyehand_sim.nodes._motors import UnitreeDriver
from eyehand_sim.nodes.simulator import Simulator


class StandingRobot:
    """Make it after `add_humanoid` and the simulator's `build`; call `after_tick` on every tick."""

    def __init__(
        self,
        simulator: Simulator[Any],
        robot: Robot,
        stand: Stand = ORIGIN,
        prefix: str = "",
        topics: str = "",
    ) -> None:
        model = simulator.model
        data = simulator.data
        self._simulator = simulator
        self.servos = simulator.drive(robot, prefix, topics)
        draws = simulator.draws_for(prefix)
        set_floor_friction(model, simulator.draws.value("floor_friction"))
        tune_flex(model, data, self.servos, simulator.generator(), prefix, draws)
        self.witness = TruthReader(robot, simulator.physics, stand, prefix)
        self.sensors = Sensors(robot, self.witness, simulator.generator(), draws)
        self.truth = self.witness.observe()
        feet = self.sensors.feet
        self.referee = BalanceReferee(feet)

        kind = Float64MultiArray if feet.cells else WrenchStamped
        topic = "forces" if feet.cells else "wrench"
        sides = () if feet.joint_torques else SIDES
        self._feet = [simulator.advertise(kind, f"{topics}feet/{side}/{topic}") for side in sides]
        self._loads = [kind(), kind()]
        for message, link in zip(self._loads, feet.sensors or (), strict=False):
            message.header.frame_id = link
        driver = simulator.drivers[-1]
        if isinstance(driver, UnitreeDriver):
            self._send_imu = driver.carry_imu
        else:
            self._send_imu = self._publish_imu
            self._imu = simulator.advertise(Imu, f"{topics}imu")
        self._attitude = Imu()
        self._attitude.header.frame_id = robot.section("body", BodyProfile).imu
        diagonal = slice(None, None, 4)
        self._attitude.orientation_covariance[diagonal] = ATTITUDE_NOISE_RAD**2
        self._attitude.angular_velocity_covariance[diagonal] = GYRO_NOISE**2
        self._attitude.linear_acceleration_covariance[0] = -1.0  # There is no accelerometer.

    def after_tick(self) -> None:
        """Judge the tick and publish the feet and the IMU."""
        time = self._simulator.time
        self.truth = self.witness.observe()
        self.referee.judge(self.truth, down=self.witness.is_down())
        *feet, imu = self.sensors.read(self.truth, time).values()
        for outlet, message, values in zip(self._feet, self._loads, feet, strict=False):
            if values is None:
                continue
            if self.sensors.feet.cells:
                message.data = doubles(values)
            else:
                set_seconds(message.header.stamp, time)
                set_vector(message.wrench.force, values[FORCE])
                set_vector(message.wrench.torque, values[TORQUE])
            outlet.publish(message)
        if imu is not None:
            self._send_imu(imu)

    def _publish_imu(self, reading: Array) -> None:
        turn = self._attitude.orientation
        set_seconds(self._attitude.header.stamp, self._simulator.time)
        turn.x, turn.y, turn.z, turn.w = reading[IMU_XYZW].tolist()
        set_vector(self._attitude.angular_velocity, reading[IMU_RATE])
        self._imu.publish(self._attitude)
