# Written by `eyehand world`; see docs/gazebo.md.
controller_manager:
  ros__parameters:
    update_rate: 1000
    joint_state_broadcaster:
      type: joint_state_broadcaster/JointStateBroadcaster
    joint_trajectory_controller:
      type: joint_trajectory_controller/JointTrajectoryController
joint_state_broadcaster:
  ros__parameters:
    update_rate: 100
joint_trajectory_controller:
  ros__parameters:
    joints:
    - waist_yaw
    - waist_pitch
    - neck_yaw
    - neck_pitch
    - left_shoulder_pitch
    - left_shoulder_roll
    - left_shoulder_yaw
    - left_elbow
    - left_wrist_yaw
    - left_wrist_pitch
    - left_wrist_roll
    - right_shoulder_pitch
    - right_shoulder_roll
    - right_shoulder_yaw
    - right_elbow
    - right_wrist_yaw
    - right_wrist_pitch
    - right_wrist_roll
    - left_hip_yaw
    - left_hip_roll
    - left_hip_pitch
    - left_knee
    - left_ankle_pitch
    - left_ankle_roll
    - right_hip_yaw
    - right_hip_roll
    - right_hip_pitch
    - right_knee
    - right_ankle_pitch
    - right_ankle_roll
    command_interfaces:
    - position
    state_interfaces:
    - position
    - velocity
    interpolate_from_desired_state: true
