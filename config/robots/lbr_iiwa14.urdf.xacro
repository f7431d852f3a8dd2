<?xml version="1.0"?>
<!-- The iiwa 14 as lbr_fri_ros2_stack describes it, with a Robotiq 2F-85 on its coupling. -->
<robot name="lbr_iiwa14" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="$(find lbr_description)/urdf/iiwa14/iiwa14.xacro"/>
  <xacro:include filename="$(find robotiq_description)/urdf/robotiq_2f_85_macro.urdf.xacro"/>
  <xacro:robotiq_gripper name="gripper" prefix="" parent="lbr_link_ee" include_ros2_control="false">
    <origin xyz="0 0 0.011" rpy="0 0 ${-pi / 2}"/>
  </xacro:robotiq_gripper>
</robot>
