# The Unitree G1 as it is sold, with 29 joints: no foot sensors, a fixed head, and motors that are
# sent their gains. It needs `pip install example-robot-data`. See docs/g1.md.
format: 1
urdf: package://example-robot-data/robots/g1_description/urdf/g1_29dof_rev_1_0.urdf
floating_base: true

frames:
  left_sole: {parent: left_ankle_roll_link, xyz: [0.035, 0, -0.035]}
  right_sole: {parent: right_ankle_roll_link, xyz: [0.035, 0, -0.035]}
  paddle: {parent: right_wrist_yaw_link, xyz: [0.15, 0.012, 0], rpy: [-1.5708, 0, 0]}
  head: {parent: torso_link, xyz: [0, 0, 0.30], rpy: [0, 0.15, 0]}

home:
  "*_hip_pitch_joint": -0.32
  "*_knee_joint": 0.70
  "*_ankle_pitch_joint": -0.38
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

# The rotors' inertias are assumptions.
motors:
  kp: {"*": 500, "*_wrist_*": 150}
  kd: {"*": 10, "*_ankle_*": 6, "*_shoulder_*": 8, "*_elbow_*": 8, "*_wrist_*": 2.5}
  payloads: {paddle: 0.17}
  inertia: &rotors
    "*": 0.004
    "*_hip_*": 0.010
    "*_hip_roll_joint": 0.025
    "*_knee_joint": 0.025
    "*_ankle_*": 0.007
    "waist_*": 0.007
    waist_yaw_joint: 0.010

feet:
  soles: [left_sole, right_sole]
  size: [0.18, 0.065]
  joint_torques: true
  force_range: 5000

body:
  imu: pelvis
  chest: torso_link
  head: head
  ringing: [0.85, 1.3]
  damping: [0.06, 0.08]
  free_arm: {left_shoulder_pitch_joint: [-0.2, 1.0], left_shoulder_roll_joint: [0.35, 1.0]}

parameters:
  balance_controller:
    # With footwork it only shifts and leans: its motors are too soft for steps without feedback.
    ready: {width: 0, crouch: 0.02, step: 0, lean: 1.2, tolerance: 1, most_share: 0.65}
    modifier: capture
    gait: {forward: 0.2, backward: 0.14, sideways: 0.1, turn: 0.45, lift: 0.035,
           swing_time: 0.4, transfer_time: 0.16}
    full: {tilt: 0.01, tilt_time: 0.1, observer_bandwidth: 15, support: 0.85,
           friction: 0.25, yaw_torque: 0.02}
  # On a floor with a friction of 0.6 its narrow soles turn at a twist of about 0.055 m.
  stroke_planner:
    swing: {zmp_shift: 0.16, twist: 0.056, tilt_cost: 0.025, twist_cost: 0.012, follow_through: 0.3,
            asked_share: 0.9,
            margin: 0.045,  # Its soft ankles let a stroke pitch the body by up to 0.07 rad,
            speed_share: 0.8}  # and its soft motors overshoot the commanded speed.
  safety_guard: {following_tolerance: 0.15}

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
  armature: *rotors
