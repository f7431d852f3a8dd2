# The standard conditions, with the cameras and the stance as the lab conditions have them.
camera_rate: 120
camera_latency: [0.02, 0.04]
camera_jitter: 0.002
camera_stamp_error: 0.005
pixel_noise: 0.8
focal_error: 0.003
mounting_error: 0.005
mounting_error_deg: 0.2
stance_error: 0.03
stance_error_deg: 2
