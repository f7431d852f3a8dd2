# The table-tennis humanoid with the paddle in its left hand: the mirror image of humanoid.yaml.
# The arms change roles, and each sideways angle and the stance's y change sign.
format: 1
urdf: ../config/robots/humanoid.urdf.xacro
xacro_arguments: {hand: left}
floating_base: true

home:
  "*_hip_pitch": -0.28
  "*_knee": 0.60
  "*_ankle_pitch": -0.32
  right_shoulder_pitch: 0.15
  right_shoulder_roll: -0.3
  right_elbow: -0.9
  left_shoulder_pitch: 0.35
  left_shoulder_roll: 0.45
  left_elbow: -1.9

limits:
  acceleration: {"*": 130, "*_wrist_*": 250, "waist_*": 65, "*_hip_*": 100, "*_knee": 100, "*_ankle_*": 100}

controllers:
  joint_trajectory_controller: {type: trajectory, joints: ["*"]}

owners:
  stroke_planner: ["waist_*", "left_shoulder_*", left_elbow, "left_wrist_*", "neck_*"]
  balance_controller: ["*_hip_*", "*_knee", "*_ankle_*", "right_shoulder_*", right_elbow, "right_wrist_*"]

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
  free_arm: {right_shoulder_pitch: [-0.18, 1.0], right_shoulder_roll: [-1.0, -0.2]}

flex: {ringing: [1.4, 1.6], damping: [0.08, 0.10]}

parameters:
  balance_controller:
    catches: true
    fast_gait: {forward: 0.251, backward: 0.2, sideways: 0.402, turn: 0.4, lift: 0.025, crouch: 0.08,
                swing_time: 0.33, transfer_time: 0.05}
  balance_simulator: {shoulder: left_shoulder, push: {height: 1.33}}
  walk_simulator: {push: {height: 1.33}}

table_tennis:
  stance: [-1.78, -0.10, 0.0]
  paddle: paddle
  head: head
  cup: cup
  ready: {left_shoulder_pitch: -0.05, left_shoulder_roll: 0.6, left_shoulder_yaw: -0.05, left_elbow: -1.65, left_wrist_pitch: 0.1, left_wrist_roll: -0.3}
  footwork_pose: {right_elbow: -2.0, left_shoulder_pitch: -0.4, left_shoulder_roll: 0.5, left_shoulder_yaw: -0.25, left_elbow: -1.7}

simulation:
  armature: {"*": 0.15, "*_wrist_*": 0.03, "neck_*": 0.03, "waist_*": 0.8, "*_hip_*": 1.2, "*_knee": 1.2, "*_ankle_*": 1.0}
