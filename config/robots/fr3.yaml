# Franka Research 3 with the Franka Hand, from the maker's package franka_description.
# The hand opens to 80 mm, which takes the toy's three smallest disks.
format: 1
urdf: package://franka_description/robots/fr3/fr3.urdf.xacro
xacro_arguments: {hand: true}
limits:
  acceleration: {"fr3_joint*": 7.5, fr3_finger_joint1: 4.0}  # the robot faults at 10 rad/s^2
  velocity: {fr3_finger_joint1: 0.05}
  effort: {fr3_finger_joint1: 40.0}
controllers:
  arm_controller: {type: trajectory, joints: ["fr3_joint*"]}
  gripper_controller: {type: position, joints: [fr3_finger_joint1]}
owners:
  arm_mover: ["fr3_joint*", fr3_finger_joint1]
home: {fr3_joint4: -2.1, fr3_joint6: 2.1, fr3_joint7: 0.7854, fr3_finger_joint1: 0.035}
frames:
  tool: {parent: fr3_hand, xyz: [0, 0, 0.1034]}
  marker: {parent: fr3_hand, xyz: [0.033, 0, 0.025], rpy: [0, 1.5708, 0]}
gripper:
  joint: fr3_finger_joint1
  closed: 0.0
  open: 0.04
  stroke: 0.08
  finger_width: 0.0175
  finger_reach: 0.0095
arm:
  grasp_tilts_deg: [50, 55]  # its fingers are shorter than the pegs
simulation:
  armature: {"fr3_joint[1234]": 0.6, "fr3_joint[567]": 0.2, fr3_finger_joint1: 4.0}
