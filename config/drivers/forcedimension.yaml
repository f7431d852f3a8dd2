# forcedimension_ros2, by the names in its source. Not tried on hardware.
format: 1
topics:
  joint_states: /fd/joint_states
  fd_controller/commands: /fd/fd_controller/commands
