"""A task's folder for Gazebo Harmonic: its world, and the YAML of ros_gz_bridge and ros2_control.

Nothing of ours runs inside that Gazebo. The world holds the robot and stock systems only, and the
bridge and the controllers give the topics that real drivers would.
"""

from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import mujoco
import numpy as np
import yaml

from eyehand_core.arrays import Array
from eyehand_core.camera import CameraModel, look_at, optical_frame
from eyehand_core.errors import InputError
from eyehand_core.geometry import WORLD
from eyehand_core.hanoi.profile import ArmProfile
from eyehand_core.hanoi.toy import load_toy
from eyehand_core.humanoid import SIDES, BodyProfile, Feet
from eyehand_core.poses import SavedPose
from eyehand_core.robot import Robot
from eyehand_core.robot.player import PlayerProfile
from eyehand_core.robot.state import TICK
from eyehand_sim.ball import RADIUS, TrueSurface
from eyehand_sim.cameras.rig import CameraSettings, load_rig
from eyehand_sim.gazebo import court, juggling, sdf
from eyehand_sim.gazebo.camera import SENSOR_TO_OPTICAL, camera_sensor
from eyehand_sim.gazebo.shapes import GEOM, UNSEEN, add, add_pose
from eyehand_sim.hanoi import scene as cell
from eyehand_sim.humanoid.sensors import GYRO_NOISE
from eyehand_sim.humanoid.soles import ORIGIN, Stand, add_humanoid
from eyehand_sim.juggling import balls, mocap
from eyehand_sim.mujoco_robot import robot_spec
from eyehand_sim.table_tennis import scene as hall
from eyehand_sim.table_tennis.bolted import add_bolted_arm, add_boxes
from eyehand_sim.table_tennis.court import NET_SURFACE, RUBBER, TABLE_SURFACE
from eyehand_sim.world import STEP, compile_room, empty_room, place

# The Hanoi cell as the built-in simulator sets it up by default, with heights from the table.
BOARD_DISTANCE_M = 0.58
HANOI_DISKS = 3
HANOI_EYE = (1.28, 0.0, 0.495)
HANOI_AIM = (0.58, 0.0, 0.145)
HANOI_FRAME_RATE_HZ = 10.0
# Where a table-tennis ball lies until it is struck, and half the side of the cube under it.
TEE = (1.5, 0.0, 1.15)
TEE_HALF_SIZE_M = 0.002
CONTROLLER_TYPES = {
    "trajectory": "joint_trajectory_controller/JointTrajectoryController",
    "position": "forward_command_controller/ForwardCommandController",
    "effort": "forward_command_controller/ForwardCommandController",
}
BRIDGED_TYPES = {
    "Clock": "rosgraph_msgs/msg/Clock",
    "Image": "sensor_msgs/msg/Image",
    "CameraInfo": "sensor_msgs/msg/CameraInfo",
    "IMU": "sensor_msgs/msg/Imu",
    "Wrench": "geometry_msgs/msg/WrenchStamped",
    "Pose": "geometry_msgs/msg/PoseStamped",
}


def write_folder(task: str, robot: Robot, folder: Path) -> None:
    """Fill an empty folder. The robot's masses are those of seed 0."""
    rig = _Rig(robot, folder)
    builders = {
        "table-tennis": rig.table_tennis,
        "balance": rig.balance,
        "juggle": rig.juggle,
        "hanoi": rig.hanoi,
    }
    builders[task]()
    (folder / "world.sdf").write_text(sdf.to_text(rig.world), encoding="utf-8")
    _write_yaml(folder / "bridge.yaml", rig.bridge)
    _write_yaml(folder / "controllers.yaml", controllers(robot))


def controllers(robot: Robot) -> dict[str, Any]:
    """Return the controller manager's and the controllers' parameters."""
    broadcaster = {"type": "joint_state_broadcaster/JointStateBroadcaster"}
    manager = {"update_rate": round(1 / STEP), "joint_state_broadcaster": broadcaster}
    nodes = {
        "controller_manager": manager,
        "joint_state_broadcaster": {"update_rate": round(1 / TICK)},
    }
    for name, controller in robot.controllers.items():
        manager[name] = {"type": CONTROLLER_TYPES[controller.type]}
        values: dict[str, Any] = {"joints": list(controller.joints)}
        if controller.type == "trajectory":
            values["command_interfaces"] = ["position"]
            values["state_interfaces"] = ["position", "velocity"]
            values["interpolate_from_desired_state"] = True
        else:
            values["interface_name"] = controller.type
        nodes[name] = values
    return {name: {"ros__parameters": values} for name, values in nodes.items()}


class _Rig:
    """Each public method builds one task's `world` and `bridge`."""

    def __init__(self, robot: Robot, folder: Path) -> None:
        self._robot = robot
        self._folder = folder
        self._room = empty_room()
        self._random = np.random.default_rng(0)
        systems = ("user-commands", "scene-broadcaster", "apply-link-wrench", "forcetorque", "imu")
        self.world = sdf.new_world(*systems, real_time_factor=1.0)
        self.bridge: list[dict[str, str]] = []
        self._bridge("Clock", "/clock")

    def balance(self) -> None:
        self._stand(ORIGIN)
        self._write_models({})
        self._add_balance_sensors()

    def table_tennis(self) -> None:
        room = self._room
        player = self._robot.section("table_tennis", PlayerProfile)
        standing = self._robot.profile.floating_base
        _, _, platform_height = player.stance
        if not standing:
            add_bolted_arm(room, self._robot, self._random, np.eye(4))
        elif platform_height > 0:
            hall.add_platform(room, "platform", player.stance)
            self._stand(Stand(player.stance, 0.0, "platform"))
        else:
            self._stand(Stand(player.stance))
        add_boxes(room, player.obstacles, np.eye(4))
        blade = (player.paddle_radius, player.paddle_thickness)
        paddle = room.body(self._robot.link(player.paddle))
        if not paddle.geoms:
            hall.add_paddle(paddle, *blade)
        hall.add_court(room, "orange")
        court.add_faces(room, {player.paddle: blade})
        under = np.subtract(TEE, (0, 0, RADIUS + TEE_HALF_SIZE_M))
        room.worldbody.add_geom(
            name="tee", type=GEOM.mjGEOM_BOX, size=[TEE_HALF_SIZE_M] * 3, pos=under, **UNSEEN
        )
        faces = court.constant_surfaces([TABLE_SURFACE, NET_SURFACE, RUBBER])
        surfaces = {f"face_{index}": surface for index, surface in enumerate(faces)}
        self._write_models(surfaces | {"tee": TrueSurface(0, 0, 0, 0), "ball": court.NEUTRAL_BALL})
        if standing:
            self._add_balance_sensors()
        sdf.add_rendering(self.world)
        settings = CameraSettings() if player.head else CameraSettings(pairs=("hung",))
        (self._folder / "cameras").mkdir()
        for camera in load_rig(settings):
            pose = camera.camera_to_parent
            frame = optical_frame(camera.name)
            self._add_camera(camera.name, camera.model, camera.parent, pose, settings.rate)
            saved = SavedPose.of(pose, camera.parent, frame, 0.0)
            (self._folder / "cameras" / f"{frame}.yaml").write_text(saved.text())

    def juggle(self) -> None:
        room = self._room
        room.geom("floor").pos = (0.0, 0.0, balls.FLOOR)
        place(room, robot_spec(self._robot, self._random))
        juggling.add_face(room.joints[-1].parent, balls.PADDLE_RADIUS, tilting=False)
        ball = room.worldbody.add_body(name="ball", mocap=True)
        ball.add_geom(name="ball", size=[RADIUS, 0, 0], contype=0, conaffinity=0)
        surfaces = {juggling.FACE: juggling.against_ball(balls.PADDLE), "ball": juggling.BALL}
        self._write_models(surfaces, tracked=True)
        self._bridge("Pose", "/markers", "/model/ball/pose")
        # Gazebo gives the ball's true position, so the markers' frame is the world itself.
        frame = {"frame": mocap.FRAME, "translation": [0.0] * 3, "xyzw": [0.0, 0.0, 0.0, 1.0]}
        _write_yaml(self._folder / "markers.yaml", frame | {"residual": 0.0})

    def hanoi(self) -> None:
        robot = self._robot
        toy = load_toy("pegs")
        board_place = (BOARD_DISTANCE_M, 0, 0)
        self._room = cell.hanoi_cell(robot, toy, HANOI_DISKS, board_place, self._random)
        board = self._room.body("board").pos + np.array([0, 0, toy.disk_thickness / 2])
        for level, disk in enumerate(reversed(range(HANOI_DISKS))):
            self._room.body(cell.disk_name(disk)).pos = board + toy.seat("A", level)
        self._write_models({})
        sdf.add_rendering(self.world)
        table = np.array([0, 0, robot.section("arm", ArmProfile).table_height])
        pose = look_at(table + HANOI_EYE, table + HANOI_AIM)
        self._add_camera("camera", cell.LENS, WORLD, pose, HANOI_FRAME_RATE_HZ)

    def _stand(self, stand: Stand) -> None:
        """Add the humanoid on rigid soles: DART's own springs are wrong where there is contact."""
        if not self._robot.section("feet", Feet).sensors:
            raise InputError(
                f"{self._robot.path}: Harmonic needs a force-torque sensor in each foot"
            )
        add_humanoid(self._room, self._robot, self._random, stand)
        for side in SIDES:
            for joint in self._room.body(f"{side}_pad").joints:
                self._room.delete(joint)

    def _write_models(self, surfaces: dict[str, TrueSurface], *, tracked: bool = False) -> None:
        """Add every model to the world, but for a ball, which gets a file to be spawned from."""
        model, _ = compile_room(self._room, self._robot.path)
        if self._room.body("board"):
            cell.roughen_fingers(self._robot, model)
        ball = [model.body("ball").id] if "ball" in surfaces else []
        model.body_pos[ball] = 0.0
        bounces = sdf.Bounces(ball, {model.geom(name).id: each for name, each in surfaces.items()})
        scene = sdf.SdfWriter(model, self._folder, bounces)
        self._scene = scene
        for root in np.unique(model.body_rootid).tolist():
            element = scene.add_physical(self.world, root, drawn=True)
            if scene.name(root) == self._robot.root_link:
                self._model = element
                self._add_ros2_control(model)
            elif root in ball:
                self.world.remove(element)
                if tracked:
                    _add_tracking(element)
                (self._folder / "ball.sdf").write_text(sdf.to_text(element), encoding="utf-8")

    def _add_ros2_control(self, model: mujoco.MjModel) -> None:
        """Name the robot's model, and give it the plugin and the limits that its drives keep."""
        robot = self._robot
        self._model.set("name", robot.name)
        for name in (*robot.joints, *robot.mimics):
            joint = self._model.find(f"joint[@name='{name}']")
            if joint is None:
                raise InputError(
                    f"{robot.path}: Harmonic needs the joint {name} and its link to differ in name"
                )
            (driven,) = robot.indices([robot.mimics[name].leader if name in robot.mimics else name])
            [axis] = joint.findall("axis")
            limit = next(axis.iter("limit")) if model.joint(name).limited else add(axis, "limit")
            add(limit, "effort", robot.limits.effort[driven])
            add(limit, "velocity", robot.limits.velocity[driven])
        plugin = {
            "filename": "libgz_ros2_control-system.so",
            "name": "gz_ros2_control::GazeboSimROS2ControlPlugin",
        }
        # The launch thins `/clock` for our nodes. The controllers need the time of every step.
        content = {"parameters": "controllers.yaml", "ros": {"remapping": "/clock:=/gazebo/clock"}}
        add(self._model, "plugin", content, **plugin)

    def _add_balance_sensors(self) -> None:
        robot = self._robot
        for side, link in zip(SIDES, robot.section("feet", Feet).sensors or (), strict=True):
            self._add_foot_sensor(side, link)
        rates = {axis: {"noise": {"stddev": GYRO_NOISE}} for axis in "xyz"}
        link = robot.link(robot.section("body", BodyProfile).imu)
        content = {"topic": "/imu", "update_rate": 1 / TICK, "always_on": True, "gz_frame_id": link}
        content["imu"] = {"angular_velocity": rates}
        sensor = self._mount(link, np.eye(4), content, name="imu", kind="imu")
        for noise in sensor.iter("noise"):
            noise.set("type", "gaussian")
        self._bridge("IMU", "/imu")

    def _add_foot_sensor(self, side: str, link: str) -> None:
        """Move a sole's force-torque sensor to the URDF's link, and bridge it."""
        scene = self._scene
        topic = f"/feet/{side}/wrench"
        [joint] = self._model.findall(f"joint[@name='{side}_pad_skin_joint']")
        [sensor] = joint.findall("sensor")
        # Gazebo gives the torque about the joint's origin, so that goes where the sensor is.
        add_pose(joint, scene.pose(scene.model.body(link).id, scene.model.body(f"{side}_pad").id))
        for path, text in {"force_torque/frame": "sensor", "topic": topic}.items():
            [element] = sensor.findall(path)
            element.text = text
        add(sensor, "gz_frame_id", link)
        self._bridge("Wrench", topic)

    def _add_camera(
        self, name: str, lens: CameraModel, parent: str, pose: Array, rate: float
    ) -> None:
        focal, _, _, _ = lens.pinhole
        content = camera_sensor(f"/{name}/image_raw", lens.width, lens.height, focal, rate)
        content["gz_frame_id"] = optical_frame(name)
        turned = pose.copy()
        turned[:3, :3] = pose[:3, :3] @ SENSOR_TO_OPTICAL
        self._mount(parent, turned, content, name.replace("/", "_"), "camera")
        self._bridge("Image", f"/{name}/image_raw")
        self._bridge("CameraInfo", f"/{name}/camera_info")

    def _mount(
        self, link: str, pose: Array, content: dict[str, Any], name: str, kind: str
    ) -> Element:
        """Add a sensor at a pose on one of the URDF's links, or in `world`."""
        scene = self._scene
        body = scene.model.body(link).id
        merged = scene.link_of[body]
        element = self.world.findall(f"model/link[@name='{scene.name(merged)}']")[0]
        sensor = add(element, "sensor", content, name=name, type=kind)
        add_pose(sensor, scene.pose(body, merged) @ pose)
        return sensor

    def _bridge(self, kind: str, topic: str, source: str = "") -> None:
        names = {"ros_topic_name": topic, "gz_topic_name": source or topic}
        types = {"ros_type_name": BRIDGED_TYPES[kind], "gz_type_name": f"gz.msgs.{kind}"}
        self.bridge.append(names | types | {"direction": "GZ_TO_ROS"})


def _add_tracking(ball: Element) -> None:
    """Publish the ball's pose. Gazebo's list of poses has no stamp, so it is a single one."""
    options = {
        "publish_link_pose": False,
        "publish_model_pose": True,
        "publish_nested_model_pose": True,
        "update_frequency": 1 / mocap.PERIOD,
    }
    add(ball, "plugin", options, **sdf.system("pose-publisher"))


def _write_yaml(path: Path, content: Any) -> None:
    text = yaml.safe_dump(content, sort_keys=False, default_flow_style=False)
    path.write_text(f"# Written by `eyehand world`; see docs/gazebo.md.\n{text}", encoding="utf-8")
