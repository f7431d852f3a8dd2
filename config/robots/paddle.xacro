<?xml version="1.0"?>
<!-- A table-tennis paddle whose handle continues the z axis of a flange. The link `paddle` is at
     the blade's centre, `reach` from the flange, with x toward the tip and z out of a face. -->
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:macro name="paddle" params="flange offset:=0 reach:=0.25">
    <xacro:property name="handle" value="${reach - 0.077}"/>
    <joint name="paddle_mount" type="fixed">
      <parent link="${flange}"/>
      <child link="paddle_handle"/>
      <origin xyz="0 0 ${offset}"/>
    </joint>
    <link name="paddle_handle">
      <inertial>
        <origin xyz="0 0 ${handle / 2}"/>
        <mass value="0.15"/>
        <inertia ixx="4e-4" iyy="4e-4" izz="2e-5" ixy="0" ixz="0" iyz="0"/>
      </inertial>
      <visual>
        <origin xyz="0 0 ${handle / 2}"/>
        <geometry><cylinder radius="0.013" length="${handle + 0.01}"/></geometry>
        <material name="paddle_wood"><color rgba="0.78 0.62 0.4 1"/></material>
      </visual>
      <collision>
        <origin xyz="0 0 ${handle / 2}"/>
        <geometry><cylinder radius="0.013" length="${handle}"/></geometry>
      </collision>
    </link>
    <joint name="paddle_blade" type="fixed">
      <parent link="paddle_handle"/>
      <child link="paddle"/>
      <origin xyz="0 0 ${reach}" rpy="0 ${-pi / 2} 0"/>
    </joint>
    <link name="paddle">
      <inertial>
        <mass value="0.17"/>
        <inertia ixx="2.5e-4" iyy="2.5e-4" izz="4.8e-4" ixy="0" ixz="0" iyz="0"/>
      </inertial>
      <visual>
        <geometry><cylinder radius="0.075" length="0.01"/></geometry>
        <material name="paddle_rubber"><color rgba="0.75 0.08 0.08 1"/></material>
      </visual>
      <collision>
        <geometry><cylinder radius="0.075" length="0.01"/></geometry>
      </collision>
    </link>
  </xacro:macro>
</robot>
