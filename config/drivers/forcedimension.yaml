# forcedimension_ros2 with the robot delta, whose joints have the same names. Not tried on hardware.
# The driver has no watchdog: it keeps the last force that it was sent.
# It carries the paddle only if told its mass: in fd_description's config/fd.config.xacro, change
# effector_mass from -1 to the kilograms of the bare effector, which it logs, and the paddle together.
format: 1
topics:
  joint_states: /fd/joint_states
  fd_controller/commands: /fd/fd_controller/commands
rates: {joint_states: 1000}
simulation: {}
