# The Unitree G1, from its public URDF: pip install example-robot-data. docs/profiles.md explains
# the keys. The drives' inertias, the foot sensors and the flex are assumptions.
format: 1
urdf: package://example-robot-data/robots/g1_description/urdf/g1_29dof_rev_1_0.urdf
floating_base: true

frames:
  left_sole: {parent: left_ankle_roll_link, xyz: [0.035, 0, -0.035]}
  right_sole: {parent: right_ankle_roll_link, xyz: [0.035, 0, -0.035]}
  paddle: {parent: right_wrist_yaw_link, xyz: [0.15, 0.012, 0], rpy: [-1.5708, 0, 0]}
  head: {parent: torso_link, xyz: [0, 0, 0.30], rpy: [0, 0.15, 0]}

home:
  "*_hip_pitch_joint": -0.30
  "*_knee_joint": 0.60
  "*_ankle_pitch_joint": -0.30
  left_shoulder_pitch_joint: 0.3
  left_shoulder_roll_joint: 0.5
  left_elbow_joint: 0.1  # A hanging hand meets the hip as the waist rolls, or the table.
  right_shoulder_roll_joint: -0.5
  right_elbow_joint: 0.2

limits:
  acceleration: {"*": 150}
  # The URDF gives the motors' top speeds, of up to 37 rad/s.
  velocity: {"*": 12, "waist_*": 6, "*_hip_*": 8, "*_knee_*": 8, "*_ankle_*": 8}

controllers:
  joint_trajectory_controller: {type: trajectory, joints: ["*"]}

owners:
  stroke_planner: ["waist_*", "right_shoulder_*", right_elbow_joint, "right_wrist_*"]
  balance_controller: ["*_hip_*", "*_knee_*", "*_ankle_*", "left_shoulder_*", left_elbow_joint, "left_wrist_*"]

feet:
  soles: [left_sole, right_sole]
  size: [0.18, 0.065]
  sensors: [left_ankle_roll_link, right_ankle_roll_link]
  force_range: 1500
  torque_range: 100

body:
  imu: pelvis
  chest: torso_link
  head: head
  ringing: [1.5, 1.5]
  damping: [0.09, 0.09]
  free_arm: {left_shoulder_pitch_joint: [-0.2, 1.0], left_shoulder_roll_joint: [0.35, 1.0]}

flex: {ringing: [1.4, 1.6], damping: [0.08, 0.10]}

parameters:
  balance_controller:
    modifier: capture
    gait: {forward: 0.2, backward: 0.14, sideways: 0.1, turn: 0.45, lift: 0.035,
           swing_time: 0.4, transfer_time: 0.16}
    footing: {stiffness: [5.7e+4, 165, 940]}
  # At the full bounds its joints lag or overshoot, and its narrow soles turn.
  stroke_planner: {swing: {asked_share: 0.75}}

table_tennis:
  stance: [-1.72, 0.05, 0.22]
  practice_speeds: [4.5, 6.5]  # Its short arm misses half of the launcher's usual shots.
  paddle: paddle
  head: head
  ready:
    right_shoulder_pitch_joint: -0.45
    right_shoulder_roll_joint: -0.8
    right_shoulder_yaw_joint: 0.35
    right_elbow_joint: 0.25
    right_wrist_roll_joint: 0.2
    right_wrist_yaw_joint: 0.8

simulation:
  armature: {"*": 0.05, "*_wrist_*": 0.01, "waist_*": 0.3, "*_hip_*": 0.5, "*_knee_*": 0.5, "*_ankle_*": 0.5}
