# The standard conditions, with the air and the paddle as the lab conditions have them.
drag: [0.7, 1.1]
magnus: [0.7, 1.3]
paddle_restitution: [0.72, 0.90]
paddle_softening: [0.01, 0.03]
paddle_friction: [0.6, 1.1]
paddle_grip: [0.1, 0.5]
paddle_mount: 0.003
paddle_mount_deg: 1
