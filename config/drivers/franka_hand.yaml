# The Franka Hand on franka_gripper: driver:=franka,franka_hand. Not tried on hardware.
format: 1
topics:
  gripper/joint_states: /franka_gripper/joint_states
rates: {gripper/joint_states: 15}
parameters:
  gripper_adapter:
    action: /franka_gripper/gripper_action
    type: GripperCommand
    own_states: true
    preempts: false
  # A grasp fails if the fingers stop over 5 mm from their goal, the driver's default_grasp_epsilon.
  hanoi_sequencer: {policy: {squeeze: 0.004}}
simulation: {gripper_preempts: false}
