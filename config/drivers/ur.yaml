# Universal_Robots_ROS2_Driver on Jazzy or Kilted, with an e-Series or newer arm under its own joint
# names, such as ur5e and ur5e_paddle. Not tried on hardware.
# Set interpolate_from_desired_state: true for the controller in ur_controllers.yaml, and keep the
# pendant's speed slider at 100%.
format: 1
topics:
  joint_states: /joint_states
  # Releases after Kilted have only joint_trajectory_controller.
  arm_controller/joint_trajectory: /scaled_joint_trajectory_controller/joint_trajectory
rates: {joint_states: 500}  # 125 on a CB3
parameters:
  safety_guard: {driver_lag: 0.035}  # the driver's servoj looks 0.03 s ahead
  stroke_planner: {swing: {driver_lag: 0.035}}
simulation: {lag: 0.035}
