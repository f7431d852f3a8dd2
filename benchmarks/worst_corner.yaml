# The lab conditions, with each span that has a worse end held there.
base: lab
command_delay: 0.03
servo_bandwidth_hz: 12
ringing_hz: 1.1
floor_friction: 0.6
stance_error: [0.03, 0.03]
stance_error_deg: [2, 2]
camera_latency: 0.04
drag: 0.7
magnus: 1.3
paddle_restitution: 0.72
paddle_softening: 0.03
paddle_friction: 0.6
paddle_grip: 0.1
marker_latency: 0.015
juggling_spin_loss: 0
