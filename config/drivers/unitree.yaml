# A Unitree G1 with 29 joints, through unitree_ros2's unitree_hg messages: robot:=g1_stock.
# Not tried on hardware. docs/g1.md takes it from the gantry to the first stroke.
format: 1
topics:
  lowcmd: /lowcmd
  lowstate: /lowstate
parameters:
  unitree_bridge:
    # In the maker's order. Write "" for a motor that your robot lacks, and lock its joint.
    motors: [
      left_hip_pitch_joint, left_hip_roll_joint, left_hip_yaw_joint,
      left_knee_joint, left_ankle_pitch_joint, left_ankle_roll_joint,
      right_hip_pitch_joint, right_hip_roll_joint, right_hip_yaw_joint,
      right_knee_joint, right_ankle_pitch_joint, right_ankle_roll_joint,
      waist_yaw_joint, waist_roll_joint, waist_pitch_joint,
      left_shoulder_pitch_joint, left_shoulder_roll_joint, left_shoulder_yaw_joint, left_elbow_joint,
      left_wrist_roll_joint, left_wrist_pitch_joint, left_wrist_yaw_joint,
      right_shoulder_pitch_joint, right_shoulder_roll_joint, right_shoulder_yaw_joint, right_elbow_joint,
      right_wrist_roll_joint, right_wrist_pitch_joint, right_wrist_yaw_joint,
    ]
simulation: {unitree: true}
