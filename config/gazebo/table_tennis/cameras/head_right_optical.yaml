format: 1
parent: head
child: head_right_optical
translation: [0.1, -0.05, 0.1]
rotation_xyzw: [0.500125109, -0.499874859, 0.499874859, -0.500125109]
residual_px: 0.0
