"""From the feet, the IMU and the encoders to the ZMP, the support polygon and the body's pose."""

from dataclasses import dataclass, field
from functools import partial
from typing import Annotated

import numpy as np
import pinocchio as pin
from geometry_msgs.msg import Point32, PointStamped, PolygonStamped, WrenchStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Imu
from std_msgs.msg import Bool, Float64MultiArray, String
from tf2_msgs.msg import TFMessage

from balance_control.axes import XY
from balance_control.biped import Biped
from balance_control.calibration import SensorCalibration, load_calibration
from balance_control.corrections import FootCorrection, ImuCorrection
from balance_control.estimator import Attitude, FramedEstimate, JointSpeeds, StanceEstimator
from balance_control.health import UNCHECKED, SensorMonitor, SensorReading
from balance_control.leg_torques import LegTorques
from balance_control.nodes._calibration import RestCalibrator
from balance_control.nodes._shutdown import spin_while_stepping
from balance_control.nodes._stance_report import StanceReport
from balance_control.odometry import LegOdometry, bearing_shares
from balance_control.planar import Pose
from balance_control.rest import RestSample
from balance_control.slip import SlipWatch
from balance_control.stance_kinematics import HEAD, ROOT
from balance_control.tolerances import Tolerances
from balance_control.zmp import model_zmp
from eyehand_core.arrays import Array
from eyehand_core.geometry import WORLD
from eyehand_core.humanoid import IMU_XYZW, LEFT, RIGHT, SIDES, TORQUE_Z
from eyehand_core.robot import load_robot
from eyehand_core.robot.state import TICK, JointSample
from eyehand_core.ros.base import ERROR, LATCHED, OK, Node, Outlet, Wiring
from eyehand_core.ros.convert import seconds, set_seconds, set_vector
from eyehand_core.ros.joints import JointFeed
from eyehand_core.ros.odometry import BodyMotion
from eyehand_core.ros.process import spin
from eyehand_core.ros.transforms import Transforms
from eyehand_core.rotations import xyz_and_xyzw
from eyehand_core.settings import within

# An `external_wrench` counts for this long.
PUSH_TIMEOUT_S = 0.1
# The support polygon is published at this period, and when a foot's loading changes.
POLYGON_PERIOD_S = 0.5
# The odometry trusts both feet equally while the robot stands.
EVEN_SHARES = np.full(2, 0.5)
# What an IMU's driver puts in a covariance's first element when it has no such reading.
_NOT_PROVIDED = -1

_Coordinate = Annotated[float, within(-100, 100, "m")]


@dataclass(frozen=True)
class ZmpEstimatorSettings:
    """The node's parameters."""

    robot: str = "humanoid"
    """The name of a shipped robot, or a profile."""
    stand: tuple[_Coordinate, _Coordinate, _Coordinate] = (0.0, 0.0, 0.0)
    """The point of the floor under the root link at home, in `world`."""
    heading: Annotated[float, within(-6.3, 6.3, "rad")] = 0.0
    """The way that the feet point in `world`."""
    model_period: Annotated[float, within(0.001, 5, "s")] = 0.05
    """The time between the messages on `zmp/model`."""
    imu_heading: bool = True
    """Whether the IMU's yaw tells turns and slips. If not, turns come from the legs."""
    tolerances: Tolerances = field(default_factory=Tolerances)
    """What still counts as a sound sensor."""
    calibration_file: str = ""
    """Where `calibrate_sensors` saves its result, which is loaded at the start. Empty: nowhere."""
    plays: bool = False
    """Whether the robot steps at a table, where the floor is level and cameras correct its pose.

    No step then changes its height in `world`, and the IMU tells turns between steps too.
    """


class ZmpEstimator(Node[ZmpEstimatorSettings]):
    """Answers each joint sample, with the newest reading of every other sensor."""

    Parameters = ZmpEstimatorSettings
    LIVE = ("stand", "heading", "model_period", "imu_heading", "tolerances")

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        biped = Biped(load_robot(self.settings.robot))
        self._biped = biped
        self._estimator = StanceEstimator(biped)
        self._legs: LegOdometry | None = None
        """None until the robot first steps."""
        self._stepping = False
        self._stances = self.advertise(StanceReport.kind, "stance")
        self._zmp = self.advertise(PointStamped, "zmp")
        self._model_zmp = self.advertise(PointStamped, "zmp/model")
        self._polygon = self.advertise(PolygonStamped, "support_polygon")
        self._place(self.settings)
        self._odometries = self.advertise(Odometry, "body/odometry")
        self._tf = self.advertise(TFMessage, "tf")
        self._interlock = self.advertise(String, "interlock", LATCHED)
        self._point = PointStamped()
        self._header = self._point.header
        self._header.frame_id = WORLD
        stored = load_calibration(SensorCalibration, self.settings.calibration_file)
        self._calibration = stored or SensorCalibration()
        self._calibrator = RestCalibrator(self, biped, self._adopt)
        self.reset()
        self._subscribe_to_sensors()

    def _subscribe_to_sensors(self) -> None:
        biped = self._biped
        for foot, side in enumerate(SIDES):
            if biped.feet.cells:
                self.subscribe(
                    Float64MultiArray, f"feet/{side}/forces", partial(self._on_cells, foot)
                )
            elif biped.feet.sensors:
                self.subscribe(WrenchStamped, f"feet/{side}/wrench", partial(self._on_wrench, foot))
        self.subscribe(Imu, "imu", self._on_imu)
        self.subscribe(WrenchStamped, "external_wrench", self._on_push)
        self.subscribe(Bool, "stepping", self._on_stepping, LATCHED)
        JointFeed(self, biped.robot.joints, self._on_tick, efforts=biped.feet.joint_torques)

    def reconfigure(self, settings: ZmpEstimatorSettings) -> None:
        """Take new tolerances, or a new place in `world`."""
        self._monitor.tolerances = settings.tolerances
        if (settings.stand, settings.heading) != (self.settings.stand, self.settings.heading):
            self._place(settings)

    def _place(self, settings: ZmpEstimatorSettings) -> None:
        stand = pin.SE3(pin.rpy.rpyToMatrix(0, 0, settings.heading), np.array(settings.stand))
        self._start = stand * pin.SE3(np.eye(3), self._biped.home_root.translation * [-1, -1, 0])
        self._move_to(self._start)

    def _move_to(self, stance_in_world: pin.SE3) -> None:
        self._to_world = stance_in_world
        self._stance_to_world = np.array(stance_in_world.homogeneous, order="C")
        _, _, yaw = pin.rpy.matrixToRpy(stance_in_world.rotation).tolist()
        self._floor_place = Pose(complex(*stance_in_world.translation[XY]), yaw)

    def stop(self) -> None:
        """Serve the balance controller until its step has ended."""
        spin_while_stepping(self, lambda: self._stepping)

    def reset(self) -> None:
        """Forget every reading."""
        self._feet: list[SensorReading | None] = [None, None]
        self._imu: SensorReading | None = None
        self._push = SensorReading(-np.inf, np.zeros(6))
        self._torques = LegTorques(self._biped, TICK) if self._biped.feet.joint_torques else None
        self._speeds = JointSpeeds(TICK)
        self._monitor = SensorMonitor(self._biped, self.settings.tolerances, TICK)
        self._adopt(self._calibration)
        self._modelled: FramedEstimate | None = None
        self._support: tuple[float, ...] = ()
        self._fault = UNCHECKED
        self._interlock.publish(String(data=UNCHECKED))

    def _adopt(self, calibration: SensorCalibration) -> None:
        self._calibration = calibration
        to_sole = self._estimator.to_sole
        self._foot_correction = FootCorrection(self._biped, to_sole, calibration, TICK)
        self._imu_correction = ImuCorrection(self._biped, calibration, TICK)
        self._slips = SlipWatch(calibration.attitude_noise)
        if calibration.sole_tilt:
            self._monitor.expect_tilt(calibration.sole_tilt)

    def _on_stepping(self, message: Bool) -> None:
        self._stepping = message.data
        if message.data and not self._legs:
            self._legs = LegOdometry()

    def _on_wrench(self, foot: int, message: WrenchStamped) -> None:
        self._feet[foot] = _wrench(message)

    def _on_cells(self, foot: int, message: Float64MultiArray) -> None:
        self._feet[foot] = SensorReading(self.now(), np.array(message.data))

    def _on_push(self, message: WrenchStamped) -> None:
        self._push = _wrench(message)

    def _on_imu(self, message: Imu) -> None:
        turn = message.orientation
        rate = message.angular_velocity
        values = np.array([turn.x, turn.y, turn.z, turn.w, rate.x, rate.y, rate.z])
        if message.orientation_covariance[0] == _NOT_PROVIDED:
            values[IMU_XYZW] = 0.0
        self._imu = SensorReading(seconds(message.header.stamp), values)

    def _on_tick(self, sample: JointSample) -> None:
        time = sample.time
        monitor = self._monitor
        imu = monitor.check_imu(self._imu, time)
        speeds = self._speeds.update(sample)
        attitude = self._imu_correction.correct(imu)
        if self._torques:
            wrenches = self._torques.wrenches(sample, attitude)
            self._feet = [SensorReading(time, wrench) for wrench in wrenches]
        feet = np.array(
            [monitor.check_foot(foot, self._feet[foot], time) for foot in (LEFT, RIGHT)]
        )
        loads = self._foot_correction.correct(feet)
        estimate = self._estimator.estimate(time, sample.position, speeds, attitude, loads)
        monitor.walked = self._legs is not None
        fault = monitor.verdict(estimate)
        if not fault and self._stepping:
            self._foot_correction.follow(feet, estimate)
        elif not fault and not self._legs:
            self._imu_correction.follow(estimate)
        if self._calibrator.listening:
            self._record_rest(sample, imu, feet, fault)
        if self._legs:
            self._follow_legs(self._legs, estimate, sound=not fault)
        elif self.settings.imu_heading:
            self._follow_slips(estimate)
        self._publish_stance(estimate, sample, fault)
        self.defer(partial(self._publish_for_onlookers, estimate, fault))

    def _publish_for_onlookers(self, estimate: FramedEstimate, fault: str) -> None:
        """Publish what this tick's command does not depend on."""
        set_seconds(self._header.stamp, estimate.stance.time)
        self._publish_poses(estimate)
        if not fault and self._zmp.is_heard and (zmp := estimate.zmp) is not None:
            self._publish_point(self._zmp, zmp)
        self._update_model(estimate)
        support = (estimate.stance.time // POLYGON_PERIOD_S, *estimate.loaded.tolist())
        if support != self._support and self._polygon.is_heard:
            self._support = support
            self._publish_polygon(estimate)

    def _record_rest(
        self, sample: JointSample, imu: Attitude | None, feet: Array, fault: str
    ) -> None:
        """Give the calibration a tick's uncorrected readings."""
        if fault or imu is None or self._stepping:
            self._calibrator.interrupt(fault or "the robot walks")
            return
        raw = self._estimator.estimate(sample.time, sample.position, sample.velocity, imu, feet)
        self._calibrator.add(RestSample(raw.stance, imu, sample.position))

    def _update_model(self, estimate: FramedEstimate) -> None:
        """Publish the model's ZMP once in each `model_period`."""
        last = self._modelled
        # Momenta cannot be compared across a change of support, which moves the stance frame.
        if last is None or (self._legs and (last.loaded != estimate.loaded).any()):
            self._modelled = estimate
        elif estimate.stance.time - last.stance.time > self.settings.model_period - TICK / 2:
            self._modelled = estimate
            if not self._fault and self._model_zmp.is_heard:
                self._publish_model(estimate, last)

    def _follow_legs(self, legs: LegOdometry, estimate: FramedEstimate, *, sound: bool) -> None:
        settings = self.settings
        shares = (
            bearing_shares(estimate, sound=sound)
            if self._stepping or settings.plays
            else EVEN_SHARES
        )
        legs.update(
            estimate, shares, by_imu=settings.imu_heading and (self._stepping or settings.plays)
        )
        x, y, z, yaw = legs.place
        position = x, y, 0.0 if settings.plays else z
        turn = pin.rpy.rpyToMatrix(0.0, 0.0, yaw)
        self._move_to(self._start * pin.SE3(turn, np.array(position)))

    def _follow_slips(self, estimate: FramedEstimate) -> None:
        twist = estimate.stance.ground.item(TORQUE_Z) / self._biped.weight
        turn = self._slips.update(estimate.stance.time, twist, estimate.imu_heading)
        if turn:
            self._start = self._start * pin.SE3(pin.rpy.rpyToMatrix(0.0, 0.0, turn), np.zeros(3))
            self._move_to(self._start)

    def _publish_stance(self, estimate: FramedEstimate, sample: JointSample, fault: str) -> None:
        if fault != self._fault:
            self._fault = fault
            self._interlock.publish(String(data=fault))
            self.report("sensors", ERROR if fault else OK, fault or "no fault")
        stance = estimate.stance.placed_at(self._floor_place)
        self._stances.publish(StanceReport(stance, sample.position, fault))

    def _publish_poses(self, estimate: FramedEstimate) -> None:
        root = xyz_and_xyzw(self._stance_to_world, estimate.frames[ROOT])
        head = xyz_and_xyzw(self._stance_to_world, estimate.frames[HEAD])
        time = estimate.stance.time
        root_link = self._biped.robot.root_link
        twist = estimate.root_twist.tolist()
        self._odometries.publish(BodyMotion(time, WORLD, root_link, root, twist))
        frames = [(time, WORLD, root_link, root), (time, WORLD, self._biped.body.head, head)]
        self._tf.publish(Transforms(frames))

    def _publish_point(self, outlet: Outlet, point: Array) -> None:
        set_vector(self._point.point, self._to_world.act(np.array([*point, 0.0])))
        outlet.publish(self._point)

    def _publish_polygon(self, estimate: FramedEstimate) -> None:
        polygon = PolygonStamped(header=self._header)
        for corner in self._estimator.support(estimate):
            x, y, z = self._to_world.act(np.array([*corner, 0.0])).tolist()
            polygon.polygon.points.append(Point32(x=x, y=y, z=z))
        self._polygon.publish(polygon)

    def _publish_model(self, estimate: FramedEstimate, last: FramedEstimate) -> None:
        """Publish the model's mean ZMP since an earlier estimate."""
        now = estimate.stance
        before = last.stance
        rate = (estimate.momentum - last.momentum) / (now.time - before.time)
        outside = np.zeros(6)
        if abs(now.time - self._push.time) < PUSH_TIMEOUT_S:
            outside = self._to_world.inverse().dualAction @ self._push.values
        centre = (now.centre_of_mass + before.centre_of_mass) / 2
        self._publish_point(self._model_zmp, model_zmp(self._biped.mass, centre, rate, outside))


def _wrench(message: WrenchStamped) -> SensorReading:
    force = message.wrench.force
    torque = message.wrench.torque
    values = np.array([force.x, force.y, force.z, torque.x, torque.y, torque.z])
    return SensorReading(seconds(message.header.stamp), values)


def main() -> None:
    """Run the node."""
    spin(ZmpEstimator)
