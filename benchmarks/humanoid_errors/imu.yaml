# The standard conditions, with the attitude and the rates as the lab conditions have them.
imu_bias_deg: 0.2
imu_noise_deg: 0.1
gyro_noise: 0.01
