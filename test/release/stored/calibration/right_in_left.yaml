format: 1
parent: hung_left_optical
child: hung_right_optical
translation: [0.059749, -7.3e-05, 0.000826]
rotation_xyzw: [-0.000178626, 1.3343e-05, 7.0241e-05, 0.999999981]
residual_px: 0.141
