format: 1
parent: world
child: camera_optical
translation: [1.276119, 0.000506, 0.493398]
rotation_xyzw: [0.594438325, 0.604479528, -0.378137624, -0.371832645]
residual_px: 0.098
