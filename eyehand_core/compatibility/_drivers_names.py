"""Names of the drivers, robots and Gazebo that have changed since the first release."""

MOVED: dict[str, str] = {
    "eyehand_core.markers:FARTHEST_MARKER": "eyehand_core.markers:FARTHEST_MARKER_M",
    "eyehand_core.nodes.gripper_adapter:ANSWER_TIME": "eyehand_core.nodes.gripper_adapter:ANSWER_TIME_S",
    "eyehand_core.nodes.gripper_adapter:STATE_LIFE": "eyehand_core.nodes.gripper_adapter:STATE_LIFE_S",
    "eyehand_core.nodes.transforms:KEPT_FOR": "eyehand_core.ros.transforms:KEPT_FOR_S",
    "eyehand_core.nodes.transforms:STAMP_TOLERANCE": "eyehand_core.ros.transforms:STAMP_TOLERANCE_S",
    "eyehand_sim.nodes.pacing:PROFILE_VARIABLES": "eyehand_core.dds:PROFILE_VARIABLES",
}
