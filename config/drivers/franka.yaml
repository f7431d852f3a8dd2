# franka_ros2 as franka_fr3_moveit_config starts it, with the robot fr3. Not tried on hardware.
# Set interpolate_from_desired_state: true for fr3_arm_controller in fr3_ros_controllers.yaml.
format: 1
topics:
  joint_states: /franka/joint_states  # /joint_states is a copy at 30 Hz
  arm_controller/joint_trajectory: /fr3_arm_controller/joint_trajectory
rates: {joint_states: 1000}
# That controller commands effort, from a spring of 50 to 600 Nm/rad, so the arm follows loosely.
parameters:
  arm_mover: {tracking: {pace: 0.5}}
  safety_guard: {following_tolerance: 0.06}
simulation: {}
