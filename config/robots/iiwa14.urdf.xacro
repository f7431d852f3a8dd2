<?xml version="1.0"?>
<!-- KUKA LBR iiwa 14 with a long-fingered parallel gripper, or with a paddle. Link offsets and joint
     limits are the maker's. Shapes and masses are approximate: a link is a tube and a ball. -->
<robot name="iiwa14" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <material name="orange"><color rgba="0.85 0.47 0.2 1"/></material>
  <material name="silver"><color rgba="0.72 0.73 0.75 1"/></material>
  <material name="graphite"><color rgba="0.25 0.26 0.28 1"/></material>

  <xacro:macro name="shape" params="z colour y:=0 *geometry">
    <visual>
      <origin xyz="0 ${y} ${z}"/>
      <geometry><xacro:insert_block name="geometry"/></geometry>
      <material name="${colour}"/>
    </visual>
    <collision>
      <origin xyz="0 ${y} ${z}"/>
      <geometry><xacro:insert_block name="geometry"/></geometry>
    </collision>
  </xacro:macro>

  <xacro:macro name="tube_inertia" params="mass radius length">
    <xacro:property name="across" value="${mass * (3 * radius**2 + length**2) / 12}"/>
    <inertial>
      <origin xyz="0 0 ${length / 2}"/>
      <mass value="${mass}"/>
      <inertia ixx="${across}" iyy="${across}" izz="${mass * radius**2 / 2}" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </xacro:macro>

  <!-- Joint n, `offset` above the joint before it, and the link that it turns. -->
  <xacro:macro name="axis" params="n offset about travel speed torque mass radius length ball:=0">
    <joint name="joint_a${n}" type="revolute">
      <parent link="link_${n - 1}"/>
      <child link="link_${n}"/>
      <origin xyz="0 0 ${offset}"/>
      <axis xyz="${about}"/>
      <limit lower="${-radians(travel)}" upper="${radians(travel)}"
             velocity="${radians(speed)}" effort="${torque}"/>
    </joint>
    <link name="link_${n}">
      <xacro:tube_inertia mass="${mass}" radius="${radius}" length="${length}"/>
      <xacro:shape z="${length / 2}" colour="silver">
        <cylinder radius="${radius}" length="${length}"/>
      </xacro:shape>
      <xacro:if value="${ball > 0}">
        <xacro:shape z="0" colour="orange"><sphere radius="${ball}"/></xacro:shape>
      </xacro:if>
    </link>
  </xacro:macro>

  <link name="link_0">
    <xacro:tube_inertia mass="5" radius="0.11" length="0.1575"/>
    <xacro:shape z="0.07875" colour="graphite"><cylinder radius="0.11" length="0.1575"/></xacro:shape>
  </link>
  <xacro:axis n="1" offset="0.1575" about="0 0 1" travel="170" speed="85" torque="320"
              mass="5.8" radius="0.08" length="0.2025"/>
  <xacro:axis n="2" offset="0.2025" about="0 1 0" travel="120" speed="85" torque="320"
              mass="6.3" radius="0.072" length="0.2045" ball="0.1"/>
  <xacro:axis n="3" offset="0.2045" about="0 0 1" travel="170" speed="100" torque="176"
              mass="3.5" radius="0.068" length="0.2155"/>
  <xacro:axis n="4" offset="0.2155" about="0 -1 0" travel="120" speed="75" torque="176"
              mass="3.5" radius="0.066" length="0.1845" ball="0.088"/>
  <xacro:axis n="5" offset="0.1845" about="0 0 1" travel="170" speed="130" torque="110"
              mass="3.5" radius="0.05" length="0.2155"/>
  <xacro:axis n="6" offset="0.2155" about="0 1 0" travel="120" speed="135" torque="40"
              mass="1.8" radius="0.055" length="0.081" ball="0.075"/>
  <xacro:axis n="7" offset="0.081" about="0 0 1" travel="175" speed="135" torque="40"
              mass="1.2" radius="0.045" length="0.045"/>

  <xacro:arg name="paddle" default="false"/>
  <xacro:if value="$(arg paddle)">
    <xacro:include filename="paddle.xacro"/>
    <xacro:paddle flange="link_7" offset="0.045"/>
  </xacro:if>
  <xacro:unless value="$(arg paddle)">
    <joint name="flange" type="fixed">
      <parent link="link_7"/>
      <child link="gripper"/>
      <origin xyz="0 0 0.045"/>
    </joint>
    <link name="gripper">
      <xacro:tube_inertia mass="1.2" radius="0.05" length="0.075"/>
      <xacro:shape z="0.0375" colour="graphite"><box size="0.05 0.146 0.075"/></xacro:shape>
    </link>

    <!-- Each finger travels half of the 110 mm stroke. They reach past a 105 mm peg. -->
    <xacro:macro name="finger" params="side sign">
      <joint name="finger_${side}" type="prismatic">
        <parent link="gripper"/>
        <child link="finger_${side}_link"/>
        <origin xyz="0 0 0.075"/>
        <axis xyz="0 ${sign} 0"/>
        <limit lower="0" upper="0.055" velocity="0.1" effort="40"/>
        <xacro:if value="${sign == -1}"><mimic joint="finger_left"/></xacro:if>
      </joint>
      <link name="finger_${side}_link">
        <xacro:tube_inertia mass="0.08" radius="0.008" length="0.12"/>
        <xacro:shape y="${sign * 0.004}" z="0.06" colour="silver">
          <box size="0.02 0.008 0.12"/>
        </xacro:shape>
      </link>
    </xacro:macro>
    <xacro:finger side="left" sign="1"/>
    <xacro:finger side="right" sign="-1"/>
  </xacro:unless>
</robot>
