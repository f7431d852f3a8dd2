"""The release's names in paddle_mpc, hanoi_planner and eyehand_core.hanoi that have changed."""

# fmt: off
MOVED: dict[str, str] = {
    "hanoi_planner.motion.arm:LIMIT_MARGIN": "hanoi_planner.motion.arm:LIMIT_MARGIN_RAD",
    "hanoi_planner.motion.arm:RELAXATION": "hanoi_planner.motion.arm:RELAXATION_PER_M",
    "hanoi_planner.motion.arm:SINGULAR_RATE": "hanoi_planner.motion.arm:SINGULAR_RAD_PER_M",
    "paddle_mpc.stroke.clearance:FAR": "paddle_mpc.stroke.clearance:FAR_M",
    "paddle_mpc.stroke.clearance:NEIGHBOURS": "paddle_mpc.stroke.clearance:NEIGHBOURING_JOINTS",
    "paddle_mpc.stroke.gaze:JOINT_ROOM": "paddle_mpc.stroke.gaze:JOINT_ROOM_RAD",
    "paddle_mpc.stroke.gaze:LAG": "paddle_mpc.stroke.gaze:LOOK_AHEAD_S",
    "paddle_mpc.stroke.gaze:SETTLING_TIME": "paddle_mpc.stroke.gaze:SETTLING_TIME_S",
}
