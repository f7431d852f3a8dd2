# One tracked ball, in the frame and at the stamp of the message that holds it.

# Stays the same for as long as the ball is followed, through bounces and hits.
uint32 id

float64[3] position  # m
float64[3] velocity  # m/s
float64[3] spin      # rad/s

# Of position, velocity and spin; row-major.
float64[81] covariance

# What the tracker has learned of the ball model: drag, Magnus, and the table's restitution,
# friction and height. Then their covariance with position, velocity, spin and themselves: 5 x 14.
float64[5] coefficients
float64[70] coefficient_covariance

# True while something holds the ball up: a hand, a paddle, or the table that it rolls on.
bool carried

# How often the ball has been hit by anything but the table, and how often it has bounced on the
# table since the last hit.
uint32 hits
uint32 bounces

# Seconds of measurements since the last hit or the first sight, and since the last measurement.
float64 seen_for
float64 unseen_for

# The marker last given to this track, as measured, in this frame. NaN if it has had none.
float64[3] marker
