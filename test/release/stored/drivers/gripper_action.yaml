# A gripper that is driven through an action, as by parallel_gripper_action_controller.
# Combine it with an arm's profile: driver:=lbr,gripper_action. Not tried on hardware.
format: 1
topics:
  gripper/joint_states: gripper/joint_states  # read only with own_states
parameters:
  gripper_adapter:
    action: gripper_controller/gripper_cmd
    type: ParallelGripperCommand  # or GripperCommand
    own_states: false  # true if the gripper's joint is not among the arm's joint states
simulation: {}
