# forcedimension_ros2 with the robot delta, whose joints have the same names. Not tried on hardware.
# The driver has no watchdog: it keeps the last force that it was sent.
format: 1
topics:
  joint_states: /fd/joint_states
  fd_controller/commands: /fd/fd_controller/commands
rates: {joint_states: 1000}
simulation: {}
