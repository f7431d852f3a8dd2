<?xml version="1.0"?>
<!-- A Universal Robots arm with a Robotiq 2F-85 on its coupling, each as its maker describes it. -->
<robot name="ur5e" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="$(find ur_description)/urdf/ur.urdf.xacro"/>
  <xacro:include filename="$(find robotiq_description)/urdf/robotiq_2f_85_macro.urdf.xacro"/>
  <xacro:robotiq_gripper name="gripper" prefix="" parent="tool0" include_ros2_control="false">
    <origin xyz="0 0 0.011"/>
  </xacro:robotiq_gripper>
</robot>
