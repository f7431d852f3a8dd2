<?xml version="1.0"?>
<!-- Shapes, inertias and joints shared by the built-in humanoids. Metres, kilograms, radians. -->
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <material name="shell"><color rgba="0.92 0.93 0.95 1"/></material>
  <material name="frame"><color rgba="0.17 0.19 0.22 1"/></material>
  <material name="metal"><color rgba="0.55 0.58 0.62 1"/></material>
  <material name="accent"><color rgba="0.10 0.45 0.85 1"/></material>
  <material name="visor"><color rgba="0.03 0.04 0.06 1"/></material>
  <material name="lens"><color rgba="0.25 0.85 1.0 1"/></material>

  <!-- Turns that lay a cylinder along each axis. -->
  <xacro:property name="along_x" value="0 ${pi/2} 0"/>
  <xacro:property name="along_y" value="${pi/2} 0 0"/>

  <!-- The inertia of a uniform box of sides x, y, z. -->
  <xacro:macro name="mass" params="kg x y z at:='0 0 0'">
    <inertial>
      <origin xyz="${at}"/>
      <mass value="${kg}"/>
      <inertia ixx="${kg*(y*y+z*z)/12}" iyy="${kg*(x*x+z*z)/12}" izz="${kg*(x*x+y*y)/12}"
               ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </xacro:macro>

  <xacro:macro name="ball" params="radius colour at:='0 0 0'">
    <visual>
      <origin xyz="${at}"/>
      <geometry><sphere radius="${radius}"/></geometry>
      <material name="${colour}"/>
    </visual>
  </xacro:macro>

  <xacro:macro name="drum" params="radius length colour at:='0 0 0' turn:='0 0 0'">
    <visual>
      <origin xyz="${at}" rpy="${turn}"/>
      <geometry><cylinder radius="${radius}" length="${length}"/></geometry>
      <material name="${colour}"/>
    </visual>
  </xacro:macro>

  <xacro:macro name="block" params="size colour at:='0 0 0' turn:='0 0 0'">
    <visual>
      <origin xyz="${at}" rpy="${turn}"/>
      <geometry><box size="${size}"/></geometry>
      <material name="${colour}"/>
    </visual>
  </xacro:macro>

  <!-- An upright cylinder with round ends, centred at heights top and bottom. -->
  <xacro:macro name="pill" params="radius top bottom colour x:=0 y:=0">
    <xacro:drum radius="${radius}" length="${top-bottom}" colour="${colour}"
                at="${x} ${y} ${(top+bottom)/2}"/>
    <xacro:ball radius="${radius}" colour="${colour}" at="${x} ${y} ${top}"/>
    <xacro:ball radius="${radius}" colour="${colour}" at="${x} ${y} ${bottom}"/>
  </xacro:macro>

  <!-- A motor housing across a pitch joint, with coloured caps. -->
  <xacro:macro name="motor" params="radius width">
    <xacro:drum radius="${radius}" length="${width}" colour="frame" turn="${along_y}"/>
    <xacro:drum radius="${0.6*radius}" length="${1.08*width}" colour="accent" turn="${along_y}"/>
  </xacro:macro>

  <xacro:macro name="solid_ball" params="radius at:='0 0 0'">
    <collision>
      <origin xyz="${at}"/>
      <geometry><sphere radius="${radius}"/></geometry>
    </collision>
  </xacro:macro>

  <xacro:macro name="solid_drum" params="radius length at:='0 0 0' turn:='0 0 0'">
    <collision>
      <origin xyz="${at}" rpy="${turn}"/>
      <geometry><cylinder radius="${radius}" length="${length}"/></geometry>
    </collision>
  </xacro:macro>

  <!-- A sole, whose origin is the centre of its underside. -->
  <xacro:macro name="sole" params="name kg length width thickness">
    <link name="${name}">
      <xacro:mass kg="${kg}" x="${length}" y="${width}" z="${thickness}" at="0 0 ${thickness/2}"/>
      <xacro:block size="${length} ${width} ${thickness}" colour="frame" at="0 0 ${thickness/2}"/>
      <collision>
        <origin xyz="0 0 ${thickness/2}"/>
        <geometry><box size="${length} ${width} ${thickness}"/></geometry>
      </collision>
    </link>
  </xacro:macro>

  <!-- With mirror = -1 the range is the other side's: from -upper to -lower. -->
  <xacro:macro name="hinge"
               params="name parent child axis lower upper speed torque at:='0 0 0' mirror:=1">
    <joint name="${name}" type="revolute">
      <parent link="${parent}"/>
      <child link="${child}"/>
      <origin xyz="${at}"/>
      <axis xyz="${axis}"/>
      <limit lower="${min(mirror*lower, mirror*upper)}" upper="${max(mirror*lower, mirror*upper)}"
             velocity="${speed}" effort="${torque}"/>
    </joint>
  </xacro:macro>

  <xacro:macro name="mount" params="parent child at turn:='0 0 0'">
    <joint name="${child}_mount" type="fixed">
      <parent link="${parent}"/>
      <child link="${child}"/>
      <origin xyz="${at}" rpy="${turn}"/>
    </joint>
  </xacro:macro>
</robot>
