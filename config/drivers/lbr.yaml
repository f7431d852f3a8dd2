# lbr_fri_ros2_stack, with the robot lbr_iiwa14, iiwa14 or iiwa14_paddle. Not tried on hardware.
# Set interpolate_from_desired_state: true for joint_trajectory_controller in lbr_controllers.yaml.
format: 1
topics:
  joint_states: /lbr/joint_states
  arm_controller/joint_trajectory: /lbr/joint_trajectory_controller/joint_trajectory
joints:  # for the robot iiwa14; the driver's own URDF has these names already
  joint_a1: lbr_A1
  joint_a2: lbr_A2
  joint_a3: lbr_A3
  joint_a4: lbr_A4
  joint_a5: lbr_A5
  joint_a6: lbr_A6
  joint_a7: lbr_A7
rates: {joint_states: 100}
# The driver smooths each command over 0.1 s, which cuts a path's corners by more at more speed.
parameters:
  arm_mover: {tracking: {pace: 0.5}}
  safety_guard: {driver_lag: 0.1}
  stroke_planner: {swing: {driver_lag: 0.1}}
simulation: {lag: 0.1, disconnects: true}
