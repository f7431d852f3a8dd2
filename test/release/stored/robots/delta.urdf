<?xml version="1.0"?>
<!-- A delta haptic robot as its driver presents it: three slides. The paddle's face is at the
     slides' position, and their zero is the centre of the workspace. -->
<robot name="delta">
  <material name="frame"><color rgba="0.35 0.37 0.40 1"/></material>
  <material name="rubber"><color rgba="0.75 0.12 0.10 1"/></material>

  <link name="base">
    <visual>
      <origin xyz="0 0 -0.27"/>
      <geometry><cylinder radius="0.22" length="0.04"/></geometry>
      <material name="frame"/>
    </visual>
  </link>

  <joint name="fd_x" type="prismatic">
    <parent link="base"/>
    <child link="x_slide"/>
    <axis xyz="1 0 0"/>
    <limit lower="-0.16" upper="0.16" effort="12" velocity="2"/>
  </joint>
  <link name="x_slide">
    <inertial>
      <mass value="0.001"/>
      <inertia ixx="1e-6" ixy="0" ixz="0" iyy="1e-6" iyz="0" izz="1e-6"/>
    </inertial>
  </link>

  <joint name="fd_y" type="prismatic">
    <parent link="x_slide"/>
    <child link="y_slide"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.16" upper="0.16" effort="12" velocity="2"/>
  </joint>
  <link name="y_slide">
    <inertial>
      <mass value="0.001"/>
      <inertia ixx="1e-6" ixy="0" ixz="0" iyy="1e-6" iyz="0" izz="1e-6"/>
    </inertial>
  </link>

  <joint name="fd_z" type="prismatic">
    <parent link="y_slide"/>
    <child link="paddle"/>
    <axis xyz="0 0 1"/>
    <limit lower="-0.10" upper="0.10" effort="12" velocity="2"/>
  </joint>
  <link name="paddle">
    <inertial>
      <origin xyz="0 0 -0.03"/>
      <mass value="1.0"/>
      <inertia ixx="0.002" ixy="0" ixz="0" iyy="0.002" iyz="0" izz="0.003"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.004"/>
      <geometry><cylinder radius="0.075" length="0.008"/></geometry>
      <material name="rubber"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.038"/>
      <geometry><cylinder radius="0.025" length="0.06"/></geometry>
      <material name="frame"/>
    </visual>
  </link>
</robot>
