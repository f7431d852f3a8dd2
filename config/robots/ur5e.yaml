# Universal Robots UR5e with a Robotiq 2F-85, from the packages ur_description and
# robotiq_description. On hardware, add your arm's own calibration as the argument kinematics_params.
format: 1
urdf: ur5e.urdf.xacro
xacro_arguments: {name: ur5e, ur_type: ur5e}
limits:
  acceleration: {"*": 8.0}
  velocity: {"*": 2.0, "robotiq_*": 0.5}
controllers:
  arm_controller: {type: trajectory, joints: ["shoulder_*", elbow_joint, "wrist_*"]}
  gripper_controller: {type: position, joints: [robotiq_85_left_knuckle_joint]}
owners:
  arm_mover: ["shoulder_*", elbow_joint, "wrist_*", robotiq_85_left_knuckle_joint]
home:
  shoulder_pan_joint: -0.27
  shoulder_lift_joint: -1.55
  elbow_joint: 1.65
  wrist_1_joint: -1.6708
  wrist_2_joint: -1.5708
  wrist_3_joint: -0.27
  robotiq_85_left_knuckle_joint: 0.1
frames:
  tool: {parent: robotiq_85_base_link, xyz: [0, 0, 0.15], rpy: [0, 0, 1.5708]}
  marker: {parent: robotiq_85_base_link, xyz: [0, -0.039, 0.04], rpy: [1.5708, 0, 0]}
gripper:
  joint: robotiq_85_left_knuckle_joint
  # The fingers swing on a linkage. This line is within 1 mm of their gap from 30 to 80 mm.
  closed: 0.83
  open: 0.02
  stroke: 0.085
  finger_width: 0.027
  finger_reach: 0.012
arm:
  grasp_tilts_deg: [50, 55]  # its fingers are shorter than the pegs
simulation:
  armature: {"shoulder_*": 2.0, elbow_joint: 1.5, "wrist_*": 0.3, "robotiq_*": 0.02}
