# A Universal Robots UR5e on a rail along the end line. The rail and the accelerations are assumptions.
# `eyehand robot place` found the base's pose and the home pose, in which the arm waits.
format: 1
urdf: ur5e_paddle.urdf.xacro
xacro_arguments: {rail: true}
limits:
  acceleration: {"*": 14.0, rail_joint: 10.0}
controllers:
  arm_controller: {type: trajectory, joints: ["*"]}
owners:
  stroke_planner: ["*"]
home:
  rail_joint: -0.25
  shoulder_pan_joint: -2.202
  shoulder_lift_joint: -2.521
  elbow_joint: -2.072
  wrist_1_joint: -0.868
  wrist_2_joint: 1.11
  wrist_3_joint: -0.448
table_tennis:
  stance: [-1.982, 0.0, 1.049]
  paddle: paddle
parameters:
  stroke_planner:
    swing: {speed_share: 0.98, effort_share: 0.95, follow_through: 0.1, recovery: 0.3,
            asked_share: 0.9}  # The rotors, which the URDF lacks, take torque too.
simulation:
  armature: {"shoulder_*": 2.0, elbow_joint: 1.5, "wrist_*": 0.3, rail_joint: 10.0}
