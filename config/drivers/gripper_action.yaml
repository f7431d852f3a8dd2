# A gripper that is driven through an action, as by parallel_gripper_action_controller.
# Combine it with an arm's profile: driver:=lbr,gripper_action. Not tried on hardware.
format: 1
parameters:
  gripper_adapter:
    action: gripper_controller/gripper_cmd
    type: ParallelGripperCommand  # or GripperCommand
    # joint_states: /gripper/joint_states  # if the arm's joint states lack the gripper's joint
simulation: {}
