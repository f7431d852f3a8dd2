# A KUKA LBR iiwa 14 that plays table tennis. The accelerations are an assumption.
# `eyehand robot place` found the base's pose and the home pose, in which the arm waits.
format: 1
urdf: iiwa14.urdf.xacro
xacro_arguments: {paddle: true}
limits:
  acceleration: {"*": 8.0}
  position: {joint_a6: [-2.0, 2.0]}  # beyond, the wrist's approximate shapes meet
controllers:
  arm_controller: {type: trajectory, joints: ["*"]}
owners:
  stroke_planner: ["*"]
home:
  joint_a1: -1.803
  joint_a2: -1.474
  joint_a3: 2.538
  joint_a4: -1.052
  joint_a5: -0.215
  joint_a6: 0.985
  joint_a7: -1.856
table_tennis:
  stance: [-2.028, -0.281, 1.3]
  attitude: [-0.25, 0.515, -0.323]
  paddle: paddle
parameters:
  stroke_planner:
    swing: {speed_share: 0.98, effort_share: 0.95, follow_through: 0.1, recovery: 0.3,
            asked_share: 0.9}  # The rotors, which the URDF lacks, take torque too.
simulation:
  armature: {"joint_a[12]": 3.0, "joint_a[34]": 1.3, "joint_a[567]": 0.3}
