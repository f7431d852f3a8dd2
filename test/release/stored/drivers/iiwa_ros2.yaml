# iiwa_ros2 with the robot iiwa14, whose joints have the same names. Not tried on hardware.
# Set interpolate_from_desired_state: true for iiwa_arm_controller in iiwa_controllers.yaml.
format: 1
topics:
  joint_states: /joint_states
  arm_controller/joint_trajectory: /iiwa_arm_controller/joint_trajectory
rates: {joint_states: 225}
simulation: {}
