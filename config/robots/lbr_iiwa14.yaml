# KUKA LBR iiwa 14 with a Robotiq 2F-85, from the packages lbr_description and robotiq_description.
format: 1
urdf: lbr_iiwa14.urdf.xacro
xacro_arguments: {mode: hardware}
limits:
  acceleration: {"*": 8.0}
controllers:
  arm_controller: {type: trajectory, joints: ["lbr_A*"]}
  gripper_controller: {type: position, joints: [robotiq_85_left_knuckle_joint]}
owners:
  arm_mover: ["lbr_A*", robotiq_85_left_knuckle_joint]
home: {lbr_A2: 0.5, lbr_A4: -1.5, lbr_A6: 1.1416, robotiq_85_left_knuckle_joint: 0.1}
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
  armature: {"lbr_A[12]": 3.0, "lbr_A[34]": 1.3, "lbr_A[567]": 0.3, "robotiq_*": 0.02}
