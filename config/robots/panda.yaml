# Franka Emika Panda with its stock hand, from the package example-robot-data.
# The hand opens to 80 mm, which takes the toy's three smallest disks.
format: 1
urdf: package://example-robot-data/robots/panda_description/urdf/panda.urdf
limits:
  acceleration: {"panda_joint*": 7.5, panda_finger_joint1: 4.0}
  velocity: {panda_finger_joint1: 0.05}
  effort: {panda_finger_joint1: 40.0}
controllers:
  arm_controller: {type: trajectory, joints: ["panda_joint*"]}
  gripper_controller: {type: position, joints: [panda_finger_joint1]}
owners:
  arm_mover: ["panda_joint*", panda_finger_joint1]
home:
  panda_joint2: 0.0
  panda_joint4: -2.1
  panda_joint6: 2.1
  panda_joint7: 0.7854
  panda_finger_joint1: 0.035
frames:
  tool: {parent: panda_hand, xyz: [0, 0, 0.1034]}
  marker: {parent: panda_hand, xyz: [0.033, 0, 0.025], rpy: [0, 1.5708, 0]}
gripper:
  joint: panda_finger_joint1
  closed: 0.0
  open: 0.04
  stroke: 0.08
  finger_width: 0.0175
  finger_reach: 0.0095
arm:
  grasp_tilts_deg: [50, 55]  # its fingers are shorter than the pegs
simulation:
  armature: {"panda_joint[1234]": 0.6, "panda_joint[567]": 0.2, panda_finger_joint1: 4.0}
