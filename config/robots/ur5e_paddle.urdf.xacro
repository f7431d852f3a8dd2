<?xml version="1.0"?>
<!-- A Universal Robots UR5e with a paddle, on a rail if `rail` is true. The joints' names, zeros,
     offsets and limits, and the masses, are the maker's. Shapes and inertias are approximate. -->
<robot name="ur5e_paddle" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="rail" default="false"/>
  <xacro:include filename="paddle.xacro"/>
  <material name="blue"><color rgba="0.49 0.68 0.83 1"/></material>
  <material name="silver"><color rgba="0.72 0.73 0.75 1"/></material>
  <material name="graphite"><color rgba="0.25 0.26 0.28 1"/></material>
  <xacro:property name="along" value="${dict(x='0 1.5708 0', y='1.5708 0 0', z='0 0 0')}"/>

  <xacro:macro name="shape" params="at colour turn:='0 0 0' *geometry">
    <visual>
      <origin xyz="${at}" rpy="${turn}"/>
      <geometry><xacro:insert_block name="geometry"/></geometry>
      <material name="${colour}"/>
    </visual>
    <collision>
      <origin xyz="${at}" rpy="${turn}"/>
      <geometry><xacro:insert_block name="geometry"/></geometry>
    </collision>
  </xacro:macro>

  <xacro:macro name="tube" params="axis at radius length colour:=blue">
    <xacro:shape at="${at}" turn="${along[axis]}" colour="${colour}">
      <cylinder radius="${radius}" length="${length}"/>
    </xacro:shape>
  </xacro:macro>

  <xacro:macro name="tube_inertia" params="mass axis at radius length">
    <xacro:property name="across" value="${mass * (3 * radius**2 + length**2) / 12}"/>
    <inertial>
      <origin xyz="${at}" rpy="${along[axis]}"/>
      <mass value="${mass}"/>
      <inertia ixx="${across}" iyy="${across}" izz="${mass * radius**2 / 2}" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </xacro:macro>

  <xacro:macro name="hinge" params="name parent child at turn torque travel:=360">
    <joint name="${name}_joint" type="revolute">
      <parent link="${parent}_link"/>
      <child link="${child}_link"/>
      <origin xyz="${at}" rpy="${turn}"/>
      <axis xyz="0 0 1"/>
      <limit lower="${-radians(travel)}" upper="${radians(travel)}"
             velocity="${radians(180)}" effort="${torque}"/>
    </joint>
  </xacro:macro>

  <xacro:if value="$(arg rail)">
    <link name="rail">
      <xacro:tube_inertia mass="40" axis="y" at="0 0 0.04" radius="0.06" length="1.85"/>
      <xacro:shape at="0 0 0.04" colour="silver"><box size="0.14 1.85 0.08"/></xacro:shape>
    </link>
    <joint name="rail_joint" type="prismatic">
      <parent link="rail"/>
      <child link="base_link"/>
      <origin xyz="0 0 0.085"/>
      <axis xyz="0 1 0"/>
      <limit lower="-0.8" upper="0.8" velocity="2" effort="1000"/>
    </joint>
  </xacro:if>

  <link name="base_link">
    <xacro:tube_inertia mass="4" axis="z" at="0 0 0.05" radius="0.075" length="0.1"/>
    <xacro:tube axis="z" at="0 0 0.048" radius="0.075" length="0.096" colour="graphite"/>
  </link>

  <xacro:hinge name="shoulder_pan" parent="base" child="shoulder"
               at="0 0 0.1625" turn="0 0 ${pi}" torque="150"/>
  <link name="shoulder_link">
    <xacro:tube_inertia mass="3.761" axis="z" at="0 0 -0.026" radius="0.06" length="0.15"/>
    <xacro:tube axis="z" at="0 0 0.003" radius="0.06" length="0.13"/>
  </link>

  <xacro:hinge name="shoulder_lift" parent="shoulder" child="upper_arm"
               at="0 0 0" turn="${pi / 2} 0 0" torque="150"/>
  <link name="upper_arm_link">
    <xacro:tube_inertia mass="8.058" axis="x" at="-0.2125 0 0.113" radius="0.06" length="0.54"/>
    <xacro:tube axis="z" at="0 0 0.135" radius="0.06" length="0.14"/>
    <xacro:tube axis="x" at="-0.2125 0 0.138" radius="0.054" length="0.425" colour="silver"/>
    <xacro:tube axis="z" at="-0.425 0 0.135" radius="0.06" length="0.14"/>
  </link>

  <xacro:hinge name="elbow" parent="upper_arm" child="forearm"
               at="-0.425 0 0" turn="0 0 0" torque="150" travel="180"/>
  <link name="forearm_link">
    <xacro:tube_inertia mass="2.846" axis="x" at="-0.242 0 0.027" radius="0.05" length="0.45"/>
    <xacro:tube axis="z" at="0 0 0.012" radius="0.058" length="0.1" colour="graphite"/>
    <xacro:tube axis="x" at="-0.1961 0 0.007" radius="0.04" length="0.3922" colour="silver"/>
    <xacro:tube axis="z" at="-0.3922 0 0.015" radius="0.04" length="0.125"/>
  </link>

  <xacro:hinge name="wrist_1" parent="forearm" child="wrist_1"
               at="-0.3922 0 0.1333" turn="0 0 0" torque="28"/>
  <link name="wrist_1_link">
    <xacro:tube_inertia mass="1.37" axis="y" at="0 -0.016 0" radius="0.05" length="0.12"/>
    <xacro:tube axis="y" at="0 0 0" radius="0.04" length="0.11"/>
    <xacro:tube axis="z" at="0 0 -0.04" radius="0.038" length="0.03" colour="graphite"/>
  </link>

  <xacro:hinge name="wrist_2" parent="wrist_1" child="wrist_2"
               at="0 -0.0997 0" turn="${pi / 2} 0 0" torque="28"/>
  <link name="wrist_2_link">
    <xacro:tube_inertia mass="1.3" axis="y" at="0 0.016 0" radius="0.05" length="0.12"/>
    <xacro:tube axis="y" at="0 0 0" radius="0.04" length="0.11"/>
  </link>

  <xacro:hinge name="wrist_3" parent="wrist_2" child="wrist_3"
               at="0 0.0996 0" turn="${pi / 2} ${pi} ${pi}" torque="28"/>
  <link name="wrist_3_link">
    <xacro:tube_inertia mass="0.365" axis="z" at="0 0 -0.02" radius="0.038" length="0.044"/>
    <xacro:tube axis="z" at="0 0 -0.022" radius="0.038" length="0.044" colour="silver"/>
  </link>

  <xacro:paddle flange="wrist_3_link"/>
</robot>
