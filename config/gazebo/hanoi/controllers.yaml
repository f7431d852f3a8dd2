# Written by `eyehand world`; see docs/gazebo.md.
controller_manager:
  ros__parameters:
    update_rate: 1000
    joint_state_broadcaster:
      type: joint_state_broadcaster/JointStateBroadcaster
    arm_controller:
      type: joint_trajectory_controller/JointTrajectoryController
    gripper_controller:
      type: forward_command_controller/ForwardCommandController
joint_state_broadcaster:
  ros__parameters:
    update_rate: 100
arm_controller:
  ros__parameters:
    joints:
    - joint_a1
    - joint_a2
    - joint_a3
    - joint_a4
    - joint_a5
    - joint_a6
    - joint_a7
    command_interfaces:
    - position
    state_interfaces:
    - position
    - velocity
    interpolate_from_desired_state: true
gripper_controller:
  ros__parameters:
    joints:
    - finger_left
    interface_name: position
