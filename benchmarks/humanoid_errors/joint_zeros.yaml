# The standard conditions, with the encoders as the lab conditions have them.
joint_zero: 0.005
