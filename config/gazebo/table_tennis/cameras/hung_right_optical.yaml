format: 1
parent: world
child: hung_right_optical
translation: [-2.3, -0.55, 2.3]
rotation_xyzw: [0.719421455, -0.528011621, 0.267002678, -0.363793991]
residual_px: 0.0
