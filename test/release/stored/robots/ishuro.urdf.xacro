<?xml version="1.0"?>
<!--
  A small humanoid with ISHURO's published height (853 mm), width (330 mm), mass (6.84 kg), soles
  (137 x 84 mm) and 22 joints. The lengths and masses of its links are assumed.
-->
<robot name="ishuro" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="humanoid_parts.xacro"/>

  <xacro:property name="thigh" value="0.18"/>
  <xacro:property name="shank" value="0.18"/>

  <xacro:macro name="servo" params="name parent child axis lower upper at:='0 0 0' mirror:=1">
    <xacro:hinge name="${name}" parent="${parent}" child="${child}" axis="${axis}" at="${at}"
                 lower="${lower}" upper="${upper}" mirror="${mirror}" speed="4" torque="8"/>
  </xacro:macro>

  <link name="pelvis">
    <xacro:mass kg="0.70" x="0.08" y="0.16" z="0.06"/>
    <xacro:block size="0.08 0.17 0.05" colour="shell"/>
    <xacro:solid_drum radius="0.04" length="0.09" turn="${along_y}"/>
  </link>

  <xacro:servo name="waist_yaw" parent="pelvis" child="waist" at="0 0 0.06" axis="0 0 1"
               lower="-1.0" upper="1.0"/>
  <link name="waist">
    <xacro:mass kg="0.20" x="0.05" y="0.06" z="0.05"/>
    <xacro:drum radius="0.03" length="0.06" colour="metal" at="0 0 -0.015"/>
    <xacro:motor radius="0.028" width="0.08"/>
  </link>

  <xacro:servo name="waist_pitch" parent="waist" child="trunk" axis="0 1 0"
               lower="-0.4" upper="0.9"/>
  <link name="trunk">
    <xacro:mass kg="1.50" x="0.10" y="0.18" z="0.19" at="0 0 0.115"/>
    <xacro:block size="0.07 0.12 0.06" colour="frame" at="0 0 0.04"/>
    <xacro:block size="0.10 0.20 0.15" colour="shell" at="0 0 0.14"/>
    <xacro:block size="0.104 0.12 0.05" colour="accent" at="0 0 0.16"/>
    <xacro:drum radius="0.018" length="0.26" colour="metal" at="0 0 0.19" turn="${along_y}"/>
    <xacro:solid_drum radius="0.06" length="0.10" at="0 0 0.14"/>
  </link>

  <xacro:servo name="neck_yaw" parent="trunk" child="neck" at="0 0 0.245" axis="0 0 1"
               lower="-1.4" upper="1.4"/>
  <link name="neck">
    <xacro:mass kg="0.08" x="0.03" y="0.03" z="0.04"/>
    <xacro:drum radius="0.018" length="0.06" colour="metal"/>
  </link>

  <xacro:servo name="neck_pitch" parent="neck" child="head" axis="0 1 0" lower="-0.6" upper="0.9"/>
  <link name="head">
    <xacro:mass kg="0.20" x="0.08" y="0.09" z="0.08" at="0 0 0.053"/>
    <xacro:ball radius="0.05" colour="shell" at="0 0 0.053"/>
    <xacro:drum radius="0.013" length="0.02" colour="visor" at="0.04 0.02 0.06" turn="${along_x}"/>
    <xacro:drum radius="0.013" length="0.02" colour="visor" at="0.04 -0.02 0.06" turn="${along_x}"/>
    <xacro:solid_ball radius="0.05" at="0 0 0.053"/>
  </link>

  <!-- y is 1 on the left and -1 on the right. -->
  <xacro:macro name="limbs" params="side y">
    <xacro:servo name="${side}_shoulder_pitch" parent="trunk" child="${side}_shoulder"
                 at="0 ${0.137*y} 0.19" axis="0 1 0" lower="-3.0" upper="1.1"/>
    <link name="${side}_shoulder">
      <xacro:mass kg="0.10" x="0.04" y="0.04" z="0.04"/>
      <xacro:motor radius="0.028" width="0.052"/>
    </link>
    <xacro:servo name="${side}_shoulder_roll" parent="${side}_shoulder" child="${side}_upper_arm"
                 axis="1 0 0" lower="-0.2" upper="2.5" mirror="${y}"/>
    <link name="${side}_upper_arm">
      <xacro:mass kg="0.18" x="0.04" y="0.04" z="0.13" at="0 0 -0.08"/>
      <xacro:pill radius="0.021" top="-0.04" bottom="-0.12" colour="shell"/>
      <xacro:solid_drum radius="0.021" length="0.08" at="0 0 -0.08"/>
    </link>
    <xacro:servo name="${side}_elbow" parent="${side}_upper_arm" child="${side}_forearm"
                 at="0 0 -0.15" axis="0 1 0" lower="-2.3" upper="0.1"/>
    <link name="${side}_forearm">
      <xacro:mass kg="0.12" x="0.03" y="0.03" z="0.15" at="0 0 -0.07"/>
      <xacro:motor radius="0.02" width="0.04"/>
      <xacro:pill radius="0.017" top="-0.03" bottom="-0.13" colour="shell"/>
      <xacro:ball radius="0.021" colour="frame" at="0 0 -0.15"/>
      <xacro:solid_drum radius="0.02" length="0.12" at="0 0 -0.09"/>
    </link>

    <xacro:servo name="${side}_hip_yaw" parent="pelvis" child="${side}_hip"
                 at="0 ${0.055*y} -0.045" axis="0 0 1" lower="-0.8" upper="0.8"/>
    <link name="${side}_hip">
      <xacro:mass kg="0.15" x="0.05" y="0.05" z="0.04"/>
    </link>
    <xacro:servo name="${side}_hip_roll" parent="${side}_hip" child="${side}_hip_housing"
                 axis="1 0 0" lower="-0.5" upper="0.8" mirror="${y}"/>
    <link name="${side}_hip_housing">
      <xacro:mass kg="0.22" x="0.05" y="0.05" z="0.05"/>
      <xacro:motor radius="0.028" width="0.06"/>
    </link>
    <xacro:servo name="${side}_hip_pitch" parent="${side}_hip_housing" child="${side}_thigh"
                 axis="0 1 0" lower="-1.9" upper="0.6"/>
    <link name="${side}_thigh">
      <xacro:mass kg="0.48" x="0.05" y="0.05" z="0.16" at="0 0 -0.09"/>
      <xacro:block size="0.048 0.054 0.15" colour="shell" at="0 0 -0.09"/>
      <xacro:solid_drum radius="0.028" length="0.10" at="0 0 -0.10"/>
    </link>
    <xacro:servo name="${side}_knee" parent="${side}_thigh" child="${side}_shank"
                 at="0 0 ${-thigh}" axis="0 1 0" lower="-0.05" upper="2.3"/>
    <link name="${side}_shank">
      <xacro:mass kg="0.40" x="0.045" y="0.05" z="0.16" at="0 0 -0.08"/>
      <xacro:motor radius="0.027" width="0.06"/>
      <xacro:block size="0.042 0.05 0.15" colour="shell" at="0 0 -0.09"/>
      <xacro:solid_drum radius="0.026" length="0.10" at="0 0 -0.09"/>
    </link>
    <xacro:servo name="${side}_ankle_pitch" parent="${side}_shank" child="${side}_ankle"
                 at="0 0 ${-shank}" axis="0 1 0" lower="-1.0" upper="0.8"/>
    <link name="${side}_ankle">
      <xacro:mass kg="0.20" x="0.05" y="0.05" z="0.04"/>
      <xacro:motor radius="0.023" width="0.056"/>
    </link>
    <xacro:servo name="${side}_ankle_roll" parent="${side}_ankle" child="${side}_foot"
                 axis="1 0 0" lower="-0.5" upper="0.5"/>
    <link name="${side}_foot">
      <xacro:mass kg="0.10" x="0.08" y="0.06" z="0.02" at="0 0 -0.022"/>
      <xacro:block size="0.10 0.066 0.014" colour="metal" at="0.005 0 -0.025"/>
    </link>
    <xacro:mount parent="${side}_foot" child="${side}_sole" at="0.01 0 -0.04"/>
    <xacro:sole name="${side}_sole" kg="0.13" length="0.137" width="0.084" thickness="0.008"/>
  </xacro:macro>
  <xacro:limbs side="left" y="1"/>
  <xacro:limbs side="right" y="-1"/>
</robot>
