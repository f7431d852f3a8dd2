# What one camera frame may show of the ball, best first. Empty when it shows nothing.

# The middle of the exposure, and the camera's optical frame.
std_msgs/Header header

# Centres in pixels of the raw, distorted image; (0, 0) is the centre of the top left pixel.
float32[] u
float32[] v

# From 0 to 1.
float32[] score
