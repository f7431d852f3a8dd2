# KUKA LBR iiwa 14 with a parallel gripper, on a table.
format: 1
urdf: iiwa14.urdf.xacro
limits:
  acceleration: {"joint_a*": 8.0, finger_left: 4.0}
controllers:
  arm_controller: {type: trajectory, joints: ["joint_a*"]}
  gripper_controller: {type: position, joints: [finger_left]}
owners:
  arm_mover: ["joint_a*", finger_left]
home: {joint_a2: 0.5, joint_a4: -1.5, joint_a6: 1.1416, finger_left: 0.04}
frames:
  tool: {parent: gripper, xyz: [0, 0, 0.191]}
  marker: {parent: gripper, xyz: [-0.026, 0, 0.0375], rpy: [0, -1.5708, 0]}
gripper:
  joint: finger_left
  closed: 0.0
  open: 0.055
  stroke: 0.11
  finger_width: 0.02
  finger_reach: 0.004
arm:
  table_height: 0.0
  obstacles:
    wall: {centre: [-0.55, 0, 0.6], size: [0.1, 1.6, 1.2]}
simulation:
  armature: {"joint_a[12]": 3.0, "joint_a[34]": 1.3, "joint_a[567]": 0.3, finger_left: 2.0}
