# The table-tennis humanoid: 165 cm, 58 kg, 30 joints. docs/profiles.md explains each section.
format: 1
urdf: humanoid.urdf.xacro
floating_base: true

home:
  "*_hip_pitch": -0.28
  "*_knee": 0.60
  "*_ankle_pitch": -0.32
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

feet:
  soles: [left_sole, right_sole]
  size: [0.24, 0.14]
  sensors: [left_foot, right_foot]
  force_range: 2500
  torque_range: 250

body:
  imu: pelvis
  chest: chest
  head: head
  ringing: [1.5, 1.5]
  damping: [0.09, 0.09]
  # Swung further forward while the waist bows, the hand would reach the table.
  free_arm: {left_shoulder_pitch: [-0.18, 1.0], left_shoulder_roll: [0.2, 1.0]}

flex: {ringing: [1.4, 1.6], damping: [0.08, 0.10]}

parameters:
  balance_controller:
    catches: true
    fast_gait: {forward: 0.251, backward: 0.2, sideways: 0.402, turn: 0.4, lift: 0.025, crouch: 0.08,
                swing_time: 0.33, transfer_time: 0.05}
  stroke_planner: {swing: {wide_stance: 1.15}}
  balance_simulator: {shoulder: right_shoulder, push: {height: 1.33}}
  walk_simulator: {push: {height: 1.33}}

table_tennis:
  stance: [-1.78, 0.10, 0.0]
  paddle: paddle
  head: head
  cup: cup
  ready: {right_shoulder_pitch: -0.05, right_shoulder_roll: -0.6, right_shoulder_yaw: 0.05, right_elbow: -1.65, right_wrist_pitch: 0.1, right_wrist_roll: 0.3}
  footwork_pose: {left_elbow: -2.0, right_shoulder_pitch: -0.4, right_shoulder_roll: -0.5, right_shoulder_yaw: 0.25, right_elbow: -1.7}

simulation:
  armature: {"*": 0.15, "*_wrist_*": 0.03, "neck_*": 0.03, "waist_*": 0.8, "*_hip_*": 1.2, "*_knee": 1.2, "*_ankle_*": 1.0}
