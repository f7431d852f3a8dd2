# A Robotiq 2F on ros2_robotiq_gripper, for Jazzy or later: driver:=ur,robotiq. Not tried on hardware.
# Load its hardware and its two controllers into the arm's controller manager, so that its joint
# comes with the arm's. If that has a namespace, copy this and put it before the action's name.
format: 1
parameters:
  gripper_adapter:
    action: /robotiq_gripper_controller/gripper_cmd
    type: ParallelGripperCommand
simulation: {}
