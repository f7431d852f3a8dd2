<?xml version="1.0"?>
<!--
  The table-tennis humanoid: 165 cm, 58 kg, 30 joints. At zero it stands straight, arms hanging,
  palms inward. Every roll, pitch and yaw joint turns about +x, +y and +z of that pose, so an arm
  swings forward and an elbow bends at negative angles.
-->
<robot name="humanoid" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="humanoid_parts.xacro"/>
  <material name="rubber"><color rgba="0.78 0.08 0.10 1"/></material>
  <material name="wood"><color rgba="0.72 0.56 0.36 1"/></material>

  <xacro:property name="upper_arm" value="0.30"/>
  <xacro:property name="forearm" value="0.28"/>
  <xacro:property name="thigh" value="0.38"/>
  <xacro:property name="shank" value="0.38"/>

  <link name="pelvis">
    <xacro:mass kg="7.0" x="0.17" y="0.28" z="0.14" at="0 0 0.01"/>
    <xacro:drum radius="0.085" length="0.13" colour="shell" turn="${along_y}"/>
    <xacro:ball radius="0.085" colour="shell" at="0 0.065 0"/>
    <xacro:ball radius="0.085" colour="shell" at="0 -0.065 0"/>
    <xacro:solid_drum radius="0.085" length="0.13" turn="${along_y}"/>
  </link>

  <xacro:hinge name="waist_yaw" parent="pelvis" child="waist" at="0 0 0.10" axis="0 0 1"
               lower="-1.3" upper="1.3" speed="4" torque="150"/>
  <link name="waist">
    <xacro:mass kg="1.5" x="0.12" y="0.14" z="0.08"/>
    <xacro:drum radius="0.078" length="0.09" colour="frame"/>
    <xacro:drum radius="0.081" length="0.008" colour="accent" at="0 0 -0.008"/>
    <xacro:drum radius="0.081" length="0.008" colour="metal" at="0 0 0.014"/>
  </link>

  <xacro:hinge name="waist_pitch" parent="waist" child="chest" axis="0 1 0"
               lower="-0.45" upper="1.0" speed="4" torque="150"/>
  <link name="chest">
    <xacro:mass kg="14.73" x="0.18" y="0.30" z="0.34" at="-0.005 0 0.21"/>
    <xacro:pill radius="0.088" top="0.20" bottom="0.09" colour="frame"/>
    <xacro:pill radius="0.095" top="0.30" bottom="0.19" y="0.055" colour="shell"/>
    <xacro:pill radius="0.095" top="0.30" bottom="0.19" y="-0.055" colour="shell"/>
    <xacro:block size="0.19 0.11 0.11" colour="shell" at="0 0 0.245"/>
    <xacro:drum radius="0.095" length="0.11" colour="shell" at="0 0 0.30" turn="${along_y}"/>
    <xacro:drum radius="0.095" length="0.11" colour="shell" at="0 0 0.19" turn="${along_y}"/>
    <xacro:drum radius="0.036" length="0.01" colour="frame" at="0.093 0 0.27" turn="${along_x}"/>
    <xacro:drum radius="0.024" length="0.01" colour="lens" at="0.095 0 0.27" turn="${along_x}"/>
    <xacro:block size="0.05 0.17 0.19" colour="frame" at="-0.095 0 0.25"/>
    <xacro:drum radius="0.042" length="0.40" colour="frame" at="0 0 0.35" turn="${along_y}"/>
    <xacro:solid_drum radius="0.095" length="0.20" at="0 0.05 0.20"/>
    <xacro:solid_drum radius="0.095" length="0.20" at="0 -0.05 0.20"/>
  </link>

  <xacro:hinge name="neck_yaw" parent="chest" child="neck" at="0 0 0.44" axis="0 0 1"
               lower="-1.4" upper="1.4" speed="8" torque="20"/>
  <link name="neck">
    <xacro:mass kg="0.4" x="0.06" y="0.06" z="0.06" at="0 0 -0.02"/>
    <xacro:drum radius="0.036" length="0.09" colour="frame" at="0 0 -0.01"/>
    <xacro:drum radius="0.05" length="0.012" colour="accent" at="0 0 -0.044"/>
  </link>

  <xacro:hinge name="neck_pitch" parent="neck" child="head" axis="0 1 0"
               lower="-0.7" upper="1.0" speed="8" torque="20"/>
  <link name="head">
    <xacro:mass kg="2.6" x="0.16" y="0.16" z="0.18" at="0 0 0.10"/>
    <xacro:pill radius="0.09" top="0.11" bottom="0.085" x="-0.005" colour="shell"/>
    <xacro:drum radius="0.042" length="0.085" colour="visor" at="0.046 0 0.10" turn="${along_y}"/>
    <xacro:ball radius="0.042" colour="visor" at="0.046 0.0425 0.10"/>
    <xacro:ball radius="0.042" colour="visor" at="0.046 -0.0425 0.10"/>
    <xacro:drum radius="0.015" length="0.02" colour="lens" at="0.082 0.05 0.10" turn="${along_x}"/>
    <xacro:drum radius="0.015" length="0.02" colour="lens" at="0.082 -0.05 0.10" turn="${along_x}"/>
    <xacro:drum radius="0.036" length="0.19" colour="frame" at="-0.015 0 0.095" turn="${along_y}"/>
    <xacro:drum radius="0.022" length="0.2" colour="accent" at="-0.015 0 0.095" turn="${along_y}"/>
    <xacro:solid_ball radius="0.097" at="-0.005 0 0.10"/>
  </link>

  <!-- y is 1 on the left and -1 on the right. -->
  <xacro:macro name="arm" params="side y">
    <xacro:hinge name="${side}_shoulder_pitch" parent="chest" child="${side}_shoulder"
                 at="0 ${0.22*y} 0.35" axis="0 1 0" lower="-3.1" upper="1.1" speed="8" torque="80"/>
    <link name="${side}_shoulder">
      <xacro:mass kg="0.6" x="0.09" y="0.09" z="0.09"/>
      <xacro:ball radius="0.062" colour="accent"/>
    </link>
    <xacro:hinge name="${side}_shoulder_roll" parent="${side}_shoulder" child="${side}_deltoid"
                 axis="1 0 0" lower="-0.7" upper="2.8" mirror="${y}" speed="8" torque="80"/>
    <link name="${side}_deltoid">
      <xacro:mass kg="0.4" x="0.07" y="0.07" z="0.07" at="0 0 -0.04"/>
      <xacro:drum radius="0.034" length="0.126" colour="frame" turn="${along_x}"/>
    </link>
    <xacro:hinge name="${side}_shoulder_yaw" parent="${side}_deltoid" child="${side}_upper_arm"
                 axis="0 0 1" lower="-1.75" upper="1.75" speed="8" torque="80"/>
    <link name="${side}_upper_arm">
      <xacro:mass kg="1.6" x="0.07" y="0.07" z="0.24" at="0 0 -0.15"/>
      <xacro:drum radius="0.028" length="${upper_arm}" colour="frame" at="0 0 ${-upper_arm/2}"/>
      <xacro:pill radius="0.044" top="-0.10" bottom="-0.22" colour="shell"/>
      <xacro:solid_drum radius="0.04" length="0.20" at="0 0 -0.19"/>
    </link>
    <xacro:hinge name="${side}_elbow" parent="${side}_upper_arm" child="${side}_elbow_housing"
                 at="0 0 ${-upper_arm}" axis="0 1 0" lower="-2.55" upper="0.1" speed="8" torque="50"/>
    <link name="${side}_elbow_housing">
      <xacro:mass kg="0.6" x="0.07" y="0.07" z="0.08" at="0 0 -0.02"/>
      <xacro:motor radius="0.038" width="0.072"/>
    </link>
    <xacro:hinge name="${side}_wrist_yaw" parent="${side}_elbow_housing" child="${side}_forearm"
                 axis="0 0 1" lower="-1.9" upper="1.9" speed="12" torque="20"/>
    <link name="${side}_forearm">
      <xacro:mass kg="0.85" x="0.06" y="0.06" z="0.22" at="0 0 -0.14"/>
      <xacro:drum radius="0.022" length="${forearm}" colour="frame" at="0 0 ${-forearm/2}"/>
      <xacro:pill radius="0.037" top="-0.075" bottom="-0.15" colour="shell"/>
      <xacro:pill radius="0.031" top="-0.15" bottom="-0.225" colour="shell"/>
      <xacro:solid_drum radius="0.034" length="0.19" at="0 0 -0.155"/>
    </link>
    <xacro:hinge name="${side}_wrist_pitch" parent="${side}_forearm" child="${side}_wrist"
                 at="0 0 ${-forearm}" axis="0 1 0" lower="-0.9" upper="0.9" speed="12" torque="20"/>
    <link name="${side}_wrist">
      <xacro:mass kg="0.2" x="0.05" y="0.05" z="0.05"/>
      <xacro:ball radius="0.027" colour="accent"/>
    </link>
    <xacro:hinge name="${side}_wrist_roll" parent="${side}_wrist" child="${side}_hand"
                 axis="1 0 0" lower="-1.4" upper="1.4" speed="12" torque="20"/>
    <link name="${side}_hand">
      <xacro:mass kg="0.35" x="0.06" y="0.04" z="0.07" at="0 0 -0.045"/>
      <xacro:block size="0.062 0.028 0.05" colour="frame" at="0 0 -0.045"/>
      <xacro:block size="0.05 0.008 0.04" colour="shell" at="0 ${0.016*y} -0.045"/>
      <xacro:pill radius="0.009" top="-0.035" bottom="-0.07" x="0.036" y="${-0.012*y}" colour="metal"/>
      <xacro:pill radius="0.009" top="-0.07" bottom="-0.10" x="0.021" y="${0.008*y}" colour="metal"/>
      <xacro:pill radius="0.009" top="-0.07" bottom="-0.105" y="${0.008*y}" colour="metal"/>
      <xacro:pill radius="0.009" top="-0.07" bottom="-0.10" x="-0.021" y="${0.008*y}" colour="metal"/>
      <xacro:solid_ball radius="0.03" at="0 0 -0.04"/>
    </link>
  </xacro:macro>
  <xacro:arm side="left" y="1"/>
  <xacro:arm side="right" y="-1"/>

  <!-- The hand that plays: right or left. The other one tosses. -->
  <xacro:arg name="hand" default="right"/>
  <xacro:property name="hand" value="$(arg hand)"/>
  <xacro:property name="free" value="${dict(right='left', left='right')[hand]}"/>
  <xacro:property name="handed" value="${1 if hand == 'right' else -1}"/>

  <!-- The blade's centre: x toward the tip, z out of the forehand (palm-side) face. -->
  <xacro:mount parent="${hand}_hand" child="paddle" at="0 0 -0.15" turn="${-pi/2*handed} ${pi/2} 0"/>
  <link name="paddle">
    <xacro:mass kg="0.17" x="0.15" y="0.13" z="0.01" at="-0.015 0 0"/>
    <xacro:drum radius="0.075" length="0.005" colour="wood"/>
    <xacro:drum radius="0.074" length="0.003" colour="rubber" at="0 0 0.0035"/>
    <xacro:drum radius="0.074" length="0.003" colour="visor" at="0 0 -0.0035"/>
    <xacro:block size="0.06 0.028 0.022" colour="wood" at="-0.09 0 0.006"/>
    <xacro:solid_drum radius="0.075" length="0.01"/>
  </link>

  <!-- Where the ball lies before a serve: the cup's floor, z out of the palm. -->
  <xacro:mount parent="${free}_hand" child="cup" at="0 ${-0.015*handed} -0.085" turn="${pi/2*handed} 0 0"/>
  <link name="cup">
    <xacro:drum radius="0.022" length="0.012" colour="accent" at="0 0 -0.004"/>
  </link>

  <xacro:macro name="leg" params="side y">
    <xacro:hinge name="${side}_hip_yaw" parent="pelvis" child="${side}_hip" at="0 ${0.09*y} -0.06"
                 axis="0 0 1" lower="-0.8" upper="0.8" speed="6" torque="200"/>
    <link name="${side}_hip">
      <xacro:mass kg="0.8" x="0.09" y="0.09" z="0.09"/>
      <xacro:ball radius="0.062" colour="frame"/>
    </link>
    <xacro:hinge name="${side}_hip_roll" parent="${side}_hip" child="${side}_hip_housing"
                 axis="1 0 0" lower="-0.5" upper="0.8" mirror="${y}" speed="6" torque="200"/>
    <link name="${side}_hip_housing">
      <xacro:mass kg="1.0" x="0.10" y="0.10" z="0.10"/>
      <xacro:motor radius="0.055" width="0.125"/>
    </link>
    <xacro:hinge name="${side}_hip_pitch" parent="${side}_hip_housing" child="${side}_thigh"
                 axis="0 1 0" lower="-2.1" upper="0.55" speed="6" torque="200"/>
    <link name="${side}_thigh">
      <xacro:mass kg="4.6" x="0.11" y="0.11" z="0.34" at="0 0 -0.17"/>
      <xacro:drum radius="0.04" length="${thigh}" colour="frame" at="0 0 ${-thigh/2}"/>
      <xacro:pill radius="0.066" top="-0.11" bottom="-0.20" colour="shell"/>
      <xacro:pill radius="0.058" top="-0.20" bottom="-0.28" colour="shell"/>
      <xacro:solid_drum radius="0.062" length="0.22" at="0 0 -0.20"/>
    </link>
    <xacro:hinge name="${side}_knee" parent="${side}_thigh" child="${side}_shank"
                 at="0 0 ${-thigh}" axis="0 1 0" lower="-0.05" upper="2.4" speed="6" torque="200"/>
    <link name="${side}_shank">
      <xacro:mass kg="3.0" x="0.09" y="0.09" z="0.34" at="0 0 -0.16"/>
      <xacro:motor radius="0.052" width="0.10"/>
      <xacro:drum radius="0.03" length="${shank}" colour="frame" at="0 0 ${-shank/2}"/>
      <xacro:pill radius="0.054" top="-0.10" bottom="-0.18" colour="shell"/>
      <xacro:pill radius="0.044" top="-0.18" bottom="-0.30" colour="shell"/>
      <xacro:solid_drum radius="0.05" length="0.22" at="0 0 -0.19"/>
    </link>
    <xacro:hinge name="${side}_ankle_pitch" parent="${side}_shank" child="${side}_ankle"
                 at="0 0 ${-shank}" axis="0 1 0" lower="-0.9" upper="0.8" speed="6" torque="120"/>
    <link name="${side}_ankle">
      <xacro:mass kg="0.5" x="0.07" y="0.07" z="0.07"/>
      <xacro:motor radius="0.038" width="0.085"/>
    </link>
    <xacro:hinge name="${side}_ankle_roll" parent="${side}_ankle" child="${side}_foot"
                 axis="1 0 0" lower="-0.5" upper="0.5" speed="6" torque="120"/>
    <link name="${side}_foot">
      <xacro:mass kg="0.7" x="0.14" y="0.09" z="0.05" at="0.01 0 -0.04"/>
      <xacro:drum radius="0.04" length="0.03" colour="metal" at="0 0 -0.035"/>
      <xacro:block size="0.17 0.11 0.028" colour="shell" at="0.005 0 -0.056"/>
      <xacro:drum radius="0.055" length="0.027" colour="shell" at="0.085 0 -0.056"/>
    </link>
    <xacro:mount parent="${side}_foot" child="${side}_sole" at="0.025 0 -0.09"/>
    <xacro:sole name="${side}_sole" kg="0.6" length="0.24" width="0.14" thickness="0.02"/>
  </xacro:macro>
  <xacro:leg side="left" y="1"/>
  <xacro:leg side="right" y="-1"/>
</robot>
