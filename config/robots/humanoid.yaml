# The table-tennis humanoid: 165 cm, 58 kg, 30 joints. docs/robots.md explains each section.
format: 1
urdf: humanoid.urdf.xacro
floating_base: true

home:
  "*_hip_pitch": -0.30
  "*_knee": 0.60
  "*_ankle_pitch": -0.30
  left_shoulder_pitch: 0.15
  left_shoulder_roll: 0.30
  left_elbow: -0.9
  right_shoulder_pitch: 0.35
  right_shoulder_roll: -0.45
  right_elbow: -1.9

limits:
  acceleration: {"*": 130, "*_wrist_*": 250, "waist_*": 65, "*_hip_*": 100, "*_knee": 100, "*_ankle_*": 100}

controllers:
  joint_trajectory_controller: {type: trajectory, joints: ["*"]}

owners:
  stroke_planner: ["waist_*", "right_shoulder_*", right_elbow, "right_wrist_*", "neck_*"]
  balance_controller: ["*_hip_*", "*_knee", "*_ankle_*", "left_shoulder_*", left_elbow, "left_wrist_*"]

table_tennis:
  stance: [-1.80, 0.15, 0.0]
  paddle: paddle
  head: head
  cup: cup

simulation:
  armature: {"*": 0.15, "*_wrist_*": 0.03, "neck_*": 0.03, "waist_*": 0.8, "*_hip_*": 0.8, "*_knee": 0.8, "*_ankle_*": 0.4}
