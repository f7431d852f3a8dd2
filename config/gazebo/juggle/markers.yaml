# Written by `eyehand world`; see docs/gazebo.md.
frame: mocap
translation:
- 0.0
- 0.0
- 0.0
xyzw:
- 0.0
- 0.0
- 0.0
- 1.0
residual: 0.0
