# The standard conditions, with the servos and the soles as the lab conditions have them.
servo_bandwidth_hz: [12, 25]
ringing_hz: [1.1, 1.6]
