# ros2_control's stock controllers and broadcasters. Copy this, and enter the names that your
# controller manager gives them. Relative names lie in the robot's namespace.
# Set interpolate_from_desired_state: true for each joint_trajectory_controller.
format: 1
topics:
  joint_states: joint_states
  # Each controller of the robot's profile: the humanoids' one, and the arms' two.
  joint_trajectory_controller/joint_trajectory: joint_trajectory_controller/joint_trajectory
  arm_controller/joint_trajectory: joint_trajectory_controller/joint_trajectory
  gripper_controller/commands: forward_position_controller/commands
  imu: imu_sensor_broadcaster/imu
  feet/left/wrench: left_force_torque_sensor_broadcaster/wrench
  feet/right/wrench: right_force_torque_sensor_broadcaster/wrench
  # robot_state_publisher hangs the head from the neck, and zmp_estimator hangs it from `world`.
  tf: eyehand/tf
joints: {}  # ours: the driver's, where they differ
simulation: {}
