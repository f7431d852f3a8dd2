# A small humanoid after ISHURO: 853 mm, 6.84 kg, 22 joints, four force sensors under each sole.
format: 1
urdf: ishuro.urdf.xacro
floating_base: true

# The centre of mass stands over the soles' centre.
home:
  "*_hip_pitch": -0.40
  "*_knee": 0.80
  "*_ankle_pitch": -0.40
  left_shoulder_roll: 0.15
  right_shoulder_roll: -0.15
  "*_elbow": -0.4

limits:
  acceleration: {"*": 60}

controllers:
  joint_trajectory_controller: {type: trajectory, joints: ["*"]}

owners:
  stroke_planner: ["waist_*", "right_shoulder_*", right_elbow, "neck_*"]
  balance_controller: ["*_hip_*", "*_knee", "*_ankle_*", "left_shoulder_*", left_elbow]

feet:
  soles: [left_sole, right_sole]
  size: [0.137, 0.084]
  cells: [[0.0685, 0.042], [0.0685, -0.042], [-0.0685, 0.042], [-0.0685, -0.042]]
  force_range: 200

body:
  imu: trunk
  chest: trunk
  head: head
  ringing: [2.7, 5.0]
  damping: [0.35, 0.6]
  free_arm: {left_shoulder_pitch: [-1.0, 0.9], left_shoulder_roll: [0.1, 1.0]}

parameters:
  stroke_player:
    stroke: {link: right_hand, start: [-0.08, -0.18, -0.02], length: 0.16, speed: 0.6}
  balance_controller:
    zmp: {proportional: [-0.2, -0.1], integral: [2.0, 1.0], filter_time: 0.2, most_lean: 0.35}
    full: {zmp: 0.025, shift: 0.02, shift_time: 0.1, observer_bandwidth: 15, support: 0.7}
    stepping: {zmp: 0.03, shift: 0.01, shift_time: 0.08, observer_bandwidth: 10, support: 0.7}
    footing: {stiffness: [3.0e+4, 300, 230], bandwidth: [10, 10, 10], seek_speed: 0.03}
    catches: true
    catch: {shortest: 0.17, reach: 0.43, effort: 1.1, depth: 0.3, gain: 1.7, following: 0.25,
            observer_bandwidth: 85, unseen_give: 0.0, give_lag: 0.03, lift: 0.65, torque: 0.55}
    gait: {forward: 0.09, backward: 0.07, sideways: 0.06, gap: 0.018, lift: 0.016, crouch: 0.0,
           swing_time: 0.42, transfer_time: 0.16}
    impedance:
      left: {mass: [10, 10, 10, 0.3, 0.3, 0.3], damping: [4000, 4000, 8000, 30, 30, 30],
             stiffness: [4.0e+4, 4.0e+4, 8.0e+4, 300, 60, 300]}
      right: {mass: [10, 10, 10, 0.3, 0.3, 0.3], damping: [4000, 4000, 8000, 30, 15, 30],
              stiffness: [4.0e+4, 4.0e+4, 8.0e+4, 300, 240, 300]}
  balance_simulator: {shoulder: right_shoulder}

frames:
  right_hand: {parent: right_forearm, xyz: [0.0, 0.0, -0.15]}

# Each ankle servo gives about 400 Nm/rad.
simulation:
  armature: {"*": 0.01, "waist_*": 0.07, "*_hip_*": 0.07, "*_knee": 0.07, "*_ankle_*": 0.07}
  bandwidth_hz: 12
  damping_ratio: 1.5
