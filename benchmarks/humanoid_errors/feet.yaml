# The standard conditions, with the foot sensors and the floor as the lab conditions have them.
foot_noise: 3
foot_offset: 0.02
foot_gain: 0.03
floor_friction: [0.6, 0.9]
