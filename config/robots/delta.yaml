# The juggling robot: a force-controlled delta with a flat paddle. The joints and the controller are
# named as forcedimension_ros2 names them. docs/profiles.md explains `workspace` and `juggling`.
format: 1
urdf: delta.urdf

limits:
  acceleration: {"*": 15}

controllers:
  fd_controller: {type: effort, joints: [fd_x, fd_y, fd_z]}

owners:
  juggle_controller: [fd_x, fd_y, fd_z]

workspace:
  radius: 0.16
  height: 0.20
  force: 12
  mass: 1.0
  delay_ticks: 1

juggling:
  paddle_radius: 0.075
  ball_radius: 0.02
  restitution: 0.8

simulation:
  friction: {"*": 0.3}
  gravity_compensation: true
