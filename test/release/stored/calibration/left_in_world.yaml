format: 1
parent: world
child: hung_left_optical
translation: [-4.0e-05, 0.23613, 1.312753]
rotation_xyzw: [0.979624992, 0.000562026, 0.002513643, 0.200818927]
residual_px: 0.184
