# A Universal Robots UR5e that plays table tennis. The accelerations are an assumption.
# `eyehand robot place` found the base's pose and the home pose, in which the arm waits.
format: 1
urdf: ur5e_paddle.urdf.xacro
limits:
  acceleration: {"*": 14.0}
controllers:
  arm_controller: {type: trajectory, joints: ["*"]}
owners:
  stroke_planner: ["*"]
home:
  shoulder_pan_joint: -2.027
  shoulder_lift_joint: -3.099
  elbow_joint: -1.328
  wrist_1_joint: -1.666
  wrist_2_joint: 1.122
  wrist_3_joint: -0.083
table_tennis:
  stance: [-1.994, -0.343, 1.203]
  paddle: paddle
parameters:
  stroke_planner:
    swing: {speed_share: 0.98, effort_share: 0.95, follow_through: 0.1, recovery: 0.3,
            asked_share: 0.9}  # The rotors, which the URDF lacks, take torque too.
simulation:
  armature: {"shoulder_*": 2.0, elbow_joint: 1.5, "wrist_*": 0.3}
