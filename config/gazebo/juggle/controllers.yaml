# Written by `eyehand world`; see docs/gazebo.md.
controller_manager:
  ros__parameters:
    update_rate: 1000
    joint_state_broadcaster:
      type: joint_state_broadcaster/JointStateBroadcaster
    fd_controller:
      type: forward_command_controller/ForwardCommandController
joint_state_broadcaster:
  ros__parameters:
    update_rate: 100
fd_controller:
  ros__parameters:
    joints:
    - fd_x
    - fd_y
    - fd_z
    interface_name: effort
