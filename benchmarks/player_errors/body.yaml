# The standard conditions, with the body's sensors and masses as the lab conditions have them.
joint_zero: 0.005
link_mass: 0.1
imu_bias_deg: 0.2
imu_noise_deg: 0.1
gyro_noise: 0.01
foot_noise: 3
foot_offset: 0.02
foot_gain: 0.03
floor_friction: [0.6, 0.9]
